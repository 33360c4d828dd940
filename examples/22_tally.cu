// Monte Carlo transport of photons through a slab, with the absorbed energy tallied by depth. Each
// collision absorbs a part of the photon's weight, and scatters it in a random direction.
#include <cmath>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <onchip/counters.cuh>
#include <onchip/tuner.cuh>

#include "device_array.cuh"

constexpr unsigned layers = 200;
constexpr unsigned reflected = layers;  // two more counters take the energy that leaves the slab
constexpr unsigned transmitted = layers + 1;
constexpr unsigned photons = 1 << 20;  // in each batch
constexpr float thickness = 4;         // in mean free paths
constexpr float albedo = 0.8F;

/// A number above 0 and at most 1, from the SplitMix64 generator.
__device__ float uniform(std::uint64_t& state) {
  std::uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<float>((bits >> 40) + 1) * 0x1p-24F;
}

template <class Counters>
__device__ void follow_photon(const Counters& energy, std::uint64_t state) {
  float depth = 0;
  float cosine = 1;
  for (float weight = 1; weight > 0; cosine = 2 * uniform(state) - 1) {
    depth -= cosine * logf(uniform(state));
    if (depth < 0 || depth >= thickness) {
      energy.add(depth < 0 ? reflected : transmitted, weight);
      return;
    }
    const float left = weight > 1e-3F ? weight * albedo : 0;
    energy.add(static_cast<unsigned>(depth / thickness * layers), weight - left);
    weight = left;
  }
}

struct transport {
  template <class Counters>
  __device__ void operator()(Counters energy, std::uint64_t batch) const {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < photons;
         i += gridDim.x * blockDim.x) {
      follow_photon(energy, (batch * photons + i) << 20);
    }
  }
};

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const device_array<double> memory(std::vector<double>(layers + 2));
  const onchip::counters_view energy(cuda::std::span(memory.data(), layers + 2));

  // The tuner runs each batch once, so its trials are part of the result.
  constexpr std::uint64_t batches = 40;
  onchip::tuner tuner;
  for (std::uint64_t batch = 0; batch < batches; ++batch) {
    tuner(energy, photons, stream, [&](auto placed) {
      onchip::launch({onchip::one_wave, 256, stream}, transport{}, placed, batch);
    });
  }
  const std::vector<double> tallies = memory.read();
  constexpr double emitted = batches * photons;
  std::cout << tuner.report(photons) << "reflected " << tallies[reflected] / emitted
            << ", transmitted " << tallies[transmitted] / emitted << '\n';

  const double total = std::accumulate(tallies.begin(), tallies.end(), 0.0);
  const bool right = std::fabs(total / emitted - 1) < 1e-6;
  std::cout << (right ? "Energy is conserved.\n" : "Energy is not conserved.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
