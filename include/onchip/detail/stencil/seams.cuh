// A run in place: one round of streamed tiles, which takes one trip through memory.
//
// A tile cannot store its result over its cells while an adjacent tile may still load them as its
// ghost zone. But that is true only of its outer cells, its seam. So it stores its seam in the
// buffer and the rest in the user's array, and after a grid barrier the seams are copied back.
//
// The last tile along an axis also loads cells beyond its ghost zone, which their owners may be
// overwriting. The results from those are discarded. The arrays are aligned and their rows are
// whole chunks, so an update never sees half of a cell.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/patch_position.cuh>
#include <onchip/detail/stencil/work.cuh>

namespace onchip::detail {

/// Numbers the cells of a tile's seam, which are those of `patch_position::border`. Whole rows come
/// first, and then the ends of the rows between.
class tile_seam {
 public:
  __device__ __forceinline__ tile_seam(const tiling& tiles, int tile)
      : x_(tiles.x, tile % tiles.tiles_x, hole_mask), y_(tiles.y, tile / tiles.tiles_x, ~0) {}

  [[nodiscard]] __device__ unsigned count() const { return in_rows() + y_.hole * x_.ends; }

  [[nodiscard]] __device__ __forceinline__ int2 cell(unsigned k) const {
    const bool is_whole = k < in_rows();
    const unsigned place = is_whole ? k : k - in_rows();
    const unsigned length = is_whole ? x_.ends + x_.hole : x_.ends;
    const unsigned row = place / length;
    const unsigned column = place % length;
    return {static_cast<int>(x_.first + (is_whole ? column : x_.past_hole(column))),
            static_cast<int>(y_.first + (is_whole ? y_.past_hole(row) : y_.ghost + row))};
  }

 private:
  /// The cells that a tile owns along an axis: a hole, and the ends on both sides of it.
  struct extent {
    unsigned first;
    unsigned ghost;
    unsigned hole;
    unsigned ends;

    /// `mask` rounds the end of the hole down.
    __device__ __forceinline__ extent(const axis& line, int tile, int mask) {
      const int begin = line.first_owned(tile);
      const int end = line.end_owned(tile);
      first = static_cast<unsigned>(begin);
      ghost = static_cast<unsigned>(line.ghost);
      hole = static_cast<unsigned>(max_of(((end - line.ghost) & mask) - begin - line.ghost, 0));
      ends = static_cast<unsigned>(end - begin) - hole;
    }

    [[nodiscard]] __device__ unsigned past_hole(unsigned k) const {
      return k < ghost ? k : k + hole;
    }
  };

  [[nodiscard]] __device__ unsigned in_rows() const { return y_.ends * (x_.ends + x_.hole); }

  extent x_;
  extent y_;
};

/// Copies a seam from the plane's buffer. Each thread has a batch of loads in flight.
template <class T, int Chunk>
__device__ __forceinline__ void copy_seam(const plane_arrays& plane, const tile_seam& seam) {
  using chunk = chunk_of<T, Chunk>;
  constexpr unsigned batch = 4;
  const auto in = [&](int buffer, int2 at) -> chunk& {
    return *reinterpret_cast<chunk*>(plane.buffers[buffer].row<T>(at.y) + at.x);
  };
  const unsigned stride = blockDim.x * Chunk;
#pragma unroll 1
  for (unsigned first = threadIdx.x * Chunk; first < seam.count(); first += batch * stride) {
    int2 places[batch];
    chunk moved[batch];
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) {
      places[k] = seam.cell(min_of(first + k * stride, seam.count() - Chunk));
      moved[k] = in(first_buffer, places[k]);
    }
#pragma unroll
    for (unsigned k = 0; k < batch; ++k) {
      if (first + k * stride < seam.count()) in(user_array, places[k]) = moved[k];
    }
  }
}

/// Ends a run in place, whose patches are `Width` cells wide. All threads of the grid call it.
template <int Width, class Work>
__device__ __forceinline__ void copy_seams(const Work& work) {
  constexpr int plane = Work::stencil::layout.plane_in_place();
  using cell = typename Work::stencil::template cell<plane>;
  constexpr int chunk = min_of(chunk_cells(sizeof(cell)), Width & -Width);
  const tiling& tiles = work.run.tiles;
  const auto count = static_cast<unsigned>(tiles.tiles_x * tiles.tiles_y);
#pragma unroll 1
  for (unsigned tile = blockIdx.x; tile < count; tile += gridDim.x) {
    copy_seam<cell, chunk>(work.planes[plane], tile_seam(tiles, static_cast<int>(tile)));
  }
}

}  // namespace onchip::detail
