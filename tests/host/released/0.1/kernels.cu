#include "lookups.cuh"

__constant__ float curve[100];

__global__ void twice(float* out) {
  out[threadIdx.x] = curve[threadIdx.x];
  out[threadIdx.x + 32] = curve[threadIdx.x + 50];
}

__global__ void through_a_header(float* out) { out[threadIdx.x] = look_up(curve, threadIdx.x); }

__global__ void excused(float* out) {
  out[threadIdx.x] = curve[threadIdx.x];  // onchip: ignore(divergent-constant)
}

__global__ void on_the_stack(const int* in, int* out) {
  const int primes[20] = {2,  3,  5,  7,  11, 13, 17, 19, 23, 29,
                          31, 37, 41, 43, 47, 53, 59, 61, 67, 71};
  out[threadIdx.x] = primes[in[threadIdx.x]];
}

namespace tiles {

template <int Width>
__global__ void column(float* out) {
  __shared__ float tile[32][Width];
  tile[threadIdx.x][0] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[blockIdx.x][0];
}

template __global__ void column<16>(float*);
template __global__ void column<32>(float*);

}  // namespace tiles

__global__ void pairs(float* out) {
  extern __shared__ float scratch[];
  scratch[threadIdx.x + threadIdx.x] = out[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = scratch[blockIdx.x];
}
