// The samples of docs/grid.md.
#include <onchip/chain.cuh>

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
    const auto [rr, count] = grid.sum(r * r, 1U);  // several, of any types, in one trip
    const peak best = grid.reduce(peak{value, index}, higher{});
    cells[count - best.index] = total + rr;
  }
};

void run(onchip::state<float>& tiles, cudaStream_t stream) {
  onchip::chain(tiles, stream, relax{}, reduce{});
}
