// A functor that two translation units launch, so that it may be compiled into two kernels.
#pragma once

#include "support.cuh"

/// Writes the first and last byte of an array, and stores their sum, 3, in `out`.
struct touch_ends {
  __device__ void operator()(cuda::std::span<unsigned char> bytes, unsigned* out) const {
    volatile unsigned char* const first = bytes.data();
    first[0] = 1;
    first[bytes.size() - 1] = 2;
    *out = first[0] + first[bytes.size() - 1];
  }
};

void touch_ends_from_another_file(std::size_t bytes, unsigned* out, cudaStream_t stream);
