// A patch, the cells that one thread keeps in registers, with its global loads and stores.
// Registers cannot be indexed dynamically, so every loop is unrolled and bit masks select cells.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/stencil/patch_layout.cuh>
#include <onchip/detail/stencil/patch_position.cuh>

namespace onchip::detail {

/// Adjacent cells of a row, aligned for vectorised loads and stores.
template <class T, int Cells>
struct alignas(word<sizeof(T) * Cells>) chunk_of {
  T cells[Cells];
};

template <class T, int Cells>
inline constexpr bool copies_bitwise<chunk_of<T, Cells>> = copies_bitwise<T>;

template <class T>
struct field_buffer {
  field<T> cells;
  bool in_chunks;  // whether accesses are vectorised, or go cell by cell
};

template <class Traits>
struct patch {
  using T = typename Traits::cell;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;

  T cells[height][width];

  __device__ __forceinline__ void load(const field_buffer<T>& from,
                                       const patch_position<Traits>& at, cell_set wanted) {
    visit(from, at, wanted, [](const auto& there, T* here) {
      const auto got = there;  // NOLINT(performance-unnecessary-copy-initialization): one load
#pragma unroll
      for (const T& cell : got.cells) *here++ = cell;
    });
  }

  __device__ __forceinline__ void store(const field_buffer<T>& to, const patch_position<Traits>& at,
                                        cell_set wanted) {
    visit(to, at, wanted, [](auto& there, const T* here) {
      cuda::std::remove_reference_t<decltype(there)> put;
#pragma unroll
      for (T& cell : put.cells) cell = *here++;
      there = put;
    });
  }

  /// Sets every cell to one value from the field. A patch that extends past the field is filled
  /// before it is loaded, so that the update never receives a value that the field could not hold.
  __device__ __forceinline__ void fill(const field_buffer<T>& from,
                                       const patch_position<Traits>& at) {
    const T value = *as_global(from.cells.row(at.y.first_cell()) + at.x.first_cell());
#pragma unroll
    for (auto& row : cells) {
#pragma unroll
      for (T& cell : row) cell = value;
    }
  }

  /// If the field ends within the patch, applies the boundary condition to the cells past the end.
  __device__ __forceinline__ void apply_boundary(const patch_position<Traits>& at,
                                                 const T& fixed_value) {
    if (at.x.inside() < width) {
      apply_boundary_along<height>(at.x, fixed_value,
                                   [&](int x, int y) -> T& { return cells[y][x]; });
    }
    if (at.y.inside() < height) {
      apply_boundary_along<width>(at.y, fixed_value,
                                  [&](int y, int x) -> T& { return cells[y][x]; });
    }
  }

 private:
  static constexpr int chunk = chunk_cells(sizeof(T));

  template <class Move>
  __device__ __forceinline__ void visit(const field_buffer<T>& memory,
                                        const patch_position<Traits>& at, cell_set wanted,
                                        Move move) {
    if (wanted.is_empty()) return;
    if (memory.in_chunks) {
      visit_chunks(memory.cells, at, wanted, move);
    } else {
      visit_cells(memory.cells, at, wanted, move);
    }
  }

  /// Tiles and ghost zones are aligned to chunks, so a chunk's first cell decides if it is wanted.
  template <class Move>
  __device__ __forceinline__ void visit_chunks(const field<T>& memory,
                                               const patch_position<Traits>& at, cell_set wanted,
                                               Move move) {
    char* columns[width / chunk];
#pragma unroll
    for (int x = 0; x < width; x += chunk) {
      const int column = at.x.first_cell() + (x < at.x.before_end() ? x : x - memory.width());
      columns[x / chunk] = reinterpret_cast<char*>(memory.data() + column);
    }
    // Hide both factors from the optimiser, which then emits one multiply-add for each address.
    const unsigned pitch_bytes =
        opaque(static_cast<unsigned>(memory.pitch()) * unsigned{sizeof(T)}, 0);
    const auto first = static_cast<unsigned>(at.y.first_cell());
    const unsigned wrapped = first - static_cast<unsigned>(memory.height());
#pragma unroll
    for (int y = 0; y < height; ++y) {
      const unsigned row = (y < at.y.before_end() ? first : wrapped) + static_cast<unsigned>(y);
#pragma unroll
      for (int x = 0; x < width; x += chunk) {
        if ((wanted.in_column(x) >> y & 1) == 0) continue;
        char* const there = as_global(columns[x / chunk] + size_t{opaque(row, x)} * pitch_bytes);
        move(*reinterpret_cast<chunk_of<T, chunk>*>(there), &cells[y][x]);
      }
    }
  }

  template <class Move>
  __device__ __forceinline__ void visit_cells(const field<T>& memory,
                                              const patch_position<Traits>& at, cell_set wanted,
                                              Move move) {
    struct single {  // aligned no more than a cell is
      T cells[1];
    };
    int columns[width];
    at.x.list_cells(columns);
    int row = at.y.first_cell();
#pragma unroll
    for (int y = 0; y < height; ++y, row = at.y.line().cell_after(row)) {
      auto* const start = reinterpret_cast<single*>(as_global(memory.row(row)));
#pragma unroll
      for (int x = 0; x < width; ++x) {
        if ((wanted.in_column(x) >> y & 1) != 0) move(start[columns[x]], &cells[y][x]);
      }
    }
  }

  /// Bisects from `First` to `Last` for the field's end, so that register indices are constants.
  /// It then sets up to `radius` lines (rows or columns) past the end, each of `Length` cells.
  template <int Length, int First = 1, int Last = -1, int Lines, class Cell>
  __device__ __forceinline__ static void apply_boundary_along(const position_along<Lines>& at,
                                                              const T& fixed_value, Cell cell) {
    constexpr int last = Last < 0 ? Lines - 1 : Last;
    constexpr int middle = (First + last) / 2;
    if constexpr (First < last) {
      if (at.inside() <= middle) {
        apply_boundary_along<Length, First, middle>(at, fixed_value, cell);
      } else {
        apply_boundary_along<Length, middle + 1, last>(at, fixed_value, cell);
      }
    } else if constexpr (First == last) {
      constexpr int end = min_of(First + Traits::radius, Lines);
      const bool fixed = at.line().kind == boundary::fixed;
#pragma unroll
      for (int k = 0; k < Length; ++k) {
        const T beyond = fixed ? T(fixed_value) : T(cell(First - 1, k));
#pragma unroll
        for (int line = First; line < end; ++line) cell(line, k) = beyond;
      }
    }
  }
};

}  // namespace onchip::detail
