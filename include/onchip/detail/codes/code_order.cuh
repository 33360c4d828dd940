// The orders in which formats pack codes into a 32-bit word, and conversions between them. A code
// is a 2-bit or 4-bit index into a codebook, such as a quantised weight.
//
// `codebook` derives its byte permutes from `code_shift`, and so decodes any order in which each
// aligned group of four codes needs at most two selectors (see `byte_planes::in_order`).
// `staged_codebook` in onchip/codes.cuh looks up whole bytes. An order that spreads consecutive
// codes over several bytes therefore also needs conversions like `split_byte` and `unsplit`.
#pragma once

#include <onchip/detail/runtime/hardware.cuh>

namespace onchip {

/// A word is four bytes as a little-endian load gives them.
enum class code_order : unsigned char {
  low_first,   ///< byte by byte, from the lowest bits of each
  high_first,  ///< byte by byte, from the highest bits of each, as in bitsandbytes
  split,       ///< the lowest code of all four bytes, then the next of all four, as in ggml
};

/// The lowest bit of code `i` in a word, for packing codes or reading one.
[[nodiscard]] __host__ __device__ constexpr unsigned code_shift(unsigned bits, code_order order,
                                                                unsigned i) {
  if (order == code_order::split) return i % 4 * 8 + i / 4 * bits;
  return order == code_order::low_first ? i * bits : i * bits ^ (8 - bits);
}

namespace detail {

/// Exchanges the bits of `mask` with those that lie `distance` above them.
__device__ __forceinline__ unsigned swap_bits(unsigned word, unsigned mask, unsigned distance) {
  const unsigned differing = (word ^ word >> distance) & mask;
  return word ^ differing ^ differing << distance;
}

/// Moves the `8 / Bits` codes of a `low_first` byte to where a `split` word has codes 0, 1 and so
/// on. The word's other codes are 0.
template <unsigned Bits>
__device__ __forceinline__ unsigned split_byte(unsigned byte) {
  unsigned codes = 0;
#pragma unroll
  for (unsigned i = 0; i < 8 / Bits; ++i) codes |= (byte >> i * Bits) % (1U << Bits) << 8 * i;
  return codes;
}

/// Reorders a word's codes from `split` to `low_first`, which is a transpose of bit fields.
template <unsigned Bits>
__device__ __forceinline__ unsigned unsplit(unsigned codes) {
  if constexpr (Bits == 4) return permute_bytes(swap_bits(codes, 0x00f000f0, 4), 0, 0x3120);
  if constexpr (Bits == 2) return swap_bits(swap_bits(codes, 0x00cc00cc, 6), 0x0000f0f0, 12);
}

}  // namespace detail
}  // namespace onchip
