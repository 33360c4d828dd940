// What the tests of states, chains and grids share.
#pragma once

#include "support.cuh"

using cuda::std::span;
using onchip::chain_mode;
using testing::Each;

inline unsigned sm_count() { return static_cast<unsigned>(onchip::device::current().sm_count); }

/// A size in shared memory at which exactly `blocks_per_sm` blocks fit an SM, even with 4 KB more.
inline std::size_t bytes_for(unsigned blocks_per_sm) {
  return onchip::device::current().shared_bytes_per_sm / (blocks_per_sm + 1) + 16;
}

__host__ __device__ inline unsigned scramble(unsigned a, unsigned b = 0, unsigned c = 0) {
  unsigned x = a * 0x9e3779b1 + b * 0x85ebca77 + c * 0xc2b2ae3d + 1;
  x = (x ^ x >> 15) * 0x2c1b3c6d;
  return x ^ x >> 13;
}

__device__ inline void delay_thread(unsigned naps) {
  for (unsigned k = 0; k < naps; ++k) __nanosleep(200);
}

template <class Check>
void fused_and_split(Check check) {
  for (const chain_mode mode : {chain_mode::fused, chain_mode::split}) {
    SCOPED_TRACE(mode == chain_mode::fused ? "fused" : "split");
    check(mode);
  }
}

/// Adds to each element of a state's first array.
struct add_to_each {
  unsigned amount;

  template <class... Others>
  __device__ void operator()(onchip::block& /*block*/, span<unsigned> words,
                             Others... /*others*/) const {
    for (unsigned i = thread_in_block(); i < words.size(); i += threads_in_block()) {
      words[i] += amount;
    }
  }
};

/// Adds the grid's total of first elements to each block's first.
struct add_total {
  template <class... Others>
  __device__ void operator()(onchip::grid& grid, span<unsigned> words, Others... /*others*/) const {
    const unsigned total = grid.sum(thread_in_block() == 0 ? words[0] : 0);
    if (thread_in_block() == 0) words[0] += total;
  }
};
