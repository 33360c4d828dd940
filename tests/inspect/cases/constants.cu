// Where an index into constant memory comes from. Blocks of 256.
#include "lookups.cuh"

__constant__ float curve[100];
__constant__ float taps[128];
__constant__ float4 colours[64];

struct coefficients {
  float v[64];
};

__device__ int place() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

__global__ void index_from_data(const unsigned char* in, float* out) {
  out[place()] = curve[in[place()]];  // warning: divergent-constant curve 28
}

__global__ void nibbles_in_a_loop(const unsigned* in, float* out, unsigned n) {
  float sum = 0;
  for (unsigned k = threadIdx.x; k < n; k += blockDim.x) {
    sum += curve[in[k] & 15] + curve[in[k] >> 4 & 15];  // warning: divergent-constant curve 14
  }
  out[threadIdx.x] = sum;
}

__global__ void parameter_from_data(const int* in, coefficients c, float* out) {
  out[threadIdx.x] = c.v[in[threadIdx.x]];  // warning: divergent-constant c 25
}

__global__ void wide_entries(const int* in, float4* out) {
  out[place()] = colours[in[place()]];  // warning: divergent-constant colours 25
}

__global__ void index_from_a_texture(cudaTextureObject_t in, float* out) {
  out[place()] = curve[tex1Dfetch<int>(in, place())];  // warning: divergent-constant curve 28
}

__global__ void index_from_an_atomic(int* counter, float* out) {
  out[place()] = curve[atomicAdd(counter, 1)];  // warning: divergent-constant curve 28
}

__global__ void index_from_a_float(const float* in, float* out) {
  const auto level = static_cast<int>(in[place()] * 99);
  out[place()] = curve[level];  // warning: divergent-constant curve 28
}

__global__ void index_from_the_thread(float* out) {
  out[place()] = taps[threadIdx.x % 128];  // warning: divergent-constant taps 32
}

__global__ void eight_lanes_to_an_entry(float* out) {
  out[place()] = taps[threadIdx.x / 8];  // warning: divergent-constant taps 4
}

__global__ void remainder_of_the_place(float* out) {
  out[place()] = taps[place() % 7];  // warning: divergent-constant taps 7
}

__global__ void column_of_an_image(float* out, int width) {
  out[place()] = taps[place() % width];  // warning: divergent-constant taps 32
}

__global__ void data_for_each_half_warp(const int* in, float* out) {
  out[place()] = curve[in[place() / 16]];  // warning: divergent-constant curve 2
}

__global__ void read_in_a_header(const int* in, float* out) {
  out[place()] = entry_of(curve, in[place()]);  // warning: divergent-constant curve 28
}

__global__ void moved_out_of_a_loop(const int* kinds, const int* counts, float* out) {
  const int kind = kinds[place()];
  for (int k = 0; k < counts[place()]; ++k) {
    out[k] += curve[kind] * out[k + 1];  // warning: divergent-constant curve 28
  }
}

__global__ void same_tap_for_all(const float* in, float* out, int count) {
  float sum = 0;
  for (int k = 0; k < count; ++k) sum += taps[k] * in[place() + k];
  out[place()] = sum;
}

__global__ void entry_per_block(const int* which, float* out) {
  out[place()] *= curve[which[blockIdx.x]];
}

__global__ void entry_per_warp(const int* which, float* out) {
  out[place()] = curve[which[place() / 32]] + taps[threadIdx.x / warpSize] + taps[place() >> 6];
}

__global__ void row_of_an_image(float* out, int width) { out[place()] = taps[place() / width]; }

__global__ void index_from_constants(float* out, int first) {
  out[place()] = curve[static_cast<int>(taps[first])];
}

__global__ void index_from_one_shared_word(const int* in, float* out) {
  __shared__ int chosen;
  if (threadIdx.x == 7) chosen = in[place()];
  __syncthreads();
  out[place()] = curve[chosen];
}

__global__ void staged_once(const unsigned char* in, float* out, unsigned n) {
  __shared__ float copy[100];
  for (unsigned k = threadIdx.x; k < 100; k += blockDim.x) copy[k] = curve[k];
  __syncthreads();
  for (unsigned i = threadIdx.x; i < n; i += blockDim.x) out[i] = copy[in[i]];
}

__global__ void staged_with_a_change(const unsigned char* in, float* out, float gain) {
  __shared__ float copy[128];
  if (threadIdx.x < 128) copy[threadIdx.x] = taps[threadIdx.x] * gain;
  __syncthreads();
  out[place()] = copy[in[place()]];
}

