// The division of a field into overlapping tiles.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/field.cuh>

namespace onchip::detail {

/// The cells in a chunk, the unit of vectorised global access: 4 or 2 if that many fit in 16 bytes,
/// and otherwise 1.
__host__ __device__ constexpr int chunk_cells(unsigned cell_bytes) {
  return cell_bytes <= 4 ? 4 : cell_bytes <= 8 ? 2 : 1;
}

/// The tiling along one axis. A tile owns its cells except for a ghost zone at each end, which the
/// adjacent tile owns. No ghost zone is needed at a field edge that is not periodic.
struct axis {
  int size;
  boundary kind;
  int threads;
  int span;   ///< the length of a tile in cells, including its ghost zones
  int ghost;  ///< the depth of a ghost zone in cells

  /// The largest origin on a non-periodic axis. It moves the last of the overlapping tiles back, so
  /// that the tile ends with the field, or less than a chunk past it.
  int last_origin;

  [[nodiscard]] __host__ __device__ bool wraps() const { return kind == boundary::periodic; }
  [[nodiscard]] __host__ __device__ int stride() const { return span - 2 * ghost; }

  /// The number of tiles, or 0 if the ghost zones leave a tile no cells of its own.
  [[nodiscard]] __host__ __device__ int tiles() const {
    if (!wraps() && size <= span) return 1;
    return stride() > 0 ? ceil_div(wraps() ? size : size - 2 * ghost, stride()) : 0;
  }

  /// The coordinate of a tile's first cell, before periodic wrapping.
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

  /// Maps any coordinate to one within the field, by wrapping or clamping.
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
