// Table lookup in registers by byte permutes, as with PSHUFB on a CPU. The PRMT instruction picks
// four of eight bytes by the four nibbles of a selector, so with codes as the selector it does four
// lookups in a table of bytes. Wider entries are split into byte planes, where plane p holds byte p
// of every entry. Each plane is looked up separately, and more permutes interleave the results.
//
// Every loop here unrolls, and every selector that does not hold codes folds to a constant.
// code_order.cuh says where each code lies in a word; onchip/codes.cuh has the public classes.
#pragma once

#include <onchip/detail/codes/code_order.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

template <unsigned EntryBytes, unsigned Bits>
class byte_planes {
 public:
  byte_planes() = default;

  template <class T>
  __host__ __device__ __forceinline__ explicit byte_planes(const T* values) : planes_{} {
    for (unsigned i = 0; i < 1U << Bits; ++i) {
      const T value = values[i];
      unsigned bits = 0;
      memcpy(&bits, static_cast<const void*>(&value), EntryBytes);
      for (unsigned p = 0; p < EntryBytes; ++p) {
        planes_[p][i / 4] |= (bits >> 8 * p & 255) << i % 4 * 8;
      }
    }
  }

  /// Looks up every code of the word `codes`, and packs the entries into `words` as in an array.
  template <code_order Order, unsigned Words>
  __device__ __forceinline__ void decode(unsigned codes, unsigned (&words)[Words]) const {
    unsigned found[EntryBytes][quads];
#pragma unroll
    for (unsigned k = 0; k < EntryBytes * quads; ++k) {
      found[k / quads][k % quads] = look_up(planes_[k / quads], codes, k % quads);
    }
#pragma unroll
    for (unsigned w = 0; w < Words; ++w) {
      if constexpr (EntryBytes == 1) words[w] = in_order<Order>(found[0], 4 * w);
      if constexpr (EntryBytes == 2) words[w] = interleave<Order>(found[0], found[1], 2 * w);
      if constexpr (EntryBytes == 4) {
        words[w] = permute_bytes(interleave<Order>(found[0], found[1], w / 2 * 2),
                                 interleave<Order>(found[2], found[3], w / 2 * 2),
                                 w % 2 == 0 ? 0x5410 : 0x7632);
      }
    }
  }

 private:
  /// A quad is the four codes that one selector looks up: all those in a 16-bit half of the word
  /// or, with 2-bit codes, the even or the odd ones of that half. Bit 0 of a quad's index selects
  /// the upper half, and bit 1 the odd codes, counted from the word's lowest bit.
  static constexpr unsigned quads = 8 / Bits;
  using plane = unsigned[(1U << Bits) / 4];
  using looked_up = unsigned[quads];

  struct byte_position {
    unsigned quad;
    unsigned byte;
  };

  /// The quad that holds code `i`, and the byte of that quad's lookup that belongs to the code.
  __device__ static constexpr byte_position position_of(code_order order, unsigned i) {
    const unsigned shift = code_shift(Bits, order, i);
    return {shift / 16 + shift % 4, shift % 16 / 4};
  }

  /// One plane's bytes for the four codes of a quad, from the lowest bits of the word upwards.
  __device__ __forceinline__ static unsigned look_up(const plane& bytes, unsigned codes,
                                                     unsigned quad) {
    const unsigned half = quad % 2 * 16;
    if constexpr (Bits == 2) {
      return permute_bytes(bytes[0], 0, (codes >> (quad & 2) & 0x33333333) >> half);
    } else {  // the low three bits index both halves of the plane, and the fourth picks a half
      const unsigned low = (codes & 0x77777777) >> half;
      return permute_bytes(permute_bytes(bytes[0], bytes[1], low),
                           permute_bytes(bytes[2], bytes[3], low),
                           ((codes >> 1 & 0x44444444) | 0x32103210) >> half);
    }
  }

  /// One plane's bytes for the four codes from `first` on. They must lie in at most two quads,
  /// since a permute has two inputs.
  template <code_order Order>
  __device__ __forceinline__ static unsigned in_order(const looked_up& found, unsigned first) {
    const unsigned one = position_of(Order, first).quad;
    unsigned other = one;
    unsigned selector = 0;
#pragma unroll
    for (unsigned k = 0; k < 4; ++k) {
      const byte_position at = position_of(Order, first + k);
      if (at.quad != one) other = at.quad;
      selector |= (at.quad == one ? at.byte : at.byte + 4) << 4 * k;
    }
    return selector == 0x3210 ? found[one] : permute_bytes(found[one], found[other], selector);
  }

  /// Interleaves two planes' bytes for the two codes from `first` on, giving two 16-bit values.
  template <code_order Order>
  __device__ __forceinline__ static unsigned interleave(const looked_up& low, const looked_up& high,
                                                        unsigned first) {
    const byte_position a = position_of(Order, first);
    const byte_position b = position_of(Order, first + 1);
    if (a.quad == b.quad) {
      return permute_bytes(low[a.quad], high[a.quad], 0x4040 + a.byte * 0x11 + b.byte * 0x1100);
    }
    return permute_bytes(in_order<Order>(low, first / 4 * 4), in_order<Order>(high, first / 4 * 4),
                         first % 4 == 0 ? 0x5140 : 0x7362);
  }

  plane planes_[EntryBytes];
};

}  // namespace onchip::detail
