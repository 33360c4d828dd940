// The cells that one thread of a stencil keeps in registers, and their way to and from memory.
//
// Registers cannot be indexed, so every loop over a patch is unrolled and every choice is a mask.
#pragma once

#include <cstddef>
#include <onchip/detail/inlined.hpp>
#include <onchip/detail/patch_layout.cuh>
#include <onchip/detail/patch_site.cuh>
#include <onchip/detail/words.cuh>

namespace onchip::detail {

template <class T, int Cells>
struct alignas(word<sizeof(T) * Cells>) chunk_of {
  T cells[Cells];
};

template <class T>
struct image {
  field<T> cells;
  bool in_chunks;  // or else cell by cell
};

template <class Traits>
struct patch {
  using T = typename Traits::cell;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;

  T cells[height][width];

  __device__ __forceinline__ void load(const image<T>& from, const placement<Traits>& at,
                                       cell_set wanted) {
    visit(from, at, wanted, [](const auto& there, T* here) {
      const auto got = there;
#pragma unroll
      for (const T& cell : got.cells) *here++ = cell;
    });
  }

  __device__ __forceinline__ void store(const image<T>& to, const placement<Traits>& at,
                                        cell_set wanted) {
    visit(to, at, wanted, [](auto& there, const T* here) {
      std::remove_reference_t<decltype(there)> put;
#pragma unroll
      for (T& cell : put.cells) cell = *here++;
      there = put;
    });
  }

  /// Where the field ends within the patch, gives the cells past it what the boundary says.
  __device__ __forceinline__ void mend(const placement<Traits>& at, const T& fixed_value) {
    const auto by_column = [&](int x, int y) -> T& { return cells[y][x]; };
    const auto by_row = [&](int y, int x) -> T& { return cells[y][x]; };
    constexpr int last_chunk = width - chunk + 1;  // where the last of several tiles has the end
    mend_lines<1, last_chunk, height>(at.x, fixed_value, by_column);
    mend_lines<last_chunk, width, height>(at.x, fixed_value, by_column);
    mend_lines<1, height, width>(at.y, fixed_value, by_row);
  }

 private:
  static constexpr int chunk = chunk_cells(sizeof(T));

  template <class Move>
  __device__ __forceinline__ void visit(const image<T>& memory, const placement<Traits>& at,
                                        cell_set wanted, Move move) {
    if (wanted.is_empty()) return;
    if (memory.in_chunks) {
      visit_chunks(memory.cells, at, wanted, move);
    } else {
      visit_cells(memory.cells, at, wanted, move);
    }
  }

  /// Tiles and their halos start and end between chunks, so a chunk's first cell speaks for it.
  template <class Move>
  __device__ __forceinline__ void visit_chunks(const field<T>& memory, const placement<Traits>& at,
                                               cell_set wanted, Move move) {
    T* const first = as_global(memory.row(at.y.first_cell()) + at.x.first_cell());
    const std::ptrdiff_t back_to_top = memory.data() - memory.row(memory.height() - 1);
    T* starts[width / chunk];
#pragma unroll
    for (int x = 0; x < width; x += chunk) {
      starts[x / chunk] = first + (x < at.x.before_end() ? x : x - memory.width());
    }
#pragma unroll
    for (int y = 0; y < height; ++y) {
#pragma unroll
      for (int x = 0; x < width; x += chunk) {
        T*& there = starts[x / chunk];
        if ((wanted.in_column(x) >> y & 1) != 0) {
          move(*reinterpret_cast<chunk_of<T, chunk>*>(there), &cells[y][x]);
        }
        there += y + 1 == at.y.before_end() ? back_to_top : memory.pitch();
      }
    }
  }

  template <class Move>
  __device__ __forceinline__ void visit_cells(const field<T>& memory, const placement<Traits>& at,
                                              cell_set wanted, Move move) {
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

  /// Columns or rows, from `First` to before `End`.
  template <int First, int End, int Length, int Cells, class Cell>
  __device__ __forceinline__ static void mend_lines(const placement_along<Cells>& at,
                                                    const T& fixed_value, Cell cell) {
    if (at.inside() >= End) return;
    const auto fill = [&](auto beyond) ONCHIP_INLINED {
#pragma unroll
      for (int line = First; line < End; ++line) {
#pragma unroll
        for (int k = 0; k < Length; ++k) {
          if (line >= at.inside()) cell(line, k) = beyond(cell(line - 1, k));
        }
      }
    };
    if (at.line().kind == boundary::fixed) {
      fill([&](const T& /*before*/) { return fixed_value; });
    } else {
      fill([](const T& before) { return before; });
    }
  }
};

}  // namespace onchip::detail
