// NF4, the four-bit weights of QLoRA, as bitsandbytes stores them: the high nibble of a byte comes
// first, and each 64 weights share a scale.
#pragma once

#include <cuda_fp16.h>

#include <cstddef>
#include <cstdint>
#include <onchip/codes.cuh>
#include <random>
#include <vector>

namespace nf4 {

inline constexpr unsigned weights_per_scale = 64;

/// Quantiles of the normal distribution, as bitsandbytes has them.
inline constexpr float levels[16] = {-1.0F,
                                     -0.6961928009986877F,
                                     -0.5250730514526367F,
                                     -0.39491748809814453F,
                                     -0.28444138169288635F,
                                     -0.18477343022823334F,
                                     -0.09105003625154495F,
                                     0.0F,
                                     0.07958029955625534F,
                                     0.16093020141124725F,
                                     0.24611230194568634F,
                                     0.33791524171829224F,
                                     0.44070982933044434F,
                                     0.5626170039176941F,
                                     0.7229568362236023F,
                                     1.0F};

using codebook = onchip::codebook<float, 4, onchip::code_order::high_first>;

struct alignas(16) eight_halves {
  half2 pairs[4];
};

/// A thread decodes one word, so it would never repay the staging of a `staged_codebook`.
static __global__ void dequantise_words(codebook book, const unsigned* codes, const float* scales,
                                        eight_halves* out, std::size_t words) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i >= words) return;
  const float scale = scales[i / (weights_per_scale / 8)];
  const onchip::decoded<float, 8> level = book.decode(codes[i]);
  eight_halves weights;
  for (unsigned k = 0; k < 4; ++k) {
    weights.pairs[k] = __floats2half2_rn(level[2 * k] * scale, level[2 * k + 1] * scale);
  }
  out[i] = weights;
}

/// Decodes the tail, with a thread for each weight from `first` on. The tail's codes fill less than
/// a word, so they are read as bytes.
static __global__ void dequantise_tail(codebook book, const std::uint8_t* codes,
                                       const float* scales, half* out, std::size_t first) {
  const std::size_t i = first + threadIdx.x;
  const onchip::decoded<float, 8> level = book.decode(codes[i / 2]);
  out[i] = __float2half_rn((i % 2 == 0 ? level[0] : level[1]) * scales[i / weights_per_scale]);
}

/// The arrays are aligned to 16 bytes. The last byte and the last scale may be partly used.
inline void dequantise(const std::uint8_t* codes, const float* scales, half* out, std::size_t count,
                       cudaStream_t stream) {
  const codebook book(levels);
  const std::size_t words = count / 8;
  if (words > 0) {
    dequantise_words<<<static_cast<unsigned>((words + 127) / 128), 128, 0, stream>>>(
        book, reinterpret_cast<const unsigned*>(codes), scales,
        reinterpret_cast<eight_halves*>(out), words);
  }
  if (const auto tail = static_cast<unsigned>(count % 8); tail > 0) {
    dequantise_tail<<<1, tail, 0, stream>>>(book, codes, scales, out, 8 * words);
  }
}

/// Random weights on the host.
struct weights {
  std::size_t count;
  std::vector<std::uint8_t> codes;
  std::vector<float> scales;

  explicit weights(std::size_t length)
      : count(length),
        codes((count + 1) / 2),
        scales((count + weights_per_scale - 1) / weights_per_scale) {
    std::minstd_rand random(1);
    std::lognormal_distribution<float> spread(-3, 4);  // reaches subnormal and infinite halves
    for (std::uint8_t& pair : codes) pair = static_cast<std::uint8_t>(random() >> 8);
    for (float& scale : scales) scale = spread(random);
  }

  /// Whether every bit is that of bitsandbytes' formula: a product in fp32, rounded to fp16.
  [[nodiscard]] bool give(const std::vector<half>& found) const {
    for (std::size_t i = 0; i < count; ++i) {
      const int code = i % 2 == 0 ? codes[i / 2] >> 4 : codes[i / 2] & 15;
      const half expected = __float2half_rn(levels[code] * scales[i / weights_per_scale]);
      if (__half_raw(found[i]).x != __half_raw(expected).x) return false;
    }
    return true;
  }
};

}  // namespace nf4
