// The cells that one thread of a stencil keeps in registers, and their way to and from memory.
//
// Registers cannot be indexed, so every loop over a patch is unrolled and every choice is a mask.
#pragma once

#include <cstdint>
#include <onchip/detail/tiling.cuh>
#include <onchip/detail/words.cuh>

namespace onchip::detail {

/// What the device code knows of a stencil when it is compiled.
template <class T, class Shape, int Width, int Height>
struct patch_traits {
  using cell = T;
  static constexpr int width = Width;
  static constexpr int height = Height;
  static constexpr int radius = Shape::radius;
  static constexpr bool corners = Shape::corners;
  static constexpr int chunk = chunk_cells(sizeof(T));

  __host__ __device__ static constexpr rim_layout rim() { return {Width, Height, chunk, Shape{}}; }
};

template <class T, int Cells>
struct alignas(word<sizeof(T) * Cells>) chunk_of {
  T cells[Cells];
};

/// A field, and whether its rows can be read in chunks.
template <class T>
struct image {
  field<T> cells;
  bool aligned;

  explicit image(field<T> given) : cells(given) {
    constexpr size_t alignment = alignof(chunk_of<T, chunk_cells(sizeof(T))>);
    aligned = reinterpret_cast<std::uintptr_t>(given.data()) % alignment == 0 &&
              static_cast<size_t>(given.pitch()) * sizeof(T) % alignment == 0;
  }
};

/// Where a patch of `Cells` columns, or rows, lies along one axis.
template <int Cells>
class placement_along {
 public:
  __device__ __forceinline__ placement_along(const axis& line, int tile, int thread)
      : line_(line),
        tile_(tile),
        thread_(thread),
        start_(line.origin(tile) + thread * Cells),
        first_(line.cell_at(start_)) {}

  [[nodiscard]] __device__ const axis& line() const { return line_; }
  [[nodiscard]] __device__ int tile() const { return tile_; }
  [[nodiscard]] __device__ int thread() const { return thread_; }
  [[nodiscard]] __device__ int start() const { return start_; }
  [[nodiscard]] __device__ int first_cell() const { return first_; }

  /// The cells before an edge that is not periodic. A thread with none is idle.
  [[nodiscard]] __device__ int inside() const {
    return line_.wraps() ? Cells : least_of(line_.size - start_, Cells);
  }

  /// Whether the cells are consecutive in the field.
  [[nodiscard]] __device__ bool is_whole() const { return first_ + Cells <= line_.size; }

  /// A bit for each cell from `begin` to `end`.
  [[nodiscard]] __device__ unsigned between(int begin, int end) const {
    const auto below = [this](int at) {
      return (1U << least_of(most_of(at - start_, 0), Cells)) - 1;
    };
    return below(end) & ~below(begin);
  }

  /// The cells that the tile owns, with `margin` more at each end.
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
struct placement {
  placement_along<Traits::width> x;
  placement_along<Traits::height> y;
};

/// The cells of a patch within one rectangle and outside another, each a bit for a column or row.
struct cell_set {
  unsigned columns = ~0U;
  unsigned rows = ~0U;
  unsigned hole_columns = 0;
  unsigned hole_rows = 0;

  [[nodiscard]] __device__ unsigned in_row(int y) const {
    if ((rows >> y & 1) == 0) return 0;
    return (hole_rows >> y & 1) != 0 ? columns & ~hole_columns : columns;
  }

  [[nodiscard]] __device__ bool is_empty() const {
    return columns == 0 || rows == 0 || ((columns & ~hole_columns) | (rows & ~hole_rows)) == 0;
  }
};

template <class Traits>
struct patch {
  using T = typename Traits::cell;
  using chunk = chunk_of<T, Traits::chunk>;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;

  T cells[height][width];

  /// A place outside the field gets a cell of it, so that an update never meets made-up bits.
  __device__ __forceinline__ void load(const image<T>& from, const placement<Traits>& at,
                                       cell_set wanted) {
    visit(
        from, at, wanted,
        [](const chunk& there, T* here) {
          const chunk got = there;
#pragma unroll
          for (int k = 0; k < Traits::chunk; ++k) here[k] = got.cells[k];
        },
        [](const T& there, T& here) { here = there; });
  }

  __device__ __forceinline__ void store(const image<T>& to, const placement<Traits>& at,
                                        cell_set wanted) {
    visit(
        to, at, wanted,
        [](chunk& there, const T* here) {
          chunk put;
#pragma unroll
          for (int k = 0; k < Traits::chunk; ++k) put.cells[k] = here[k];
          there = put;
        },
        [](T& there, const T& here) { there = here; });
  }

  /// Where the field ends within the patch, gives the next cells what the boundary says.
  __device__ __forceinline__ void mend(const placement<Traits>& at, const T& fixed_value) {
    if (at.x.inside() < width) {
 mend_along<width, height>(at.x, fixed_value, [&](int x, int y) -> T& { return cells[y][x]; });
}
    if (at.y.inside() < height) {
mend_along<height, width>(at.y, fixed_value, [&](int y, int x) -> T& { return cells[y][x]; });
}
  }

 private:
  /// Moves whole chunks where it can. Those may hold more cells than were asked for, but tiles start
  /// and end between chunks, so none of another tile.
  template <class MoveChunk, class MoveCell>
  __device__ __forceinline__ void visit(const image<T>& memory, const placement<Traits>& at,
                                        cell_set wanted, MoveChunk move_chunk, MoveCell move_cell) {
    if (wanted.is_empty()) return;
    int y = at.y.first_cell();
    if (memory.aligned && at.x.is_whole() && at.x.first_cell() % Traits::chunk == 0) {
#pragma unroll
      for (int row = 0; row < height; ++row, y = at.y.line().cell_after(y)) {
        auto* const chunks = reinterpret_cast<chunk*>(memory.cells.row(y) + at.x.first_cell());
#pragma unroll
        for (int x = 0; x < width; x += Traits::chunk) {
          if ((wanted.in_row(row) >> x & ((1U << Traits::chunk) - 1)) != 0) {
            move_chunk(chunks[x / Traits::chunk], &cells[row][x]);
          }
        }
      }
      return;
    }
    int columns[width];
    at.x.list_cells(columns);
#pragma unroll
    for (int row = 0; row < height; ++row, y = at.y.line().cell_after(y)) {
      T* const start = memory.cells.row(y);
#pragma unroll
      for (int x = 0; x < width; ++x) {
        if ((wanted.in_row(row) >> x & 1) != 0) move_cell(start[columns[x]], cells[row][x]);
      }
    }
  }

  /// Finds the end, which lies from `First` to `Last`, by halving.
  template <int Along, int Across, int First = 1, int Last = Along - 1, class Cell>
  __device__ __forceinline__ static void mend_along(const placement_along<Along>& at,
                                                    const T& fixed_value, Cell cell) {
    if constexpr (First < Last) {
      constexpr int middle = (First + Last) / 2;
      if (at.inside() <= middle) {
        mend_along<Along, Across, First, middle>(at, fixed_value, cell);
      } else {
        mend_along<Along, Across, middle + 1, Last>(at, fixed_value, cell);
      }
    } else if constexpr (First == Last) {
      const bool fixed = at.line().kind == boundary::fixed;
#pragma unroll
      for (int k = 0; k < Across; ++k) {
        const T beyond = fixed ? T(fixed_value) : T(cell(First - 1, k));
#pragma unroll
        for (int to = First; to < least_of(First + Traits::radius, Along); ++to) cell(to, k) = beyond;
      }
    }
  }
};

}  // namespace onchip::detail
