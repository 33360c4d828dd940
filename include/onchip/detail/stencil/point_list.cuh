// A sorted list of points in device memory, and the search for those within a thread's patch.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/patch_position.cuh>

namespace onchip::detail {

struct alignas(16) listed_point {
  int x;
  int y;
  int z;
  int index;  // its position in the user's list
};

/// The slice that a search returns if it finds none.
inline constexpr int no_slice = 0x7fffffff;

/// Positions in a list, from `first` up to `end`.
struct point_range {
  int first = 0;
  int end = 0;

  [[nodiscard]] __device__ bool is_empty() const { return first == end; }
};

/// The points are sorted by row, column, slice and index. Rows are grouped in bands of
/// 2^`band_shift`, and `band_starts` has the position of each band's first point, and then `count`.
struct point_list {
  const listed_point* points;
  const int* band_starts;
  int count;
  int bands;
  int band_shift;

  /// The shortest range that holds all points in those cells of the patch, in any slice.
  template <class Position>
  [[nodiscard]] __device__ __forceinline__ point_range range_in(const Position& at,
                                                                cell_set cells) const {
    if (cells.is_empty()) return {};
    const int top = at.y.cell(0);
    const int bottom = at.y.cell(Position::height - 1);
    const int* const starts = as_global(band_starts);
    point_range rows{0, count};  // for a patch that wraps around
    if (top <= bottom) {
      rows = {starts[min_of(top >> band_shift, bands)],
              starts[min_of((bottom >> band_shift) + 1, bands)]};
    }
    point_range found;
    walk<false>(rows, at, 0, [&](int position, int column, int row, int /*index*/) {
      if (cells.spans(column, row))
        found = {found.is_empty() ? position : found.first, position + 1};
    });
    return found;
  }

  /// Calls `action(position, column, row, index)` for each point of the range that lies in the
  /// patch. From any other it skips to the next place where one could be. With `InSlice`, it visits
  /// only slice `z`, and returns the next slice in which the patch has a point.
  template <bool InSlice, class Position, class Action>
  __device__ __forceinline__ int walk(point_range range, const Position& at, int z,
                                      Action action) const {
    const int left = at.x.cell(0);
    const int top = at.y.cell(0);
    int next_slice = no_slice;
#pragma unroll 1
    for (int k = range.first; k < range.end;) {
      const listed_point point = as_global(points)[k++];
      const int column = distance(left, point.x, at.x.line().size);
      const int row = distance(top, point.y, at.y.line().size);
      int3 next{0, row < Position::height ? point.y + 1 : max_of(top, point.y + 1), 0};
      if (column < Position::width && row < Position::height) {
        if (!InSlice || point.z == z) {
          action(k - 1, column, row, point.index);
          continue;
        }
        next_slice = min_of(next_slice, point.z > z ? point.z : no_slice);
        next = {point.x, point.y, point.z < z ? z : no_slice};
        if (k == range.end || !comes_before(k, next)) continue;
      } else if (row < Position::height && point.x < left) {
        next = {left, point.y, 0};
      }
      k = lower_bound(k, range.end, next);  // in one place, since each loop is slow to compile
    }
    return next_slice;
  }

 private:
  /// Forwards along an axis, which may wrap around.
  [[nodiscard]] __device__ __forceinline__ static int distance(int from, int to, int size) {
    return to - from + (to < from ? size : 0);
  }

  [[nodiscard]] __device__ __forceinline__ bool comes_before(int position, int3 cell) const {
    const listed_point point = as_global(points)[position];
    const bool is_in_front = point.x == cell.x && cell.z != 0 && point.z < cell.z;
    return point.y < cell.y || (point.y == cell.y && (point.x < cell.x || is_in_front));
  }

  /// The first position from `first` to `end` whose point does not come before `cell`.
  [[nodiscard]] __device__ __forceinline__ int lower_bound(int first, int end, int3 cell) const {
#pragma unroll 1
    while (first < end) {
      const int middle = first + (end - first) / 2;
      if (comes_before(middle, cell)) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    return first;
  }
};

}  // namespace onchip::detail
