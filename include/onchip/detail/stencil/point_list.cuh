// A sorted list of points in device memory, and the search for those within a thread's patch.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/patch_position.cuh>

namespace onchip::detail {

struct alignas(16) listed_point {
  int x;
  int y;
  int index;  // its position in the user's list
};

/// Positions in a list, from `first` up to `end`.
struct point_range {
  int first = 0;
  int end = 0;

  [[nodiscard]] __device__ bool is_empty() const { return first == end; }
};

/// The points are sorted by row, then by column, then by index. Rows are grouped in bands of
/// 2^`band_shift`, and `band_starts` has the position of each band's first point, and then `count`.
struct point_list {
  const listed_point* points;
  const int* band_starts;
  int count;
  int bands;
  int band_shift;

  /// The shortest range that holds all points in those cells of the patch.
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
    walk(rows, at, [&](int position, int column, int row, int /*index*/) {
      if (cells.spans(column, row))
        found = {found.is_empty() ? position : found.first, position + 1};
    });
    return found;
  }

  /// Calls `action(position, column, row, index)` for each point of the range that lies in the
  /// patch. From any other it skips to the next place where one could be.
  template <class Position, class Action>
  __device__ __forceinline__ void walk(point_range range, const Position& at, Action action) const {
    const int left = at.x.cell(0);
    const int top = at.y.cell(0);
#pragma unroll 1
    for (int k = range.first; k < range.end;) {
      const listed_point point = as_global(points)[k++];
      const int column = point.x - left + (point.x < left ? at.x.line().size : 0);
      const int row = point.y - top + (point.y < top ? at.y.line().size : 0);
      if (column < Position::width && row < Position::height) {
        action(k - 1, column, row, point.index);
      } else if (row < Position::height && point.x < left) {
        k = lower_bound(k, range.end, left, point.y);
      } else {
        k = lower_bound(k, range.end, 0,
                        row < Position::height ? point.y + 1 : max_of(top, point.y + 1));
      }
    }
  }

 private:
  /// The first position from `first` to `end` whose point does not come before (`x`, `y`).
  [[nodiscard]] __device__ __forceinline__ int lower_bound(int first, int end, int x, int y) const {
#pragma unroll 1
    while (first < end) {
      const int middle = first + (end - first) / 2;
      const listed_point point = as_global(points)[middle];
      if (point.y < y || (point.y == y && point.x < x)) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    return first;
  }
};

}  // namespace onchip::detail
