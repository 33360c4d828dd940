// Eight block-local stages over 180 KB on each SM, a hundred times: a chain, beside a graph of one
// kernel for each stage.
#include <cmath>
#include <numeric>
#include <onchip/chain.cuh>
#include <onchip/detail/runtime/stopwatch.hpp>

#include "device_array.cuh"
#include "graph.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

constexpr unsigned threads = 1024;
constexpr unsigned per_thread = 11;
constexpr unsigned tile_size = threads * per_thread;
constexpr unsigned stages = 8;
constexpr unsigned repeats = 100;

__host__ __device__ float step(float x, unsigned stage) {
  return fmaf(x, stage % 2 != 0 ? 1.25F : 0.8F, 0.001F * static_cast<float>(stage));
}

__device__ float4 step(float4 v, unsigned stage) {
  return {step(v.x, stage), step(v.y, stage), step(v.z, stage), step(v.w, stage)};
}

__global__ void __launch_bounds__(256) one_stage(float4* data, unsigned stage) {
  const unsigned first = blockIdx.x * 1024 + threadIdx.x;
  float4 v[4];
  for (unsigned k = 0; k < 4; ++k) v[k] = data[first + k * 256];
  for (unsigned k = 0; k < 4; ++k) data[first + k * 256] = step(v[k], stage);
}

/// Each stage moves an element to another warp, so the tile cannot stay in registers.
template <unsigned Stage>
struct transform {
  static constexpr int max_threads_per_block = threads;

  __device__ void operator()(block& /*context*/, cuda::std::span<float4> tile) const {
    const unsigned first = (threadIdx.x + 32 * Stage) % threads;
    for (unsigned k = 0; k < per_thread; ++k) {
      tile[first + k * threads] = step(tile[first + k * threads], Stage);
    }
  }
};

}  // namespace

std::vector<timing> chain_stages() {
  cudaStream_t stream = cudaStreamPerThread;
  const detail::stopwatch watch(stream);
  state tiles({device::current().sm_count, threads, stream}, array<float4>(tile_size));
  const auto [data] = tiles.ref().all();
  std::vector<float> start(data.size() * 4);
  std::iota(start.begin(), start.end(), 0.F);

  const auto checked = [&](const std::string& variant, const auto& run) -> contender {
    tiles.write({reinterpret_cast<const float4*>(start.data()), start.size() / 4}, stream);
    run();
    const std::vector<float4> got = tiles.read(stream);
    for (std::size_t i = 0; i < start.size(); i += 1009) {
      float x = start[i];
      for (unsigned k = 0; k < repeats * stages; ++k) x = step(x, k % stages);
      if (reinterpret_cast<const float*>(got.data())[i] != x) {
        throw std::runtime_error("chain-stages: a wrong result from " + variant);
      }
    }
    return {variant, [&watch, run] { return watch.seconds(run); }};
  };
  const auto all = repeat(repeats, transform<0>{}, transform<1>{}, transform<2>{}, transform<3>{},
                          transform<4>{}, transform<5>{}, transform<6>{}, transform<7>{});
  const auto kernels = [&, data = data] {
    for (unsigned i = 0; i < repeats * stages; ++i) {
      one_stage<<<tiles.blocks() * per_thread, 256, 0, stream>>>(data.data(), i % stages);
    }
  };
  auto times = medians(
      {checked("onchip", [&] { chain(tiles, stream, block_local(all)); }),
       checked("grid-barriers", [&] { chain(tiles, stream, all); }),
       checked("split", graph_of(stream, [&] { chain(tiles, stream, chain_mode::split, all); })),
       checked("graph", graph_of(stream, kernels))},
      11);
  tiles.check();
  return times;
}

}  // namespace onchip::benchmarks
