// The latency of an all-reduce, a grid barrier and a neighbour exchange, against cooperative
// groups. Each SM has one block of 256 threads. A launch does 10,000 operations, and checks them.
#include <cooperative_groups.h>

#include <cuda/atomic>
#include <onchip/chain.cuh>
#include <onchip/detail/runtime/stopwatch.hpp>

#include "block_sum.cuh"
#include "device_array.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

using cooperative_groups::this_grid;
using cuda::std::span;
using word = unsigned long long;

constexpr unsigned threads = 256;
constexpr std::size_t buffer_words = std::size_t{threads} * threads;
constexpr unsigned rounds = 10'000;
constexpr cudaStream_t stream = nullptr;

/// Each block sets its own element to 1 if all its rounds were right.
__device__ void report_result(bool right, unsigned* passed) {
  if (__syncthreads_and(right ? 1 : 0) != 0) passed[blockIdx.x] = 1;
}

template <class Sum>
__device__ void check_sums(Sum sum, unsigned* passed) {
  bool right = true;
  for (unsigned round = 1; round <= rounds; ++round) {
    const float total = sum(static_cast<float>(round % 8 + threadIdx.x % 2), round);
    const unsigned expected = (round % 8 * threads + threads / 2) * gridDim.x;
    right &= total == static_cast<float>(expected);
  }
  report_result(right, passed);
}

struct sums {
  __device__ void operator()(grid& all, unsigned* passed) const {
    check_sums([&](float value, unsigned) { return all.sum(value); }, passed);
  }
};

/// Each block writes a {round, partial sum} word, and reads all of them after `grid.sync()`.
__global__ void sums_by_sync(word* buffers, unsigned* passed) {
  using slot = cuda::atomic_ref<word, cuda::thread_scope_device>;
  const auto sum = [&](float value, unsigned round) {
    const word mine = word{round} << 32 | __float_as_uint(block_sum(value));
    word* const buffer = buffers + round % 2 * buffer_words;
    if (threadIdx.x == 0) slot(buffer[blockIdx.x]).store(mine, cuda::memory_order_relaxed);
    this_grid().sync();
    const word got =
        threadIdx.x < gridDim.x ? slot(buffer[threadIdx.x]).load(cuda::memory_order_relaxed) : 0;
    return block_sum(__uint_as_float(static_cast<unsigned>(got)));
  };
  check_sums(sum, passed);
}

/// Only the last barrier is checked, since a read after each would take a third of the time.
template <class Sync>
__device__ void check_barriers(Sync sync, word* buffers, unsigned* passed) {
  for (unsigned round = 1; round < rounds; ++round) sync();
  if (threadIdx.x == 0) buffers[blockIdx.x] = rounds;
  sync();
  report_result(threadIdx.x >= gridDim.x || buffers[threadIdx.x] == rounds, passed);
}

struct barriers {
  __device__ void operator()(grid& all, word* buffers, unsigned* passed) const {
    check_barriers([&] { all.sync(); }, buffers, passed);
  }
};

__global__ void barriers_by_sync(word* buffers, unsigned* passed) {
  check_barriers([] { this_grid().sync(); }, buffers, passed);
}

// In the exchange, each thread sends one word to both neighbouring blocks on a ring.

__device__ unsigned message(unsigned block, unsigned round) {
  return (block % gridDim.x * threads + threadIdx.x) ^ round << 16;
}

struct exchanges {
  __device__ void operator()(grid& all, span<unsigned> mine, span<unsigned> west,
                             span<unsigned> east, unsigned* passed) const {
    const unsigned from_west = message(blockIdx.x + gridDim.x - 1, 0);
    const unsigned from_east = message(blockIdx.x + 1, 0);
    bool right = true;
    for (unsigned round = 1; round <= rounds; ++round) {
      mine[threadIdx.x] = message(blockIdx.x, round);
      all.exchange(edges::periodic, trade<side::west>(mine, west), trade<side::east>(mine, east));
      right &= (west[threadIdx.x] ^ from_west) == round << 16;
      right &= (east[threadIdx.x] ^ from_east) == round << 16;
    }
    report_result(right, passed);
  }
};

__global__ void exchanges_by_sync(word* buffers, unsigned* passed) {
  const unsigned from_west = message(blockIdx.x + gridDim.x - 1, 0);
  const unsigned from_east = message(blockIdx.x + 1, 0);
  bool right = true;
  for (unsigned round = 1; round <= rounds; ++round) {
    auto* const buffer = reinterpret_cast<unsigned*>(buffers + round % 2 * buffer_words);
    buffer[blockIdx.x * threads + threadIdx.x] = message(blockIdx.x, round);
    this_grid().sync();
    right &= (buffer[from_west] ^ from_west) == round << 16;
    right &= (buffer[from_east] ^ from_east) == round << 16;
  }
  report_result(right, passed);
}

/// Times the stage that `step(buffers, passed)` returns against the baseline kernel.
template <class Step>
std::vector<timing> compare(Step step, void (*baseline)(word*, unsigned*)) {
  const auto blocks = std::min(static_cast<unsigned>(device::current().sm_count), threads);
  state<> empty_state({blocks, threads, stream});
  const device_array<word> buffers(2 * buffer_words);
  const device_array<unsigned> passed(blocks);
  const detail::stopwatch watch(stream);

  const auto checked = [&](const std::string& variant, auto run) -> contender {
    buffers.poison();
    passed.poison();
    run();
    empty_state.check();
    if (passed.read() != std::vector<unsigned>(blocks, 1)) {
      throw std::runtime_error("a collective gave a wrong result in " + variant);
    }
    return {variant, [&watch, run] { return watch.seconds(run) / rounds; }};
  };
  const auto ours = [&] { chain(empty_state, stream, step(buffers.data(), passed.data())); };
  const auto theirs = [&] {
    word* buffer = buffers.data();
    unsigned* out = passed.data();
    void* arguments[] = {&buffer, &out};
    cuda_check(cudaLaunchCooperativeKernel(baseline, blocks, threads, arguments, 0, stream));
  };
  auto times = medians({checked("onchip", ours), checked("grid-sync", theirs)}, 7);
  empty_state.check();
  return times;
}

}  // namespace

std::vector<timing> grid_sum() {
  return compare([](word*, unsigned* out) { return stage(sums{}, out); }, sums_by_sync);
}

std::vector<timing> grid_barrier() {
  return compare([](word* buffers, unsigned* out) { return stage(barriers{}, buffers, out); },
                 barriers_by_sync);
}

std::vector<timing> grid_exchange() {
  const array<unsigned> row(threads);
  return compare([&](word*, unsigned* out) { return stage(exchanges{}, row, row, row, out); },
                 exchanges_by_sync);
}

}  // namespace onchip::benchmarks
