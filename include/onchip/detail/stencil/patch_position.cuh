// The position of a thread's patch in the field, and bit masks of its owned and ghost cells.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/tiling.cuh>

namespace onchip::detail {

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

 private:
  unsigned outer_;
  unsigned hole_;
};

/// The position along one axis of a patch that is `Cells` long.
template <int Cells>
class position_along {
 public:
  __device__ __forceinline__ position_along(const axis& line, int tile, int thread)
      : line_(line),
        tile_(tile),
        thread_(thread),
        start_(line.origin(tile) + thread * Cells),
        first_(line.cell_at(start_)) {}

  [[nodiscard]] __device__ const axis& line() const { return line_; }
  [[nodiscard]] __device__ int tile() const { return tile_; }
  [[nodiscard]] __device__ int thread() const { return thread_; }

  /// The coordinate of the patch's first cell. `first_cell` wraps or clamps it into the field.
  [[nodiscard]] __device__ int start() const { return start_; }
  [[nodiscard]] __device__ int first_cell() const { return first_; }

  /// How many of the patch's cells lie within the field, which on a periodic axis is all of them.
  /// At 0 or less the thread is idle.
  [[nodiscard]] __device__ int inside() const {
    return line_.wraps() ? Cells : min_of(line_.size - start_, Cells);
  }

  /// The distance from the patch's first cell to the end of the field, whatever the boundary.
  [[nodiscard]] __device__ int before_end() const { return line_.size - first_; }

  /// The mask of the patch's cells whose field coordinates are in [`begin`, `end`).
  [[nodiscard]] __device__ unsigned between(int begin, int end) const {
    const auto below = [this](int at) { return (1U << min_of(max_of(at - start_, 0), Cells)) - 1; };
    return below(end) & ~below(begin);
  }

  /// The mask of the cells in the tile's owned range, widened by `margin` at each end.
  [[nodiscard]] __device__ unsigned owned(int margin = 0) const {
    return between(line_.first_owned(tile_) - margin, line_.end_owned(tile_) + margin);
  }

  __device__ __forceinline__ void list_cells(int (&cells)[Cells]) const {
    cells[0] = first_;
#pragma unroll
    for (int k = 1; k < Cells; ++k) cells[k] = line_.cell_after(cells[k - 1]);
  }

 private:
  const axis& line_;
  int tile_;
  int thread_;
  int start_;
  int first_;
};

template <class Traits>
struct patch_position {
  position_along<Traits::width> x;
  position_along<Traits::height> y;

  /// The position of the calling thread's patch in `tile`.
  __device__ __forceinline__ static patch_position in(const tiling& tiles, int tile) {
    const auto thread = static_cast<int>(threadIdx.x);
    return {{tiles.x, tile % tiles.tiles_x, thread % tiles.x.threads},
            {tiles.y, tile / tiles.tiles_x, thread / tiles.x.threads}};
  }

  /// False for a patch wholly outside the field, which the last tile of an axis can have.
  [[nodiscard]] __device__ bool is_active() const {
    if (Traits::exchanges) return x.start() < x.line().size && y.start() < y.line().size;
    return x.inside() > 0 && y.inside() > 0;
  }

  /// Whether the field ends within the patch.
  [[nodiscard]] __device__ bool straddles() const {
    return x.inside() < Traits::width || y.inside() < Traits::height;
  }

  [[nodiscard]] __device__ cell_set inside() const {
    return {(1U << max_of(x.inside(), 0)) - 1, (1U << max_of(y.inside(), 0)) - 1};
  }

  [[nodiscard]] __device__ cell_set owned() const { return {x.owned(), y.owned()}; }

  /// The cells in this tile's ghost zone, which a tile that stays on chip reloads in each round.
  [[nodiscard]] __device__ cell_set ghost() const {
    return {inside().columns & x.owned(x.line().ghost), inside().rows & y.owned(y.line().ghost),
            x.owned(), y.owned()};
  }

  /// The outer owned cells, to the depth of a ghost zone. Adjacent tiles read them, so a tile that
  /// stays on chip stores them in each round.
  [[nodiscard]] __device__ cell_set border() const {
    return {x.owned(), y.owned(), x.owned(-x.line().ghost), y.owned(-y.line().ghost)};
  }
};

}  // namespace onchip::detail
