// Messages between blocks are never torn or read through the non-coherent cache, and a stage
// accesses its arrays and tables with the same instructions as under `launch`.
#include <onchip/chain.cuh>
#include <onchip/load.cuh>

using cuda::std::span;

// A flagged word is one 64-bit access, so an all-reduce or an exchange needs no fence.
// sums_and_trades-NOT: {{MEMBAR|CONSTANT| (LD|ST)[L. ]}}
// sums_and_trades: ATOMG.E.EXCH.64.STRONG.GPU
// sums_and_trades-NOT: {{MEMBAR|CONSTANT| (LD|ST)[L. ]}}
// sums_and_trades: LDG.E.64.STRONG.GPU
// sums_and_trades-NOT: {{MEMBAR|CONSTANT| (LD|ST)[L. ]}}
// sums_and_trades: MUFU.EX2
struct sums_and_trades {
  __device__ void operator()(onchip::grid& grid, span<float> tile) const {
    grid.exchange(onchip::trade<onchip::side::west>(tile.first(8), tile.last(8)));
    tile[threadIdx.x] = exp2f(grid.sum(tile[threadIdx.x]));
  }
};

// The barrier releases and acquires, and neither `__restrict__` nor a table in global memory can
// make a later stage miss the write.
// reads_what_was_written-NOT: CONSTANT
// reads_what_was_written: MEMBAR.{{.*}}GPU
// reads_what_was_written-NOT: CONSTANT
// reads_what_was_written: CCTL.IVALL
// reads_what_was_written-NOT: CONSTANT
struct writes {
  __device__ void operator()(onchip::block& /*block*/, span<float> tile,
                             float* __restrict__ out) const {
    out[blockIdx.x] = tile[0];
  }
};

struct reads_what_was_written {
  template <class Direct>
  __device__ void operator()(onchip::block& /*block*/, span<float> tile,
                             const float* __restrict__ in, Direct direct) const {
    tile[threadIdx.x] = in[threadIdx.x] + direct[threadIdx.x];
  }
};

// stays_on_chip-NOT: {{MEMBAR| (LD|ST)[L. ]}}
// stays_on_chip: LDS
// stays_on_chip-NOT: {{MEMBAR| (LD|ST)[L. ]}}
struct stays_on_chip {
  template <class Table>
  __device__ void operator()(onchip::block& block, span<float> tile, Table table) const {
    tile[threadIdx.x] *= table[block.iteration()];
  }
};

void instantiate(onchip::state<float>& tiles, float* data,
                 const onchip::placed<float, 256, onchip::place::param>& table,
                 const onchip::placed<float, 256, onchip::place::global>& view) {
  onchip::chain(tiles, nullptr, sums_and_trades{});
  // The fused kernel alone: those of a split chain would match the same checks.
  using namespace onchip::detail;
  (void)plan_launch(tiles,
                    in_sequence(onchip::stage(writes{}, data),
                                onchip::stage(reads_what_was_written{}, data, view)),
                    {}, nullptr);
  onchip::chain(tiles, nullptr,
                onchip::block_local(onchip::repeat(9, onchip::stage(stays_on_chip{}, table))));
}
