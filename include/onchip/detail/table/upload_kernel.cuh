// The kernel that writes its own parameters to device memory. upload.hpp says why.
#pragma once

#include <onchip/detail/core/words.cuh>

namespace onchip::detail {

template <size_t Bytes>
struct upload_chunk {
  uint4 words[Bytes / sizeof(uint4)];
};

template <size_t Bytes>
__global__ void upload_kernel(const __grid_constant__ upload_chunk<Bytes> from, uint4* to,
                              unsigned words) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < words) to[i] = from.words[i];
}

}  // namespace onchip::detail
