// Works on a ring of integers in a chain, queries and edits it through a resident kernel, and
// works on it in a second chain. The CPU repeats every step.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <onchip/chain.cuh>
#include <onchip/resident.cuh>
#include <onchip/table.cuh>
#include <vector>

using cells = cuda::std::span<unsigned>;
constexpr unsigned blocks = 6, threads = 64, count = blocks * threads, rounds = 5, limit = 500;

struct seed {
  __device__ void operator()(onchip::block& block, cells ring, cells) const {
    ring[block.thread_in_block()] = block.block_in_grid() * threads + block.thread_in_block();
  }
};

// Mixes every cell with its left neighbour, which for a block's first lies in another block.
struct mix {
  template <class Table>
  __device__ void operator()(onchip::grid& grid, cells ring, cells halo, Table sbox) const {
    grid.exchange(onchip::edges::periodic,
                  onchip::trade<onchip::side::west>(ring.first(1), halo.first(1)),
                  onchip::trade<onchip::side::east>(ring.last(1), halo.last(1)));
    const unsigned i = threadIdx.x, left = i == 0 ? halo[0] : ring[i - 1];
    __syncthreads();
    ring[i] = sbox[(ring[i] + 3 * left + grid.iteration()) % 256];
  }
};

// Halves every cell, and stops the loop once their sum is within the limit.
struct halve {
  __device__ bool operator()(onchip::grid& grid, cells ring, cells, unsigned* passes) const {
    const unsigned total = grid.sum(ring[threadIdx.x] /= 2);
    if (grid.block_in_grid() == 0 && grid.thread_in_block() == 0) *passes = grid.iteration() + 1;
    return total <= limit;
  }
};

struct add {
  unsigned amount;
  __device__ void operator()(onchip::block&, cells ring, cells) const {
    ring[threadIdx.x] += amount;
  }
};

struct count_above {
  struct request {
    unsigned threshold;
  };
  using reply = unsigned;
  static constexpr bool writes_global_memory = false;
  __device__ void operator()(onchip::block&, cells ring, cells, const request& query,
                             reply& found) const {
    if (ring[threadIdx.x] > query.threshold) atomicAdd(&found, 1U);
  }
};

struct weighted_total {
  using reply = unsigned;
  template <class Table>
  __device__ void operator()(onchip::grid& grid, cells ring, cells, Table sbox, reply& sum) const {
    const unsigned total = grid.sum(sbox[ring[threadIdx.x] % 256]);
    if (threadIdx.x == 0) sum = total;
  }
};

int run_all(cudaStream_t stream, unsigned* passes) {
  int failed = 0;
  const auto require = [&](bool ok, const char* what) {
    if (!ok) std::printf("failed: %s\n", what), failed = 1;
  };
  std::vector<unsigned> values(256), ring(count);
  for (unsigned i = 0; i < 256; ++i) values[i] = (i * i * 31 + i * 7 + 5) % 1009;
  const onchip::table<unsigned, 256> sbox(values, stream);
  onchip::state state({blocks, threads, stream}, onchip::array<unsigned>(threads),
                      onchip::transient<unsigned>(2));
  state.set_timeout(5);

  const auto mixing = onchip::stage(mix{}, sbox.in<onchip::place::shared>());
  const onchip::chain_report first =
      onchip::chain(state, stream, seed{}, onchip::repeat(rounds, mixing));
  state.check();
  std::iota(ring.begin(), ring.end(), 0U);
  for (unsigned round = 0; round < rounds; ++round) {
    const auto old = ring;
    for (unsigned i = 0; i < count; ++i)
      ring[i] = values[(old[i] + 3 * old[(i + count - 1) % count] + round) % 256];
  }
  require(first.fused, "the first chain is fused");
  require(state.read(stream) == ring, "the first chain");

  const auto above = [&](unsigned block, unsigned threshold) {
    unsigned found = 0;
    for (unsigned i = 0; i < threads; ++i) found += ring[block * threads + i] > threshold;
    return found;
  };
  onchip::resident_options options;
  options.idle_seconds = 0.01;
  options.lease_seconds = 0.05;
  options.timeout_seconds = 5;
  options.wait = onchip::waiting::yield;
  onchip::resident live(state, options, count_above{}, add{3},
                        onchip::stage(weighted_total{}, sbox.in<onchip::place::global>()));
  const auto counts = live.call<count_above>({400});
  require(counts.size() == blocks, "one reply for each block");
  for (unsigned b = 0; b < counts.size(); ++b) require(counts[b] == above(b, 400), "call");
  require(live.call_on<count_above>(2, {700}) == above(2, 700), "call_on");

  const std::vector<unsigned> patch{2000, 3000, 4000}, whole(threads, 11);
  live.write(4, 10, patch);
  live.write<0>(1, whole);
  std::copy(patch.begin(), patch.end(), ring.begin() + 4 * threads + 10);
  std::copy(whole.begin(), whole.end(), ring.begin() + threads);
  require(live.read(4, 10, 3) == patch, "read of a part");
  live.park();
  require(live.read<0>(1) == whole, "read after parking");
  require(live.launches() >= 2, "a launch after parking");

  live.call<add>();
  for (auto& cell : ring) cell += 3;
  auto total = live.submit<weighted_total>();
  auto large = live.submit_on<count_above>(4, {2500});
  unsigned sum = 0;
  for (const unsigned cell : ring) sum += values[cell % 256];
  require(large.get() == above(4, 2500), "submit_on");
  require(total.ready() && total.get() == std::vector<unsigned>(blocks, sum), "submit");

  // The second chain starts from what the resident kernel left, and takes one launch a stage.
  const auto second =
      onchip::chain(state, stream, onchip::chain_mode::split, onchip::block_local(add{1}, add{20}),
                    onchip::repeat_until(20, onchip::stage(halve{}, passes)));
  unsigned expected_passes = 0, got_passes = 0;
  for (auto& cell : ring) cell += 21;
  do {
    for (auto& cell : ring) cell /= 2;
    ++expected_passes;
  } while (std::accumulate(ring.begin(), ring.end(), 0U) > limit);
  require(!second.fused, "the second chain is split");
  require(state.read(stream) == ring, "the second chain");
  cudaMemcpy(&got_passes, passes, sizeof got_passes, cudaMemcpyDefault);
  require(got_passes == expected_passes, "the number of passes");
  require(live.call_on<count_above>(4, {1}) == above(4, 1), "a query after the second chain");
  return failed;
}

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 77;
  cudaStream_t stream;
  unsigned* passes;
  if (cudaStreamCreate(&stream) || cudaMalloc(&passes, sizeof(unsigned)))
    return std::puts("failed: set-up"), 1;
  try {
    return run_all(stream, passes);
  } catch (const onchip::error& error) {
    std::printf("failed: %s\n", error.what());
    return 1;
  }
}
