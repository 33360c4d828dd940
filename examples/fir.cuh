// A 128-tap FIR filter, written once against `taps[k]`. All lanes read the same tap, at an index
// that is known after unrolling.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstddef>
#include <random>
#include <stdexcept>
#include <vector>

namespace fir {

inline constexpr int tap_count = 128;
inline constexpr unsigned threads = 256;

/// Each thread writes one `float4`.
inline constexpr int outputs_per_thread = 4;
inline constexpr unsigned outputs_per_block = threads * outputs_per_thread;

/// The filter has no bounds check, so its arrays must be padded to whole blocks.
inline unsigned blocks_for(unsigned outputs) {
  if (outputs % outputs_per_block != 0) {
    throw std::invalid_argument("pad the signal to a multiple of fir::outputs_per_block");
  }
  return outputs / outputs_per_block;
}

/// `out[i]` is the sum of `in[i + k] * taps[k]`.
struct filter {
  static_assert(tap_count % 4 == 0, "the samples are loaded in fours; pad the taps with zeros");
  static constexpr int max_threads_per_block = threads;

  template <class Taps>
  __device__ void operator()(Taps taps, const float4* in, float4* out) const {
    const std::size_t me = std::size_t{blockIdx.x} * threads + threadIdx.x;
    float sums[outputs_per_thread] = {};
#pragma unroll
    for (int first = 0; first <= tap_count; first += 4) {
      const float4 loaded = in[me + static_cast<unsigned>(first / 4)];
      const float samples[4] = {loaded.x, loaded.y, loaded.z, loaded.w};
#pragma unroll
      for (int sample = 0; sample < 4; ++sample) {
#pragma unroll
        for (int output = 0; output < outputs_per_thread; ++output) {
          const int k = first + sample - output;
          if (k >= 0 && k < tap_count) sums[output] += samples[sample] * taps[k];
        }
      }
    }
    out[me] = {sums[0], sums[1], sums[2], sums[3]};
  }
};

/// The taps, as a generator for `onchip::immediate`.
struct decay {
  static constexpr unsigned size = tap_count;
  constexpr float operator()(unsigned k) const { return 1 / static_cast<float>(3 + k); }
};

/// Enough input samples for the given number of outputs.
inline std::vector<float> noise(std::size_t outputs) {
  std::vector<float> signal(outputs + tap_count);
  std::minstd_rand random(1);
  for (float& sample : signal) sample = static_cast<float>(random() % 1024 + 1) / 1024;
  return signal;
}

/// Compares a sample of the outputs, including the last, with sums in double precision.
inline bool agrees(const std::vector<float>& out, const std::vector<float>& signal) {
  const std::size_t step = out.size() / 1000 | 1;
  for (std::size_t i = (out.size() - 1) % step; i < out.size(); i += step) {
    double sum = 0;
    for (unsigned k = 0; k < tap_count; ++k) sum += double{signal[i + k]} * decay{}(k);
    const bool close = std::abs(out[i] - sum) < 1e-5 * sum;
    if (!close) return false;
  }
  return true;
}

inline float4* as_vectors(float* samples) { return reinterpret_cast<float4*>(samples); }

}  // namespace fir
