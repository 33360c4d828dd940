// The position of a thread's patch in the field, and bit masks of its owned and ghost cells.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/tiling.cuh>

namespace onchip::detail {

/// Rounds the end of the hole in a tile's `border` down to whole chunks of up to four cells.
inline constexpr int hole_mask = ~3;

/// The cells of a patch inside one rectangle and outside another, the hole. Each rectangle is a bit
/// mask of columns and a bit mask of rows.
struct cell_set {
  unsigned columns;
  unsigned rows;
  unsigned hole_columns = 0;
  unsigned hole_rows = 0;

  /// The row mask of column `x`. Without `opaque`, an optimisation barrier, the compiler would
  /// recompute it for each cell.
  [[nodiscard]] __device__ unsigned in_column(int x) const {
    const unsigned all = (columns >> x & 1) != 0 ? rows : 0;
    return opaque((hole_columns >> x & 1) != 0 ? all & ~hole_rows : all, 0);
  }

  [[nodiscard]] __device__ unsigned in_row(int y) const {
    return cell_set{rows, columns, hole_rows, hole_columns}.in_column(y);
  }

  /// Whether a cell lies in the outer rectangle.
  [[nodiscard]] __device__ bool spans(int x, int y) const {
    return (columns >> x & rows >> y & 1) != 0;
  }

  [[nodiscard]] __device__ bool is_empty() const {
    return columns == 0 || rows == 0 || ((columns & ~hole_columns) | (rows & ~hole_rows)) == 0;
  }
};

/// A `cell_set` packed into two opaque registers. The compiler would otherwise recompute the masks
/// in each round, which costs an H100 3%.
class packed_cell_set {
 public:
  __device__ explicit packed_cell_set(cell_set cells)
      : outer_(opaque(cells.columns << 16 | cells.rows, 0)),
        hole_(opaque(cells.hole_columns << 16 | cells.hole_rows, 0)) {}

  /// `whole` includes the cells of the hole, and `ring` excludes them.
  [[nodiscard]] __device__ cell_set whole() const { return {outer_ >> 16, outer_ & 0xffff}; }
  [[nodiscard]] __device__ cell_set ring() const {
    return {outer_ >> 16, outer_ & 0xffff, hole_ >> 16, hole_ & 0xffff};
  }
  [[nodiscard]] __device__ cell_set hole() const { return {hole_ >> 16, hole_ & 0xffff}; }

 private:
  unsigned outer_;
  unsigned hole_;
};

/// The position along one axis of a patch that is `Cells` long, which is at most the axis's size.
template <int Cells>
class position_along {
 public:
  __device__ __forceinline__ position_along(const axis& line, int tile, int thread)
      : line_(line),
        tile_(tile),
        thread_(thread),
        start_(line.origin(tile) + thread * Cells),
        first_(line.wrapped(start_)) {}

  [[nodiscard]] __device__ const axis& line() const { return line_; }
  [[nodiscard]] __device__ int thread() const { return thread_; }
  [[nodiscard]] __device__ int first_owned() const { return line_.first_owned(tile_); }
  [[nodiscard]] __device__ int end_owned() const { return line_.end_owned(tile_); }

  /// The coordinate of the patch's cell `k`, wrapped into the field.
  [[nodiscard]] __device__ int cell(int k) const {
    return k == 0 || first_ + k < line_.size ? first_ + k : first_ + k - line_.size;
  }

  __device__ __forceinline__ void list_cells(int (&cells)[Cells]) const {
#pragma unroll
    for (int k = 0; k < Cells; ++k) {
      cells[k] = static_cast<int>(opaque(static_cast<unsigned>(cell(k)), 0));
    }
  }

  /// Whether the patch lies at the field's low (`step` is -1) or high (1) boundary.
  [[nodiscard]] __device__ bool is_at_boundary(int step) const {
    return !line_.wraps && start_ == (step < 0 ? 0 : line_.size - Cells);
  }

  /// Whether cell `k` of the patch, which may be past either of its ends, is beyond a boundary.
  [[nodiscard]] __device__ bool is_outside(int k) const {
    return !line_.wraps && (start_ + k < 0 || start_ + k >= line_.size);
  }

  /// Whether the patch's last cell is past the end of a staggered plane of that size.
  [[nodiscard]] __device__ bool exceeds(int plane_size) const {
    return !line_.wraps && start_ + Cells > plane_size;
  }

  /// The mask of the patch's cells whose coordinates, before wrapping, are in [`begin`, `end`).
  [[nodiscard]] __device__ unsigned between(int begin, int end) const {
    const auto below = [this](int at) { return (1U << min_of(max_of(at - start_, 0), Cells)) - 1; };
    return below(end) & ~below(begin);
  }

  /// The mask of the cells in the tile's owned range, widened by `margin` at each end.
  [[nodiscard]] __device__ unsigned owned(int margin = 0) const {
    return between(first_owned() - margin, end_owned() + margin);
  }

 private:
  const axis& line_;
  int tile_;
  int thread_;
  int start_;
  int first_;
};

template <int Width, int Height>
struct patch_position {
  static constexpr int width = Width;
  static constexpr int height = Height;

  position_along<Width> x;
  position_along<Height> y;

  /// The position of the calling thread's patch in `tile`.
  __device__ __forceinline__ static patch_position in(const tiling& tiles, unsigned tile) {
    const auto columns = static_cast<unsigned>(tiles.tiles_x);
    const auto threads = static_cast<unsigned>(tiles.x.threads);
    return {{tiles.x, static_cast<int>(tile % columns), static_cast<int>(threadIdx.x % threads)},
            {tiles.y, static_cast<int>(tile / columns), static_cast<int>(threadIdx.x / threads)}};
  }

  [[nodiscard]] __device__ static cell_set all() { return {(1U << Width) - 1, (1U << Height) - 1}; }

  /// The cells in this tile's ghost zone, which a tile that stays on chip reloads in each round.
  [[nodiscard]] __device__ cell_set ghost() const {
    return {x.owned(x.line().ghost), y.owned(y.line().ghost), x.owned(), y.owned()};
  }

  /// The outer owned cells, to the depth of a ghost zone. Adjacent tiles read them, so a tile that
  /// stays on chip stores them in each round. The hole is whole chunks, even if the width is not.
  [[nodiscard]] __device__ cell_set border() const {
    const int depth = x.line().ghost;
    return {x.owned(), y.owned(),
            x.between(x.first_owned() + depth, (x.end_owned() - depth) & hole_mask),
            y.owned(-y.line().ghost)};
  }
};

}  // namespace onchip::detail
