// The samples of docs/constants.md.
#include <onchip/constant.cuh>
#include <onchip/immediate.cuh>

__constant__ float taps[128];

__global__ void old_kernel(const float* in, float* out) { *out = taps[0] * *in; }
__global__ void design(float* entries) { entries[threadIdx.x] = 1; }

struct filter {
  template <class Table>
  __device__ void operator()(Table table, const float* in, float* out) const {
    *out = table[0] * *in;
  }
};

void own(const float (&host_values)[128], const float* in, float* out, dim3 grid, dim3 block,
         cudaStream_t stream) {
  onchip::constant_table<taps> table(host_values, stream);
  old_kernel<<<grid, block, 0, stream>>>(in, out);  // reads taps[k] by name

  table.update([&](float* entries) { design<<<1, 128, 0, stream>>>(entries); }, stream);
  onchip::launch({grid, block, stream}, filter{}, table.in<onchip::place::constant>(), in, out);
}

struct transpose {
  static constexpr unsigned size = 64;
  constexpr unsigned operator()(unsigned i) const { return i % 8 * 8 + i / 8; }
};

__global__ void permute(const float* a, float* b) {
  constexpr onchip::immediate<transpose> order;  // in a kernel; the object is empty
#pragma unroll
  for (int i = 0; i < 64; ++i) b[i] = a[order[i]];
}
