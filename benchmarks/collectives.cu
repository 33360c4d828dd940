// One sum, barrier or exchange among blocks of 256 threads, one on each SM, beside the same done
// with cooperative groups. A launch makes 10,000 of them, and checks each.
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
constexpr std::size_t board_words = std::size_t{threads} * threads;
constexpr unsigned rounds = 10'000;
constexpr cudaStream_t stream = nullptr;

/// Each block sets its own element to 1 if all its rounds were right.
__device__ void conclude(bool right, unsigned* verdicts) {
  if (__syncthreads_and(right ? 1 : 0) != 0) verdicts[blockIdx.x] = 1;
}

template <class Sum>
__device__ void check_sums(Sum sum, unsigned* verdicts) {
  bool right = true;
  for (unsigned round = 1; round <= rounds; ++round) {
    const float total = sum(static_cast<float>(round % 8 + threadIdx.x % 2), round);
    const unsigned expected = (round % 8 * threads + threads / 2) * gridDim.x;
    right &= total == static_cast<float>(expected);
  }
  conclude(right, verdicts);
}

struct sums {
  __device__ void operator()(grid& all, unsigned* verdicts) const {
    check_sums([&](float value, unsigned) { return all.sum(value); }, verdicts);
  }
};

/// Blocks post {round, value} words, and read them after `grid.sync()`.
__global__ void sums_by_sync(word* posts, unsigned* verdicts) {
  using slot = cuda::atomic_ref<word, cuda::thread_scope_device>;
  const auto sum = [&](float value, unsigned round) {
    const word mine = word{round} << 32 | __float_as_uint(block_sum(value));
    word* const board = posts + round % 2 * board_words;
    if (threadIdx.x == 0) slot(board[blockIdx.x]).store(mine, cuda::memory_order_relaxed);
    this_grid().sync();
    const word got =
        threadIdx.x < gridDim.x ? slot(board[threadIdx.x]).load(cuda::memory_order_relaxed) : 0;
    return block_sum(__uint_as_float(static_cast<unsigned>(got)));
  };
  check_sums(sum, verdicts);
}

/// Only the last barrier is checked, since a read after each would take a third of the time.
template <class Sync>
__device__ void check_barriers(Sync sync, word* posts, unsigned* verdicts) {
  for (unsigned round = 1; round < rounds; ++round) sync();
  if (threadIdx.x == 0) posts[blockIdx.x] = rounds;
  sync();
  conclude(threadIdx.x >= gridDim.x || posts[threadIdx.x] == rounds, verdicts);
}

struct barriers {
  __device__ void operator()(grid& all, word* posts, unsigned* verdicts) const {
    check_barriers([&] { all.sync(); }, posts, verdicts);
  }
};

__global__ void barriers_by_sync(word* posts, unsigned* verdicts) {
  check_barriers([] { this_grid().sync(); }, posts, verdicts);
}

// A word for each thread goes to both neighbours on a ring.

__device__ unsigned message(unsigned block, unsigned round) {
  return (block % gridDim.x * threads + threadIdx.x) ^ round << 16;
}

struct exchanges {
  __device__ void operator()(grid& all, span<unsigned> mine, span<unsigned> west,
                             span<unsigned> east, unsigned* verdicts) const {
    const unsigned from_west = message(blockIdx.x + gridDim.x - 1, 0);
    const unsigned from_east = message(blockIdx.x + 1, 0);
    bool right = true;
    for (unsigned round = 1; round <= rounds; ++round) {
      mine[threadIdx.x] = message(blockIdx.x, round);
      all.exchange(edges::periodic, trade<side::west>(mine, west), trade<side::east>(mine, east));
      right &= (west[threadIdx.x] ^ from_west) == round << 16;
      right &= (east[threadIdx.x] ^ from_east) == round << 16;
    }
    conclude(right, verdicts);
  }
};

__global__ void exchanges_by_sync(word* posts, unsigned* verdicts) {
  const unsigned from_west = message(blockIdx.x + gridDim.x - 1, 0);
  const unsigned from_east = message(blockIdx.x + 1, 0);
  bool right = true;
  for (unsigned round = 1; round <= rounds; ++round) {
    auto* const board = reinterpret_cast<unsigned*>(posts + round % 2 * board_words);
    board[blockIdx.x * threads + threadIdx.x] = message(blockIdx.x, round);
    this_grid().sync();
    right &= (board[from_west] ^ from_west) == round << 16;
    right &= (board[from_east] ^ from_east) == round << 16;
  }
  conclude(right, verdicts);
}

/// `step(posts, verdicts)` gives the library's side.
template <class Step>
std::vector<timing> compare(Step step, void (*baseline)(word*, unsigned*)) {
  const auto blocks = std::min(static_cast<unsigned>(device::current().sm_count), threads);
  state<> nothing({blocks, threads, stream});
  const device_array<word> posts(2 * board_words);
  const device_array<unsigned> verdicts(blocks);
  const detail::stopwatch watch(stream);

  const auto checked = [&](const std::string& variant, auto run) -> contender {
    posts.poison();
    verdicts.poison();
    run();
    nothing.check();
    if (verdicts.read() != std::vector<unsigned>(blocks, 1)) {
      throw std::runtime_error("a collective gave a wrong result in " + variant);
    }
    return {variant, [&watch, run] { return watch.seconds(run) / rounds; }};
  };
  const auto ours = [&] { chain(nothing, stream, step(posts.data(), verdicts.data())); };
  const auto theirs = [&] {
    word* board = posts.data();
    unsigned* out = verdicts.data();
    void* arguments[] = {&board, &out};
    cuda_check(cudaLaunchCooperativeKernel(baseline, blocks, threads, arguments, 0, stream));
  };
  auto times = medians({checked("onchip", ours), checked("grid-sync", theirs)}, 7);
  nothing.check();
  return times;
}

}  // namespace

std::vector<timing> grid_sum() {
  return compare([](word*, unsigned* out) { return stage(sums{}, out); }, sums_by_sync);
}

std::vector<timing> grid_barrier() {
  return compare([](word* posts, unsigned* out) { return stage(barriers{}, posts, out); },
                 barriers_by_sync);
}

std::vector<timing> grid_exchange() {
  const array<unsigned> row(threads);
  return compare([&](word*, unsigned* out) { return stage(exchanges{}, row, row, row, out); },
                 exchanges_by_sync);
}

}  // namespace onchip::benchmarks
