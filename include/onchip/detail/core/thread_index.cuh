// Linear indices of threads and blocks, for any block and grid shape. x varies fastest.
#pragma once

namespace onchip::detail {

__device__ __forceinline__ unsigned thread_index() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ __forceinline__ unsigned thread_count() { return blockDim.x * blockDim.y * blockDim.z; }

// These two use 32 bits, which suffices for the grid of a `state`: it has fewer than 2^31 blocks.

__device__ __forceinline__ unsigned block_index() {
  return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

__device__ __forceinline__ unsigned block_count() { return gridDim.x * gridDim.y * gridDim.z; }

}  // namespace onchip::detail
