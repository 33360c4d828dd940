// Threads and blocks in the order of their indices, x first, whatever the shapes.
#pragma once

namespace onchip::detail {

__device__ __forceinline__ unsigned thread_index() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ __forceinline__ unsigned thread_count() { return blockDim.x * blockDim.y * blockDim.z; }

// Only for the grid of a state, which has fewer than 2^31 blocks.

__device__ __forceinline__ unsigned block_index() {
  return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}

__device__ __forceinline__ unsigned block_count() { return gridDim.x * gridDim.y * gridDim.z; }

}  // namespace onchip::detail
