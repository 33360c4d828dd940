// The samples of docs/tables.md.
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
