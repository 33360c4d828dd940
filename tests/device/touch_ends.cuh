// A functor that two files launch, which can make it two kernels.
#pragma once

#include "support.cuh"

/// Writes 3 to `out` by way of both ends of an array.
struct touch_ends {
  __device__ void operator()(cuda::std::span<unsigned char> bytes, unsigned* out) const {
    volatile unsigned char* const first = bytes.data();
    first[0] = 1;
    first[bytes.size() - 1] = 2;
    *out = first[0] + first[bytes.size() - 1];
  }
};

void touch_ends_from_another_file(std::size_t bytes, unsigned* out, cudaStream_t stream);
