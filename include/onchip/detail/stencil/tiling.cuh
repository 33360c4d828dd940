// The division of a field into overlapping tiles.
#pragma once

#include <onchip/detail/core/math.cuh>

namespace onchip::detail {

/// The tiling along one axis. A tile owns its cells except for a ghost zone at each end, which the
/// adjacent tile owns. On an axis that is not periodic, the first tile starts with the field and
/// the last is moved back to end with it. A boundary therefore never crosses a tile, and a tile
/// cannot be longer than such an axis.
struct axis {
  int size;
  bool wraps;
  int threads;
  int span;                       ///< the length of a tile in cells, including its ghost zones
  int ghost;                      ///< the depth of a ghost zone in cells
  int shift = wraps ? ghost : 0;  ///< how far before a multiple of the stride a tile starts

  [[nodiscard]] __host__ __device__ int stride() const { return span - 2 * ghost; }

  /// The number of tiles, or 0 if the ghost zones leave a tile no cells of its own.
  [[nodiscard]] __host__ __device__ int tiles() const {
    if (!wraps && size == span) return 1;
    const long long covered = wraps ? size : size - 2 * ghost;
    return stride() > 0 ? static_cast<int>(ceil_div<long long>(covered, stride())) : 0;
  }

  /// If it takes no more tiles, makes each own the cells from a multiple of the stride on. Fewer
  /// cache lines are then shared between tiles.
  __host__ __device__ void align_owned() {
    if (1LL * tiles() * stride() + ghost >= size) shift = ghost;
  }

  /// The coordinate of a tile's first cell, before periodic wrapping.
  [[nodiscard]] __host__ __device__ int origin(int tile) const {
    const int start = tile * stride() - shift;
    return wraps ? start : max_of(min_of(start, size - span), 0);
  }

  [[nodiscard]] __host__ __device__ int first_owned(int tile) const {
    return tile == 0 ? 0 : tile * stride() - shift + ghost;
  }

  [[nodiscard]] __host__ __device__ int end_owned(int tile) const {
    const int end = tile * stride() - shift + span;
    return wraps || end < size ? min_of(end - ghost, size) : size;
  }

  /// Wraps any coordinate into the field.
  [[nodiscard]] __host__ __device__ int wrapped(int place) const {
    if (0 <= place && place < size) return place;
    return place < 0 ? size - 1 - (-place - 1) % size : place % size;
  }
};

struct tiling {
  axis x;
  axis y;
  axis z;  ///< `span` is the slices that a tile owns, and `ghost` is 0: a tile marches past both
           ///< ends
  int tiles_x;
  int tiles_y;
  int tiles_z;
};

}  // namespace onchip::detail
