// How a field is cut up: into a tile for each block, and a patch for each of its threads.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/field.cuh>

namespace onchip::detail {

/// The cells of a row that move as one: 16 bytes, but at most four cells.
__host__ __device__ constexpr int chunk_cells(unsigned cell_bytes) {
  return cell_bytes <= 4 ? 4 : cell_bytes <= 8 ? 2 : 1;
}

/// The tiles along the rows or along the columns. A tile owns its cells but for a halo at each end,
/// which it shares with its neighbour. At an edge that is not periodic it needs no halo.
struct axis {
  int size;
  boundary kind;
  int threads;
  int span;  ///< the cells of a tile
  int ghost;
  int last_origin;  ///< the last tile may start early, so that the field ends where a patch does

  [[nodiscard]] __host__ __device__ bool wraps() const { return kind == boundary::periodic; }
  [[nodiscard]] __host__ __device__ int stride() const { return span - 2 * ghost; }

  /// 0 if the halos leave a tile nothing.
  [[nodiscard]] __host__ __device__ int tiles() const {
    if (!wraps() && size <= span) return 1;
    return stride() > 0 ? ceil_div(wraps() ? size : size - 2 * ghost, stride()) : 0;
  }

  /// Where a tile starts, before wrapping.
  [[nodiscard]] __host__ __device__ int origin(int tile) const {
    return wraps() ? tile * stride() - ghost : min_of(tile * stride(), last_origin);
  }

  [[nodiscard]] __host__ __device__ int first_owned(int tile) const {
    return tile * stride() + (wraps() || tile == 0 ? 0 : ghost);
  }

  [[nodiscard]] __host__ __device__ int end_owned(int tile) const {
    const int end = origin(tile) + span;
    return wraps() || end < size ? min_of(end - ghost, size) : size;
  }

  /// The cell of the field that stands for a place, which may lie outside it.
  [[nodiscard]] __host__ __device__ int cell_at(int place) const {
    if (0 <= place && place < size) return place;
    if (!wraps()) return place < 0 ? 0 : size - 1;
    return place < 0 ? size - 1 - (-place - 1) % size : place % size;
  }

  [[nodiscard]] __host__ __device__ int cell_after(int cell) const {
    return cell + 1 < size ? cell + 1 : wraps() ? 0 : cell;
  }
};

struct tiling {
  axis x;
  axis y;
  int tiles_x;
  int tiles_y;
};

}  // namespace onchip::detail
