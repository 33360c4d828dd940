// A conventional block reduction, for baselines that share no code with the library.
#pragma once

namespace onchip::benchmarks {

__device__ inline float block_sum(float v) {
  __shared__ float partial[32];
  for (int d = 16; d != 0; d /= 2) v += __shfl_xor_sync(~0U, v, d);
  __syncthreads();
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = v;
  __syncthreads();
  v = threadIdx.x % 32 < blockDim.x / 32 ? partial[threadIdx.x % 32] : 0;
  for (int d = 16; d != 0; d /= 2) v += __shfl_xor_sync(~0U, v, d);
  return v;
}

}  // namespace onchip::benchmarks
