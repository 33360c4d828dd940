// Arrays in local memory. Blocks of 256.
#include <cuda_fp16.h>

#include <cstdio>

struct coefficients {
  float v[64];
};

__global__ void table_per_thread(const unsigned char* in, float* out) {
  // next: warning: per-thread-table levels
  const float levels[16] = {0, .5F, 1, 1.5F, 2, 3, 4, 6, -.25F, -.5F, -1, -1.5F, -2, -3, -4, -6};
  out[threadIdx.x] = levels[in[threadIdx.x] & 15];
}

__global__ void table_made_static(const unsigned char* in, float* out) {
  static constexpr float levels[8] = {0, .5F, 1, 1.5F, 2, 3, 4, 6};
  out[threadIdx.x] = levels[in[threadIdx.x] & 7];
}

__global__ void table_that_unrolls_away(float* out) {
  const float weights[4] = {1, 3, 5, 2};
  float sum = 0;
  for (int k = 0; k < 4; ++k) sum += weights[k] * out[threadIdx.x + k];
  out[threadIdx.x] = sum;
}

__global__ void text_per_thread(const unsigned char* in, char* out) {
  const char digits[] = "0123456789abcdef";  // warning: per-thread-table digits
  out[threadIdx.x] = digits[in[threadIdx.x] & 15];
}

__global__ void two_tables_and_scratch(const int* in, int* out) {
  const int dx[8] = {-1, 0, 1, 1, 1, 0, -1, -1};  // warning: per-thread-table dx
  const int dy[8] = {-1, -1, -1, 0, 1, 1, 1, 0};  // warning: per-thread-table dy
  int counts[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  for (int k = 0; k < in[0]; ++k) counts[in[k] & 7] += dx[in[k + 1]] * dy[in[k + 2]];
  out[threadIdx.x] = counts[in[threadIdx.x]];
}

__global__ void table_read_in_order(float* out, int count) {
  const float weights[8] = {1, 3, 5, 2, 8, 1, 9, 4};  // warning: per-thread-table weights
  for (int k = 0; k < count; ++k) out[threadIdx.x] *= weights[k];
}

__global__ void values_of_the_thread(const float* in, const int* which, float* out) {
  float own[8];
  for (int k = 0; k < 8; ++k) own[k] = in[threadIdx.x + k];
  out[threadIdx.x] = own[which[threadIdx.x]];
}

__global__ void arguments_of_printf() { printf("%d %d %d %d %d\n", 1, 2, 3, 4, 5); }

__device__ __noinline__ float pick(const float* table, int index) { return table[index]; }
__device__ __noinline__ void fill(float* table, int index) { table[index] = 7; }

__global__ void table_passed_on(const int* in, float* out) {
  const float levels[4] = {1, 2, 4, 9};  // warning: per-thread-table levels
  out[threadIdx.x] = pick(levels, in[threadIdx.x]);
}

__global__ void scratch_passed_on(const int* in, float* out) {
  float levels[4] = {1, 2, 4, 9};
  fill(levels, in[0]);
  out[threadIdx.x] = levels[in[threadIdx.x]];
}

// next: warning: per-thread-table c
__global__ void parameter_copied(coefficients c, const int* in, float* out) {
  out[threadIdx.x] = pick(c.v, in[0]);
}

__global__ void parameter_in_place(const __grid_constant__ coefficients c, const int* in,
                                   float* out) {
  out[threadIdx.x] = pick(c.v, in[0]);
}

__global__ void parameter_as_scratch(coefficients c, const int* in, float* out) {
  c.v[in[0]] += 1;
  out[threadIdx.x] = c.v[in[1]];
}

__device__ __noinline__ float pick_from_a_copy(coefficients c, int index) { return c.v[index]; }

// next: warning: per-thread-table c
__global__ void parameter_passed_by_value(coefficients c, const int* in, float* out) {
  out[threadIdx.x] = pick_from_a_copy(c, in[0]);
}

__device__ float low_level(int index) {
  const float low[4] = {1, 2, 3, 5};  // warning: per-thread-table low
  return low[index];
}

__device__ float high_level(int index) {
  const float high[4] = {8, 13, 21, 34};  // warning: per-thread-table high
  return high[index];
}

__global__ void two_tables_in_one_place(const int* in, float* out) {
  out[threadIdx.x] = low_level(in[threadIdx.x]) + high_level(in[threadIdx.x + 1]);
}

__global__ void table_of_halves(const int* in, __half* out) {
  const __half levels[] = {1.5F, 2.F, 3.F, 5.F, 8.F, 13.F};  // warning: per-thread-table levels
  out[threadIdx.x] = levels[in[threadIdx.x]];
}

__device__ unsigned byte_of_product(unsigned length, unsigned at) {
  unsigned char bytes[8];
  // next: note: per-thread-table bytes
  for (int i = 0; i < 8; ++i) bytes[i] = length * 0x01030507ULL >> 8 * i;
  return bytes[at & 7];
}

__global__ void computed_and_folded(const unsigned* in, unsigned* out) {
  out[threadIdx.x] = byte_of_product(200, in[threadIdx.x]);
}

__device__ int multiple(int n, int at) {
  const int steps[6] = {n, 3 * n, 4 * n, 7 * n, 9 * n, 1};  // warning: per-thread-table steps
  return steps[at];
}

__global__ void initialised_from_an_argument(const int* in, int* out) {
  out[threadIdx.x] = multiple(3, in[threadIdx.x]);
}

struct small_entries {
  unsigned char v[64];
};

__device__ __noinline__ int pick_byte(const unsigned char* table, int at) { return table[at]; }

// next: warning: per-thread-table s
__global__ void parameter_of_bytes(small_entries s, const int* in, int* out) {
  out[threadIdx.x] = pick_byte(s.v, in[0]);
}

__constant__ unsigned char order[8] = {0, 5, 1, 6, 2, 7, 3, 4};
__constant__ unsigned char order_from_the_host[8];

__global__ void permuted(const int* in, int* out) {
  int v[8];
  for (int i = 0; i < 8; ++i) v[i] = in[i * 256 + threadIdx.x] * 3;
  for (int i = 0; i < 8; ++i)
    out[i * 256 + threadIdx.x] = v[order[i]];  // warning: permuted-array order
}

__global__ void permuted_as_the_host_says(const int* in, int* out) {
  int v[8];
  for (int i = 0; i < 8; ++i) v[i] = in[i * 256 + threadIdx.x] * 3;
  for (int i = 0; i < 8; ++i) out[i * 256 + threadIdx.x] = v[order_from_the_host[i]];
}

__global__ void permuted_and_indexed_by_data(const int* in, int* out) {
  int v[8];
  for (int i = 0; i < 8; ++i) v[i] = in[i * 256 + threadIdx.x] * 3;
  for (int i = 0; i < 8; ++i) out[i * 256 + threadIdx.x] = v[order[i]] + v[in[0]];
}

__constant__ unsigned char default_order[4] = {2, 0, 3, 1};

void set_order(const unsigned char* given) { cudaMemcpyToSymbol(default_order, given, 4); }

__global__ void permuted_unless_the_host_says_otherwise(int* data) {
  int v[4];
  for (int i = 0; i < 4; ++i) v[i] = data[i * 256 + threadIdx.x] * 3;
  // next: note: permuted-array default_order
  for (int i = 0; i < 4; ++i) data[i * 256 + threadIdx.x] = v[default_order[i]];
}
