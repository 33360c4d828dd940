// The samples of docs/launch.md.
#include <onchip/layout.cuh>
#include <onchip/table.cuh>

struct smooth {
  template <class Table>
  __device__ void operator()(Table taps, cuda::std::span<float> tile, const float* in) const;
};

template <class Table>
__device__ void smooth::operator()(Table taps, cuda::std::span<float> tile, const float* in) const {
  tile[threadIdx.x] = taps[0] * in[threadIdx.x];
}

struct encrypt {
  static constexpr int max_threads_per_block = 1024;
  static constexpr int min_blocks_per_sm = 1;

  __device__ void operator()() const {}
};

void run(const onchip::table<float, 8>& taps, const float* in, unsigned blocks, unsigned threads,
         cudaStream_t stream) {
  onchip::launch({blocks, threads, stream}, smooth{}, taps.in<onchip::place::param>(),
                 onchip::array<float>(1024), in);
  onchip::launch({blocks, threads, stream}, encrypt{});
}
