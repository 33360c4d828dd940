// The samples of docs/sorted-tables.md.
#include <onchip/histogram.cuh>
#include <onchip/search.cuh>
#include <onchip/segmented_sorted_table.cuh>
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

struct point {
  double energy;
  double cross_section;
};

void copy_keys(span<const point> points, span<const float> matrix, int columns,
               cudaStream_t stream) {
  const onchip::sorted_table<double> energies(onchip::member(points, &point::energy), stream);
  const onchip::sorted_table<float> second_column(onchip::strided(matrix.subspan(1), columns),
                                                  stream);
}

struct look_up {
  template <class Grids>
  __device__ void operator()(Grids grids, const point* points, double energy, double* out) const {
    for (auto s = threadIdx.x; s < grids.num_segments(); s += blockDim.x) {
      if (grids.segment(s).size() == 0) continue;
      const unsigned i = grids.segment(s).interval(energy);
      out[s] = points[grids.offset(s) + i].cross_section;
    }
  }
};

void search_segments(span<const point> points, span<const int> offsets, span<const float> matrix,
                     int columns, double energy, double* out, cudaStream_t stream) {
  const onchip::segmented_sorted_table<float> rows(matrix, onchip::segment_size(columns), stream);
  const onchip::segmented_sorted_table<double> grids(onchip::member(points, &point::energy),
                                                     offsets, stream);
  onchip::launch({1, 256, stream}, look_up{}, grids.in<onchip::place::global>(), points.data(),
                 energy, out);
}
