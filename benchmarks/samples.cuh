// The samples of the histogram and tally cases, and their sums by plain global atomics.
#pragma once

#include <cstdint>
#include <type_traits>

#include "device_array.cuh"

namespace onchip::benchmarks {

enum class pattern : unsigned char {
  random,
  smooth,  // within 16 bins of a slow ramp
  equal,
  skewed,   // half of the samples are equal, and the others random
  striped,  // the same, and the equal ones are every second sample
  zipf,     // the frequency of a bin is inversely proportional to its number
  spaced    // random multiples of 16, as in a 12-bit image that is stored in 16 bits
};

__device__ inline std::uint64_t hash_of(unsigned i) {
  const std::uint64_t bits = (i + 1ULL) * 0x9e3779b97f4a7c15;
  return (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
}

__device__ inline unsigned bin_at(unsigned i, unsigned bins, pattern kind) {
  const auto random = static_cast<unsigned>(hash_of(i) >> 40);
  switch (kind) {
    case pattern::smooth: return (i / 4096 + random % 16) % bins;
    case pattern::equal: return 7;
    case pattern::skewed: return (hash_of(i) >> 20 & 1) != 0 ? 7 : random % bins;
    case pattern::striped: return i % 2 != 0 ? 7 : random % bins;
    case pattern::zipf: return static_cast<unsigned>(pow(double{1} * bins, random * 0x1p-24)) - 1;
    case pattern::spaced: return random * 16 % bins;
    default: return random % bins;
  }
}

/// Weights are multiples of this below 1, so their exact sums can be taken in integers.
inline constexpr double weight_unit = 0x1p-16;

/// Floating-point samples lie from 0 to 1, anywhere within their bins. `weights` may be null.
template <class Sample, class Weight>
__global__ void draw_samples(Sample* samples, Weight* weights, unsigned long long* expected,
                             unsigned bins, unsigned channels, pattern kind) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned bin = bin_at(i, bins, kind);
  const auto fraction = static_cast<unsigned>(hash_of(i) >> 24 & 0xffff);
  if constexpr (std::is_integral_v<Sample>) {
    samples[i] = static_cast<Sample>(bin);
  } else {
    samples[i] = static_cast<Sample>((bin + (fraction & ~3U) * weight_unit) / bins);
  }
  if (weights != nullptr) weights[i] = static_cast<Weight>(fraction * weight_unit);
  atomicAdd(&expected[i % channels * bins + bin], weights != nullptr ? fraction : 1);
}

/// Samples on the device, with weights if `Result` is floating point, and an output for their sums.
template <class Sample, class Result>
class histogram_input {
 public:
  static constexpr bool is_weighted = std::is_floating_point_v<Result>;

  histogram_input(unsigned count, unsigned bins, pattern kind, unsigned channels = 1)
      : samples(count), weights(is_weighted ? count : 1), results(std::size_t{bins} * channels) {
    const device_array sums{std::vector<unsigned long long>(std::size_t{bins} * channels)};
    draw_samples<<<count / 256, 256>>>(samples.data(), is_weighted ? weights.data() : nullptr,
                                       sums.data(), bins, channels, kind);
    for (const unsigned long long sum : sums.read()) {
      expected_.push_back(
          static_cast<Result>(static_cast<double>(sum) * (is_weighted ? weight_unit : 1)));
    }
  }

  /// Runs a variant once, and throws unless every result is the exact one, rounded.
  template <class Run>
  void check(const std::string& variant, const Run& run) const {
    results.poison();
    run();
    if (results.read() != expected_) throw std::runtime_error("a wrong sum from " + variant);
  }

  device_array<Sample> samples;
  device_array<Result> weights;
  device_array<Result> results;

 private:
  std::vector<Result> expected_;
};

}  // namespace onchip::benchmarks
