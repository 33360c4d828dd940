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
