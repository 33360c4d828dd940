// The samples of docs/chains.md.
#include <onchip/chain.cuh>

struct scale {
  float factor;
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> tile) const {
    for (auto i = threadIdx.x; i < tile.size(); i += blockDim.x) tile[i] *= factor;
  }
};

struct load {
  const float* from;
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> tile) const {
    tile[threadIdx.x] = from[threadIdx.x];
  }
};

struct smooth {
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> tile) const {
    tile[threadIdx.x] += 1;
  }
};

struct store {
  float* to;
  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> tile) const {
    to[threadIdx.x] = tile[threadIdx.x];
  }
};

void run(const float* in, float* out, cudaStream_t stream) {
  onchip::state tiles({onchip::device::current().sm_count, 1024, stream},
                      onchip::array<float>(40'000));
  onchip::chain(tiles, stream, load{in}, onchip::repeat(1000, scale{0.5F}, smooth{}), store{out});
  tiles.check();
}

__device__ float sweep(cuda::std::span<float> cells) { return cells[threadIdx.x] /= 2; }

struct relax {
  __device__ void operator()(onchip::grid& grid, cuda::std::span<float> cells) const {
    using onchip::side;
    const auto own = cells.subspan(1, cells.size() - 2);
    do {
      grid.exchange(onchip::trade<side::west>(own.first(1), cells.first(1)),
                    onchip::trade<side::east>(own.last(1), cells.last(1)));
    } while (grid.sum(sweep(cells)) > 1e-6F);
  }
};

struct peak {
  float value;
  unsigned index;
};

struct higher {
  __device__ peak operator()(peak a, peak b) const { return a.value < b.value ? b : a; }
};

struct reduce {
  float x, r, value;
  unsigned index;

  __device__ void operator()(onchip::grid& grid, cuda::std::span<float> cells) const {
    const float total = grid.sum(x);
    const auto [rr, count] = grid.sum(r * r, 1U);  // several, of any types, in one all-reduce
    const peak best = grid.reduce(peak{value, index}, higher{});
    cells[count - best.index] = total + rr;
  }
};

void communicate(onchip::state<float>& tiles, cudaStream_t stream) {
  onchip::chain(tiles, stream, relax{}, reduce{});
}
