// AES-128 in counter mode with four T-tables, written once against `table[i]`.
//
// This is a workload, not a cryptographic library: with any placement but `replicated`, the time
// of a read depends on the key and the data.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstdint>

namespace aes {

inline constexpr unsigned table_entries = 4 * 256;
inline constexpr unsigned lookups_per_block = 10 * 16;

/// Sixteen bytes are four big-endian words throughout.
struct round_keys {
  std::uint32_t words[44];
};

__host__ __device__ inline unsigned byte_of(unsigned word, unsigned which) {
#ifdef __CUDA_ARCH__
  return __byte_perm(word, 0, 0x4440 + which);  // one instruction, where shift and mask are two
#else
  return word >> (8 * which) & 255;
#endif
}

template <class Table>
__device__ __forceinline__ uint4 encrypt(uint4 block, const round_keys& keys, Table table) {
  unsigned state[4] = {block.x ^ keys.words[0], block.y ^ keys.words[1], block.z ^ keys.words[2],
                       block.w ^ keys.words[3]};
#pragma unroll
  for (unsigned round = 1; round <= 10; ++round) {
    unsigned next[4];
#pragma unroll
    for (unsigned column = 0; column < 4; ++column) {
      const auto read = [&](unsigned t, unsigned row) {
        return table[256 * t + byte_of(state[(column + row) % 4], 3 - row)];
      };
      // The last round has no MixColumns, and takes each plain S-box byte from a table that has it.
      next[column] = keys.words[4 * round + column] ^
                     (round < 10 ? read(0, 0) ^ read(1, 1) ^ read(2, 2) ^ read(3, 3)
                                 : (read(2, 0) & 0xff000000) ^ (read(3, 1) & 0xff0000) ^
                                       (read(0, 2) & 0xff00) ^ (read(1, 3) & 0xff));
    }
#pragma unroll
    for (unsigned column = 0; column < 4; ++column) state[column] = next[column];
  }
  return {state[0], state[1], state[2], state[3]};
}

/// Writes the encryption of `counter(i)` to `out[i]`.
struct keystream {
  // The replicated tables take 128 KB, which leaves one block on an SM, so it must be large.
  static constexpr int max_threads_per_block = 1024;

  template <class Table, class Counter>
  __device__ void operator()(Table table, const round_keys& keys, Counter counter, uint4* out,
                             unsigned blocks) const {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < blocks;
         i += gridDim.x * blockDim.x) {
      out[i] = encrypt(counter(i), keys, table);
    }
  }
};

/// The usual counter: the last word counts up.
struct counting_from {
  uint4 first;
  __host__ __device__ uint4 operator()(unsigned i) const {
    return {first.x, first.y, first.z, first.w + i};
  }
};

/// Multiplication in AES's field of 256 elements.
inline unsigned times(unsigned a, unsigned b) {
  unsigned product = 0;
  for (; b != 0; b >>= 1) {
    if ((b & 1) != 0) product ^= a;
    a = (a << 1) ^ ((a & 0x80) != 0 ? 0x11b : 0);
  }
  return product;
}

inline unsigned sbox(unsigned x) {
  unsigned inverse = 1;  // x to the power 254
  for (int square = 0; square < 7; ++square) {
    x = times(x, x);
    inverse = times(inverse, x);
  }
  const unsigned spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
  return (spread ^ spread >> 8 ^ 0x63) & 255;
}

inline std::array<std::uint32_t, table_entries> make_tables() {
  std::array<std::uint32_t, table_entries> tables{};
  for (unsigned x = 0; x < 256; ++x) {
    const unsigned s = sbox(x);
    unsigned word = times(s, 2) << 24 | s << 16 | s << 8 | times(s, 3);
    for (unsigned t = 0; t < 4; ++t, word = word >> 8 | word << 24) tables[256 * t + x] = word;
  }
  return tables;
}

inline round_keys expand(uint4 key) {
  round_keys keys{{key.x, key.y, key.z, key.w}};
  unsigned round_constant = 1;
  for (unsigned i = 4; i < 44; ++i) {
    unsigned word = keys.words[i - 1];
    if (i % 4 == 0) {
      word = (sbox(byte_of(word, 2)) ^ round_constant) << 24 | sbox(byte_of(word, 1)) << 16 |
             sbox(byte_of(word, 0)) << 8 | sbox(byte_of(word, 3));
      round_constant = times(round_constant, 2);
    }
    keys.words[i] = keys.words[i - 4] ^ word;
  }
  return keys;
}

/// The cipher as FIPS 197 defines it, byte by byte and with no T-table, to check results against.
inline uint4 encrypt_on_host(uint4 block, const round_keys& keys) {
  std::array<unsigned, 4> state{block.x, block.y, block.z, block.w};
  for (unsigned column = 0; column < 4; ++column) state[column] ^= keys.words[column];
  for (unsigned round = 1; round <= 10; ++round) {
    std::array<unsigned, 4> next{};
    for (unsigned column = 0; column < 4; ++column) {
      unsigned s[4];
      for (unsigned row = 0; row < 4; ++row) {
        s[row] = sbox(byte_of(state[(column + row) % 4], 3 - row));
      }
      for (unsigned row = 0; row < 4; ++row) {
        const unsigned mixed =
            times(s[row], 2) ^ times(s[(row + 1) % 4], 3) ^ s[(row + 2) % 4] ^ s[(row + 3) % 4];
        next[column] = next[column] << 8 | (round < 10 ? mixed : s[row]);
      }
      next[column] ^= keys.words[4 * round + column];
    }
    state = next;
  }
  return {state[0], state[1], state[2], state[3]};
}

inline bool same(uint4 a, uint4 b) { return a.x == b.x && a.y == b.y && a.z == b.z && a.w == b.w; }

/// The example of FIPS 197, appendix C.1.
namespace fips197 {
inline constexpr uint4 key{0x00010203, 0x04050607, 0x08090a0b, 0x0c0d0e0f};
inline constexpr uint4 plaintext{0x00112233, 0x44556677, 0x8899aabb, 0xccddeeff};
inline constexpr uint4 ciphertext{0x69c4e0d8, 0x6a7b0430, 0xd8cdb780, 0x70b4c55a};
}  // namespace fips197

}  // namespace aes