__global__ void looked_up_into_shared_memory(const unsigned char* in, float* out) {
  __shared__ float found[256];
  found[threadIdx.x] = curve[in[place()]];  // warning: divergent-constant curve 28
  __syncthreads();
  out[place()] = found[255 - threadIdx.x];
}

__global__ void weighted_into_shared_memory(const float* in, float* out) {
  __shared__ float sums[256];
  sums[threadIdx.x] = taps[threadIdx.x % 128] * in[place()];  // warning: divergent-constant taps 32
  __syncthreads();
  out[place()] = sums[255 - threadIdx.x];
}

__global__ void multiplied_from_shared_memory_into_it(float* data) {
  __shared__ float row[4];
  __shared__ float sums[256];
  if (threadIdx.x < 4) row[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  float sum = 0;
  for (unsigned k = 0; k < 4; ++k) {
    sum += (row[k] + 1) * taps[k * 32 + threadIdx.x % 32];  // warning: divergent-constant taps 32
  }
  sums[threadIdx.x] = sum;
  __syncthreads();
  data[place()] = sums[255 - threadIdx.x];
}

__global__ void tables_of_the_maths_library(const double* in, double* out) {
  out[place()] = sin(in[place()]) + cosf(static_cast<float>(in[place()])) + tan(in[0]);
}

__constant__ unsigned char bytes[1024];

__global__ void staged_four_bytes_to_a_word(const unsigned char* in, unsigned* out) {
  __shared__ unsigned words[256];
  const unsigned char* own = bytes + 4 * threadIdx.x;
  words[threadIdx.x] = own[0] | own[1] << 8 | own[2] << 16 | own[3] << 24;
  __syncthreads();
  out[place()] = words[in[place()]];
}

__global__ void staged_again_in_every_round(float* out, unsigned rounds) {
  __shared__ float window[256];
  for (unsigned k = 0; k < rounds; ++k) {
    window[threadIdx.x] = taps[(threadIdx.x + k) % 128];  // warning: divergent-constant taps 32
    __syncthreads();
    out[k * 256 + threadIdx.x] = window[255 - threadIdx.x];
    __syncthreads();
  }
}

__global__ void either_of_two_tables(const int* in, float* out, bool first) {
  const float* table = first ? curve : taps;
  // next: warning: divergent-constant taps 28
  out[place()] = table[in[place()]];  // warning: divergent-constant curve 28
}

__constant__ float damping[16];

__global__ void clamped_at_the_border(float* image, int width) {
  image[place()] *= curve[min(place(), 5)];
  image[place() + width] *= curve[min(min(place(), width - 1 - place()), 20)];
  image[place() + 2 * width] *= damping[max(place() - width + 8, 0)];
  image[place() + 3 * width] *= curve[min(place(), 40)];  // note: divergent-constant curve 32
}

__global__ void clamped_and_still_different(float* image, const int* starts, int width) {
  const int x = min(place(), width - 1);
  const auto block = static_cast<int>(blockIdx.x);
  image[x] *= damping[x % 4];      // warning: divergent-constant damping 4
  image[x + width] *= damping[x];  // warning: divergent-constant damping 16
  image[x + 2 * width] *= curve[min(threadIdx.x % 32, 5U)];  // warning: divergent-constant curve 6
  // next: warning: divergent-constant damping 16
  image[x + 3 * width] *= damping[min(place() - block * width, 15)];
  // next: warning: divergent-constant damping 16
  image[x + 4 * width] *= damping[max(place() - starts[block], 0)];
  // next: warning: divergent-constant damping 16
  image[x + 5 * width] *= damping[min(threadIdx.x + blockIdx.x % 2 * 8, 15U)];
}

__global__ void table_in_lanes(const unsigned char* in, float* out, int n) {
  const float own = curve[threadIdx.x & 15];
  float sum = 0;
  for (int k = 0; k < n; ++k) sum += __shfl_sync(~0U, own, in[k * 256 + threadIdx.x] & 15);
  out[threadIdx.x] = sum;
}

__global__ void entries_that_are_only_summed(float* out) {
  const float own = curve[threadIdx.x & 15];  // warning: divergent-constant curve 16
  out[threadIdx.x] = own + __shfl_xor_sync(~0U, own, 1);
}

__global__ void entry_per_warp_through_bit_tricks(float* out) {
  out[place()] = taps[__popc(threadIdx.x & 0xe0)] + taps[__brev(threadIdx.x) >> 24 & 7] +
                 taps[__byte_perm(threadIdx.x * 8, 0, 0x4441)];
}
