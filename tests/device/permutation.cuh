// Sixty-four registers, permuted by a table. One test runs it and another reads its machine code.
#pragma once

#include <onchip/immediate.cuh>

struct register_permutation {
  static constexpr unsigned size = 64;
  constexpr unsigned char operator()(unsigned i) const {
    return static_cast<unsigned char>((i * 37 + 11) % size);
  }
};

__device__ inline void permute_registers(const unsigned* in, unsigned* out) {
  constexpr onchip::immediate<register_permutation> order;
  unsigned held[64];
#pragma unroll
  for (unsigned i = 0; i < 64; ++i) held[i] = in[i];
#pragma unroll
  for (unsigned i = 0; i < 64; ++i) out[i] = held[order[i]];
}
