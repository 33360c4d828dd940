// Linear indices of threads and blocks, for any block and grid shape. x varies fastest.
#pragma once

namespace onchip::detail {

__device__ __forceinline__ unsigned thread_index() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ __forceinline__ unsigned thread_count() { return blockDim.x * blockDim.y * blockDim.z; }

// These two use 32 bits, and so wrap in a grid of 2^32 blocks or more. The grid of an
// `onchip::state` has fewer than 2^31.

__device__ __forceinline__ unsigned block_index() {
  return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

__device__ __forceinline__ unsigned block_count() { return gridDim.x * gridDim.y * gridDim.z; }

}  // namespace onchip::detail
