// The samples of docs/sorted-tables.md.
#include <onchip/histogram.cuh>
#include <onchip/search.cuh>
#include <vector>

using cuda::std::span;

struct quantise {
  template <class Edges>
  __device__ void operator()(Edges edges, float* values, unsigned n) const {
    for (auto i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      const unsigned above = edges.upper_bound(values[i]);
      if (above != 0) values[i] = edges[above - 1];
    }
  }
};

void search(const std::vector<float>& knots, const std::vector<float>& curve, span<float> keys,
            span<unsigned> positions, span<float> out, span<unsigned> counts, float* values,
            unsigned n, cudaStream_t stream) {
  const onchip::sorted_table<float> edges(knots, stream);
  const onchip::table<float> heights(curve, stream);
  onchip::lower_bound(edges, keys, positions, stream);  // the arrays are spans of device memory
  onchip::upper_bound(edges, keys, positions, stream);
  onchip::interpolate(edges, heights, keys, out, stream);
  onchip::histogram(keys, edges, counts, stream);

  onchip::launch({onchip::one_wave, 512, stream}, quantise{}, edges.in<onchip::place::shared>(),
                 values, n);
}
