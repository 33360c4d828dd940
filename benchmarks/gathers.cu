// Random indices through a table. "cub" is DeviceTransform reading the table with __ldg, and
// "unstaged" is onchip's own kernel with the table left in global memory.
#include <thrust/execution_policy.h>
#include <thrust/gather.h>

#if __has_include(<cub/device/device_transform.cuh>)  // from CUDA 12.9
#include <cub/device/device_transform.cuh>
#endif
#include <cstdint>
#include <onchip/gather.cuh>
#include <onchip/table.cuh>

#include "plain_copy.cuh"

namespace onchip::benchmarks {
namespace {

constexpr cudaStream_t stream = nullptr;

template <class Index>
__global__ void draw_indices(Index* indices, unsigned entries, unsigned spread) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  std::uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  indices[i] = static_cast<Index>((i / 4096 + (bits >> 32) % spread) % entries);
}

template <class Index, class T>
__global__ void flag_mistakes(const T* table, const Index* indices, const T* out, int* right) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (out[i] != table[indices[i]]) *right = 0;
}

template <class T>
struct read_only_entry {
  const T* table;
  __device__ T operator()(unsigned i) const { return __ldg(table + i); }
};

/// The indices are random within `spread` entries of a slowly moving base. The output starts `skew`
/// elements into its allocation.
template <class Index, class T>
std::vector<timing> gathers(unsigned count, unsigned entries, unsigned spread = 1U << 31,
                            unsigned skew = 0) {
  std::vector<T> values(entries);
  for (unsigned i = 0; i < entries; ++i) values[i] = static_cast<T>(i * 7 % 65521);
  const table<T> curve(values, stream);
  const device_array<Index> indices(count);
  const device_array<T> mapped(count + skew);
  const Index* const in = indices.data();
  T* const out = mapped.data() + skew;
  draw_indices<<<count / 256, 256, 0, stream>>>(indices.data(), entries, spread);
  const detail::stopwatch watch(stream);

  std::vector<contender> all;
  const auto add = [&](const std::string& variant, auto run) {
    const device_array<int> right(1);
    mapped.poison();
    run();
    flag_mistakes<<<count / 256, 256, 0, stream>>>(curve.data(), in, out, right.data());
    if (right.read()[0] == 0) throw std::runtime_error("gather: a wrong entry from " + variant);
    all.push_back({variant, [&watch, run] { return watch.seconds(run); }});
  };
  add("onchip",
      [&] { gather(curve, cuda::std::span(in, count), {out, count}, stream, outside::clamp); });
  add("unstaged", [&] {
    detail::gather_as_planned({false, 256, 256}, curve.view(), in, out, count, stream,
                              outside::clamp);
  });
#if __has_include(<cub/device/device_transform.cuh>)
  add("cub", [&] {
    cuda_check(cub::DeviceTransform::Transform(in, out, std::size_t{count},
                                               read_only_entry<T>{curve.data()}, stream));
  });
#endif
  add("thrust", [&] {
    thrust::gather(thrust::cuda::par_nosync.on(stream), in, in + count, curve.data(), out);
  });
  all.push_back(plain_copy(count * (sizeof(Index) + sizeof(T)), watch, stream));
  return medians(all, count < 1U << 24 ? 301 : 31);
}

}  // namespace

std::vector<benchmark> gather_cases() {
  using u8 = std::uint8_t;
  using u16 = std::uint16_t;
  constexpr unsigned many = 1U << 28;
  return {{"gather-u8-u8", [] { return gathers<u8, u8>(many, 256); }},
          {"gather-u8-f32", [] { return gathers<u8, float>(many, 100); }},
          {"gather-u32-f32", [] { return gathers<std::uint32_t, float>(many, 100); }},
          {"gather-u16-u16", [] { return gathers<u16, u16>(many, 65536); }},
          {"gather-medium", [] { return gathers<u16, u16>(1U << 22, 65536); }},
          {"gather-small", [] { return gathers<u16, u16>(1U << 16, 65536); }},
          {"gather-skewed", [] { return gathers<u8, u8>(many, 256, 256, 1); }},
          {"gather-smooth", [] { return gathers<u16, u16>(many, 65536, 64); }},
          {"gather-large-table", [] { return gathers<std::uint32_t, float>(many, 1U << 20); }}};
}

}  // namespace onchip::benchmarks
