// A hot plate cools until it converges. The device tests for convergence, so the field stays on
// chip for the whole run. Given a file name as its argument, the program saves a picture.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <onchip/stencil.cuh>

#include "device_array.cuh"
#include "picture.cuh"
#include "timing.cuh"

constexpr int width = 1000;
constexpr int height = 600;

struct diffuse {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return 0.2F * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

struct difference {
  __device__ float operator()(float before, float after) const { return after - before; }
};

/// A standing wave of heat keeps its shape, and fades by the same factor in every step.
constexpr double wave_x = 5 * 3.141592653589793 / (width + 1);
constexpr double wave_y = 3 * 3.141592653589793 / (height + 1);

std::vector<float> exact_plate(unsigned steps) {
  const double left = std::pow(0.2 * (1 + 2 * std::cos(wave_x) + 2 * std::cos(wave_y)), steps);
  std::vector<float> cells;
  for (int y = 1; y <= height; ++y) {
    for (int x = 1; x <= width; ++x) {
      cells.push_back(
          static_cast<float>(20 + 15 * left * std::sin(wave_x * x) * std::sin(wave_y * y)));
    }
  }
  return cells;
}

int main(int argc, char** argv) try {
  cudaStream_t stream = cudaStreamPerThread;
  const device_array<float> plate(exact_plate(0));

  onchip::stencil heat(onchip::field(plate.data(), width, height), onchip::star<1>,
                       {onchip::boundary::fixed, 20.0F}, stream, diffuse{});
  heat.run_until(1'000'000, stream, onchip::converged(difference{}, 1e-3));
  const onchip::stencil_outcome outcome = heat.check();
  std::cout << to_string(heat.plan()) << "\nAfter " << outcome.steps
            << " steps no cell moves by more than " << outcome.change << ".\n";

  const std::vector<float> got = plate.read();
  const std::vector<float> wanted = exact_plate(outcome.steps);
  const auto close = [](float a, float b) { return std::abs(a - b) < 0.01F; };
  const bool right = outcome.converged && std::equal(got.begin(), got.end(), wanted.begin(), close);
  std::cout << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;
  if (argc > 1) save_picture(argv[1], got, width, height);

  print_time("1,000 steps", stream, [&] { heat.run(1000, stream); });
  heat.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
