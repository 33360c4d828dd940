// Moves a kernel's __constant__ substitution table in every way, and compares each with the CPU.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <onchip/budget.cuh>
#include <onchip/constant.cuh>
#include <onchip/gather.cuh>
#include <onchip/layout.cuh>
#include <onchip/staged.cuh>
#include <onchip/tune.cuh>
#include <string>
#include <type_traits>
#include <vector>

using word = std::uint32_t;
using byte = std::uint8_t;
namespace place = onchip::place;
constexpr unsigned threads = 128, blocks = 24, items = threads * blocks;

__constant__ word sbox_values[256];
__shared__ onchip::staged<word, 256, place::replicated<8>> sbox;

__global__ void old_kernel(const byte* in, word* out) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = sbox_values[in[i]];
}

__global__ void staged_kernel(const byte* in, word* out) {
  sbox.load(sbox_values);
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = sbox[in[i]];
}

template <class Placed>
__global__ void placed_kernel(const __grid_constant__ Placed placed, const byte* in, word* out) {
  const auto table = placed.load();
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = table[in[i]];
}

// Each thread looks up its mirror image's index, so results cross the block in shared memory.
template <class Placed>
__global__ void carved_kernel(Placed placed, onchip::layout<byte, word> arrays, const byte* in,
                              word* out) {
  const auto table = placed.load();
  const auto [keys, found] = arrays.carve(placed.shared_bytes());
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  keys[threadIdx.x] = in[i];
  __syncthreads();
  found[found.size() - 1 - threadIdx.x] = table[keys[blockDim.x - 1 - threadIdx.x]];
  __syncthreads();
  out[i] = found[found.size() - blockDim.x + threadIdx.x];
}

struct through_scratch {
  static constexpr int max_threads_per_block = threads;
  template <class Table>
  __device__ void operator()(Table table, cuda::std::span<word> tile, const byte* in, word* out,
                             unsigned n) const {
    const unsigned mirror = blockDim.x - 1 - threadIdx.x;
    for (unsigned base = blockIdx.x * blockDim.x; base < n; base += gridDim.x * blockDim.x) {
      tile[mirror] = table[in[base + mirror]];
      __syncthreads();
      out[base + threadIdx.x] = tile[threadIdx.x];
      __syncthreads();
    }
  }
};

__global__ void complement(word* entries) { entries[threadIdx.x] = ~entries[threadIdx.x]; }

int run_all(cudaStream_t stream, byte* in, word* out) {
  std::vector<word> values(256), got(items);
  std::vector<byte> keys(items);
  for (unsigned i = 0; i < 256; ++i) values[i] = (i + 1) * 2654435761U;
  for (unsigned i = 0; i < items; ++i) keys[i] = static_cast<byte>(i * 37 + i / 256);
  cudaMemcpyAsync(in, keys.data(), items, cudaMemcpyDefault, stream);
  int failed = 0;
  const auto require = [&](bool ok, const char* what) {
    if (!ok) std::printf("failed: %s\n", what), failed = 1;
  };
  // Compares the output with the host's values, and clears it for the next kernel.
  const auto compare = [&](const char* what) {
    cudaMemcpyAsync(got.data(), out, items * sizeof(word), cudaMemcpyDefault, stream);
    cudaMemsetAsync(out, 0, items * sizeof(word), stream);
    bool ok = cudaStreamSynchronize(stream) == cudaSuccess && cudaGetLastError() == cudaSuccess;
    for (unsigned i = 0; i < items; ++i) ok = ok && got[i] == values[keys[i]];
    require(ok, what);
  };

  onchip::constant_table<sbox_values> constants(values, stream);
  old_kernel<<<blocks, threads, 0, stream>>>(in, out);
  compare("constant_table read by name");
  staged_kernel<<<blocks, threads, 0, stream>>>(in, out);
  compare("staged");

  const onchip::table<word, 256> table(values, stream);
  const auto run = [&](auto placed) {
    const auto kernel = placed_kernel<decltype(placed)>;
    onchip::allow_shared(kernel, placed.shared_bytes());
    kernel<<<blocks, threads, placed.shared_bytes(), stream>>>(placed, in, out);
  };
  const auto report = onchip::tune(table, stream, run, onchip::repeatable);
  compare("tune");
  for (const auto& result : report.results()) {
    require(result.ran() && result.seconds > 0, "every candidate runs");
    table.visit(result.name, stream, run);
    compare(std::string(result.name).c_str());
  }
  table.visit(report.best(), stream, run);
  compare("the best placement");

  // The arrays take all the shared memory that the table leaves.
  const auto shared = table.in<place::shared>();
  const auto carved = carved_kernel<std::remove_const_t<decltype(shared)>>;
  const onchip::budget budget(carved);
  const auto room = budget.max_dynamic_bytes() - shared.shared_bytes() - threads;
  const onchip::layout arrays{onchip::array<byte>(threads), onchip::array<word>(room / 4)};
  const auto total = arrays.shared_bytes(shared.shared_bytes());
  onchip::allow_shared(carved, total);
  carved<<<blocks, threads, total, stream>>>(shared, arrays, in, out);
  compare("layout and budget");
  try {
    budget.require(budget.max_dynamic_bytes() + 1);
    require(false, "one byte too many is refused");
  } catch (const onchip::refusal&) {
  }

  onchip::launch({onchip::one_wave, threads, stream}, through_scratch{},
                 table.in<place::replicated<>>(), onchip::array<word>(threads), in, out, items);
  compare("launch in one wave");

  constants.update([&](word* entries) { complement<<<1, 256, 0, stream>>>(entries); }, stream);
  for (auto& value : values) value = ~value;
  onchip::launch({blocks, threads, stream}, through_scratch{}, constants.in<place::constant>(),
                 onchip::array<word>(threads), in, out, items);
  compare("constants updated by a kernel");

  onchip::gather(constants, cuda::std::span(in, items), {out, items}, stream);
  compare("gather");
  const onchip::table<word> head({values.data(), 100}, stream);
  onchip::gather(head, cuda::std::span(in, items), {out, items}, stream, onchip::outside::fill(7U));
  std::fill(values.begin() + 100, values.end(), 7U);
  compare("gather past the end");
  return failed;
}

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 77;
  cudaStream_t stream;
  byte* in;
  word* out;
  if (cudaStreamCreate(&stream) || cudaMalloc(&in, items) || cudaMalloc(&out, items * sizeof(word)))
    return std::puts("failed: set-up"), 1;
  try {
    return run_all(stream, in, out);
  } catch (const onchip::error& error) {
    std::printf("failed: %s\n", error.what());
    return 1;
  }
}
