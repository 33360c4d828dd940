// Kernel fusion: one stage leaves its results in shared memory for the next. This softmax reads and
// writes each of millions of scores once; separate kernels would read them twice.
#include <cmath>
#include <iostream>
#include <onchip/chain.cuh>

#include "device_array.cuh"
#include "timing.cuh"

using cuda::std::span;

constexpr unsigned threads = 1024;
constexpr unsigned batch = 8 * threads;  // loads in flight, to keep the memory busy

struct exponentiate {
  const float* scores;

  __device__ void operator()(onchip::block& /*block*/, span<float> tile) const {
    const float* const mine = scores + blockIdx.x * tile.size();
    const std::size_t batched = tile.size() / batch * batch;
    for (std::size_t first = threadIdx.x; first < batched; first += batch) {
      for (std::size_t i = 0; i < batch; i += threads) tile[first + i] = expf(mine[first + i]);
    }
    for (std::size_t i = batched + threadIdx.x; i < tile.size(); i += threads)
      tile[i] = expf(mine[i]);
  }
};

struct normalise {
  float* shares;

  __device__ void operator()(onchip::grid& grid, span<float> tile) const {
    float part = 0;
    for (unsigned i = threadIdx.x; i < tile.size(); i += threads) part += tile[i];
    const float scale = 1 / grid.sum(part);
    float* const mine = shares + blockIdx.x * tile.size();
    for (unsigned i = threadIdx.x; i < tile.size(); i += threads) mine[i] = tile[i] * scale;
  }
};

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const auto gpu = onchip::device::current();
  const std::size_t tile_size = (gpu.shared_bytes_per_block - 8192) / sizeof(float) / batch * batch;
  onchip::state tiles({gpu.sm_count, threads, stream}, onchip::transient<float>(tile_size));

  std::vector<float> scores(tiles.blocks() * tile_size);
  for (std::size_t i = 0; i < scores.size(); ++i) scores[i] = static_cast<float>(i % 1009) / 200;
  const device_array<float> in(scores);
  const device_array<float> out(scores.size());

  const auto run = [&](onchip::chain_mode mode) {
    return onchip::chain(tiles, stream, mode,
                         onchip::block_local(exponentiate{in.data()}, normalise{out.data()}));
  };
  const onchip::chain_report report = run(onchip::chain_mode::automatic);
  tiles.check();
  std::cout << scores.size() << " scores, " << (report.fused ? "fused: " : "split: ")
            << report.reason << '\n';

  const std::vector<float> shares = out.read();
  double total = 0;
  for (const float score : scores) total += std::exp(double{score});
  bool right = true;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    right &= std::abs(shares[i] * total / std::exp(double{scores[i]}) - 1) < 1e-4;
  }
  std::cout << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  print_time("fused", stream, [&] { run(onchip::chain_mode::fused); });
  print_time("split", stream, [&] { run(onchip::chain_mode::split); });
  tiles.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
