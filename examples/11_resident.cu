// A persistent kernel keeps weights in shared memory, so queries and updates need no launch.
#include <chrono>
#include <cmath>
#include <iostream>
#include <onchip/resident.cuh>
#include <random>
#include <vector>

#include "layer.cuh"

constexpr unsigned size = 128;
using vector = layer::vector<size>;
using multiply = layer::multiply<size, size>;  // takes x, and replies with y = W x

// One step of the delta rule: W += error xᵀ.
struct learn {
  struct request {
    vector x;
    vector error;
  };

  __device__ void operator()(onchip::block& block, cuda::std::span<float> w,
                             const request& step) const {
    for (unsigned i = block.thread_in_block(); i < w.size(); i += block.threads_in_block()) {
      w[i] += step.error.values[i / size] * step.x.values[i % size];
    }
  }
};

int main() try {
  onchip::state weights({1, 1024, cudaStreamPerThread}, onchip::array<float>(size * size));
  onchip::resident live(weights, multiply{}, learn{});

  std::mt19937 random;
  std::normal_distribution<float> normal(0, 1 / std::sqrt(float{size}));
  std::vector<float> first_guess(std::size_t{size} * size);
  for (float& w : first_guess) w = normal(random);
  live.write(0, first_guess);

  // Train the layer to reverse a vector.
  constexpr unsigned steps = 4000;
  for (unsigned k = 0; k < steps; ++k) {
    learn::request step{};
    for (float& x : step.x.values) x = normal(random);
    const vector y = live.call_on<multiply>(0, step.x);
    for (unsigned i = 0; i < size; ++i)
      step.error.values[i] = step.x.values[size - 1 - i] - y.values[i];
    live.submit<learn>(step);  // runs while the host makes the next x
  }

  const std::vector<float> learnt = live.read(0);
  bool right = true;
  for (unsigned i = 0; i < learnt.size(); ++i) {
    right &= std::abs(learnt[i] - (i / size + i % size == size - 1 ? 1.F : 0.F)) < 1e-3F;
  }

  const auto start = std::chrono::steady_clock::now();
  for (unsigned k = 0; k < steps; ++k) {
    vector x{};
    x.values[k % size] = 1;
    right &= live.call_on<multiply>(0, x).values[size - 1 - k % size] > 0.99F;
  }
  const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
  std::cout << "A query takes " << took.count() / steps << " us. All " << 3 * steps
            << " calls needed " << live.launches() << " launches.\n"
            << (right ? "The weights are right.\n" : "A weight is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
