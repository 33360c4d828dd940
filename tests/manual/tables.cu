// The samples of docs/tables.md.
#include <onchip/constant.cuh>
#include <onchip/immediate.cuh>
#include <onchip/table.cuh>
#include <vector>

#include "support.cuh"

__global__ void learn(float* entries) { entries[threadIdx.x] /= 2; }

void place(const float (&values)[256], const std::uint8_t* in, float* out, unsigned n,
           unsigned blocks, cudaStream_t stream) {
  const onchip::table<float, 256> curve(values, stream);
  onchip::launch({blocks, 256, stream}, apply_curve{}, curve.in<onchip::place::shared>(), in, out,
                 n);
}

void fill(const std::vector<float>& host_vector, const float* device_pointer, unsigned n,
          cudaStream_t stream) {
  onchip::table<float> weights(host_vector, stream);              // from the host
  weights.update(onchip::table_view(device_pointer, n), stream);  // from the device
  weights.update([&](float* entries) { learn<<<1, n, 0, stream>>>(entries); }, stream);  // in place
  const onchip::table_view<float, 64> borrowed(device_pointer);                          // no copy
}

struct my_allocator {
  void* allocate(std::size_t bytes, cudaStream_t stream);  // aligned to 16 bytes, or throws
  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream);
};

auto allocate(const std::vector<float>& values, cudaStream_t stream, my_allocator& allocator) {
  return onchip::table<float>(values, stream, allocator);
}

auto cut(const onchip::table<float>& all, unsigned n, dim3 grid) {
  const auto each = all.per_block<256>().in<onchip::place::shared>();  // 256 entries for each block
  const auto rows =
      all.per_block(n, grid.x).in<onchip::place::shared>();  // n for each row of blocks
  return each.shared_bytes(rows.shared_bytes());
}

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
