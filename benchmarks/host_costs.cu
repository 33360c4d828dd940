// What the library costs the host: launching, and making and uploading a table.
#include <numeric>
#include <onchip/table.cuh>

#include "device_array.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

constexpr unsigned entries = 16'384;  // 64 KB, so that the kernel needs the opt-in

struct read_last {
  template <class Table>
  __device__ void operator()(Table table, unsigned* out) const {
    out[threadIdx.x] = table[entries - 1 - threadIdx.x];
  }
};

__global__ void read_last_by_hand(const uint4* values, unsigned* out) {
  extern __shared__ uint4 copy[];
  for (unsigned i = threadIdx.x; i < entries / 4; i += blockDim.x) copy[i] = values[i];
  __syncthreads();
  read_last{}(reinterpret_cast<const unsigned*>(copy), out);
}

std::vector<unsigned> counting(unsigned count) {
  std::vector<unsigned> values(count);
  std::iota(values.begin(), values.end(), 0U);
  return values;
}

}  // namespace

void new_context() { cuda_check(cudaDeviceReset()); }

std::vector<timing> launch_rate() {
  constexpr unsigned threads = 1024;
  constexpr int bytes = entries * sizeof(unsigned);
  cudaStream_t stream = cudaStreamPerThread;
  const table<unsigned, entries> values(counting(entries), stream);
  const device_array<unsigned> out(threads);
  cuda_check(
      cudaFuncSetAttribute(read_last_by_hand, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));

  const auto checked = [&](const std::string& variant, auto enqueue) -> contender {
    out.poison();
    enqueue();
    if (out.read()[1] != entries - 2) throw std::runtime_error("launch: wrong from " + variant);
    return {variant, [stream, enqueue] {
              cuda_check(cudaStreamSynchronize(stream));
              return host_seconds([&] {
                for (int i = 0; i < 250; ++i) enqueue();
              });
            }};
  };
  const auto ours = [&] {
    launch({1, threads, stream}, read_last{}, values.in<place::shared>(), out.data());
  };
  const auto raw = [&] {
    read_last_by_hand<<<1, threads, bytes, stream>>>(reinterpret_cast<const uint4*>(values.data()),
                                                     out.data());
  };
  return medians({checked("onchip", ours), checked("raw", raw)}, 301);
}

std::vector<timing> table_life() {
  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<unsigned> values = counting(256);
  const device_array<unsigned> out(values.size());
  const auto with = [&](const std::string& variant, const allocator_ref& allocator) -> contender {
    const auto once = [&, allocator] {
      const table<unsigned> passing(values, stream, allocator);
      cuda_check(cudaMemcpyAsync(out.data(), passing.data(), 1024, cudaMemcpyDefault, stream));
    };
    out.poison();
    once();
    if (out.read() != values) throw std::runtime_error("table-life: wrong from " + variant);
    return {variant, [stream, once] {
              constexpr int tables = 100;
              return host_seconds([&] {
                       for (int i = 0; i < tables; ++i) once();
                       cuda_check(cudaStreamSynchronize(stream));
                     }) /
                     tables;
            }};
  };
  return medians({with("onchip", {}), with("pool", pool_allocator{})}, 31);
}

std::vector<timing> upload(unsigned bytes) {
  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<unsigned> values = counting(bytes / sizeof(unsigned));
  table<unsigned> target(std::vector<unsigned>(values.size()), stream);
  const device_array<unsigned> plain(values.size());

  const auto until_done = [&](auto enqueue) {
    return [stream, enqueue] {
      return host_seconds([&] {
        enqueue();
        cuda_check(cudaStreamSynchronize(stream));
      });
    };
  };
  const auto ours = until_done([&] { target.update(values, stream); });
  const auto copy = until_done([&] {
    cuda_check(cudaMemcpyAsync(plain.data(), values.data(), bytes, cudaMemcpyHostToDevice, stream));
  });
  ours();
  cuda_check(cudaMemcpy(plain.data(), target.data(), bytes, cudaMemcpyDeviceToDevice));
  if (plain.read() != values) throw std::runtime_error("upload: the table holds wrong values");
  return medians({{"onchip", ours}, {"memcpy", copy}}, 101);
}

}  // namespace onchip::benchmarks
