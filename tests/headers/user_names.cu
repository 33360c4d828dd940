// A user's global types may have the names of ours, though nvcc spells them out beside our kernels.
#include <onchip/onchip.cuh>

using word = unsigned;
using tile = float;
using grid = short;

struct state {
  int value;
};

struct job {
  __device__ void operator()(word* words, state* states, tile* /*tiles*/) const {
    *words = static_cast<word>(states->value);
  }

  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<tile> /*tiles*/,
                             grid* number) const {
    *number = 1;
  }
};

void use(word* words, state* states, tile* tiles, grid* number, onchip::state<tile>& kept) {
  onchip::launch({1, 1, nullptr}, job{}, words, states, tiles);
  onchip::chain(kept, nullptr, onchip::stage(job{}, number));
  onchip::resident<onchip::state<tile>, onchip::stage_t<job, grid*>> live(
      kept, onchip::stage(job{}, number));
  live.call<job>();
}
