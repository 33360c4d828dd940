// The samples of docs/launch.md.
#include <onchip/budget.cuh>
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

__global__ void kernel(onchip::layout<short, double, int> arrays) {
  const auto [order, values, weights] = arrays.carve();
  values[threadIdx.x] = order[0] * weights[0];
}

void carve(unsigned n, dim3 grid, dim3 block, cudaStream_t stream) {
  const onchip::layout arrays{onchip::array<short>(127), onchip::array<double>(n),
                              onchip::array<int>(256)};
  onchip::allow_shared(kernel, arrays.shared_bytes());
  kernel<<<grid, block, arrays.shared_bytes(), stream>>>(arrays);

  const onchip::budget budget(kernel);
  budget.require(arrays.shared_bytes());
}
