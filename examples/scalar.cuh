// One multiplication, with the factor in three places. A test reads their machine code.
#pragma once

__global__ void scale_by_literal(const float* in, float* out, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] * 2.5F;
}

__global__ void scale_by_parameter(const float* in, float* out, unsigned n, float factor) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] * factor;
}

__global__ void scale_by_shared(const float* in, float* out, unsigned n, float factor) {
  __shared__ float shared_factor;
  if (threadIdx.x == 0) shared_factor = factor;
  __syncthreads();
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = in[i] * shared_factor;
}
