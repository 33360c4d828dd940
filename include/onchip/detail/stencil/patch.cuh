// The cells that one thread of a stencil keeps in registers, and their way to and from memory.
//
// Registers cannot be indexed, so every loop over a patch is unrolled and every choice is a mask.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/stencil/patch_layout.cuh>
#include <onchip/detail/stencil/patch_position.cuh>

namespace onchip::detail {

template <class T, int Cells>
struct alignas(word<sizeof(T) * Cells>) chunk_of {
  T cells[Cells];
};

template <class T, int Cells>
inline constexpr bool copies_bitwise<chunk_of<T, Cells>> = copies_bitwise<T>;

template <class T>
struct field_buffer {
  field<T> cells;
  bool in_chunks;  // or else cell by cell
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

  /// For a patch with places outside the field, so that an update never meets made-up bits.
  __device__ __forceinline__ void fill(const field_buffer<T>& from,
                                       const patch_position<Traits>& at) {
    const T value = *as_global(from.cells.row(at.y.first_cell()) + at.x.first_cell());
#pragma unroll
    for (auto& row : cells) {
#pragma unroll
      for (T& cell : row) cell = value;
    }
  }

  /// Where the field ends within the patch, gives the next cells what the boundary says.
  __device__ __forceinline__ void fix_up(const patch_position<Traits>& at, const T& fixed_value) {
    if (at.x.inside() < width) {
      fix_up_along<height>(at.x, fixed_value, [&](int x, int y) -> T& { return cells[y][x]; });
    }
    if (at.y.inside() < height) {
      fix_up_along<width>(at.y, fixed_value, [&](int y, int x) -> T& { return cells[y][x]; });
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

  /// Tiles and their halos start and end between chunks, so a chunk's first cell speaks for it.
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
    // In disguise, the two factors make each address one multiply-add.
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

  /// Finds the end, which lies from `First` to `Last`, by halving.
  template <int Length, int First = 1, int Last = -1, int Lines, class Cell>
  __device__ __forceinline__ static void fix_up_along(const position_along<Lines>& at,
                                                      const T& fixed_value, Cell cell) {
    constexpr int last = Last < 0 ? Lines - 1 : Last;
    constexpr int middle = (First + last) / 2;
    if constexpr (First < last) {
      if (at.inside() <= middle) {
        fix_up_along<Length, First, middle>(at, fixed_value, cell);
      } else {
        fix_up_along<Length, middle + 1, last>(at, fixed_value, cell);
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
