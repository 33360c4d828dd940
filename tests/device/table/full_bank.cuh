// Shared by two files that are linked with -rdc=true, with a symbol that fills constant memory.
#pragma once

#include <onchip/onchip.cuh>

extern __constant__ unsigned full_bank[16'384];

struct doubled {
  static constexpr unsigned size = 2048;
  constexpr unsigned operator()(unsigned i) const { return 2 * i; }
};

/// Thread `i` adds `4 * i` and the entry that is `i` from the end.
struct add_from_everywhere {
  template <class Table>
  __device__ void operator()(Table table, unsigned* sums) const {
    constexpr onchip::immediate<doubled> doubles;
    __shared__ onchip::staged<unsigned, 64> first_doubles;
    first_doubles.load(onchip::immediate<doubled>::data());
    const unsigned i = threadIdx.x;
    sums[i] += table[table.size() - 1 - i] + doubles[i] + first_doubles[i];
  }
};

void add_in_another_file(const onchip::constant_table<full_bank>& owner, unsigned* sums);
void claim_in_another_file(cudaStream_t stream);
