// The inputs of an update. A window is a register array of a patch of one plane and of the cells
// around it. The compiler drops the loads of cells that no update reads.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/description.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip::detail {

/// The patch lies in slice 0, and the window extends to slice `Back`.
template <class T, class Shape, int Width, int Height, int Back = Shape::back>
struct window {
  using cell = T;
  using shape = Shape;
  static constexpr int back = Back;
  static constexpr int pitch = Shape::left + Width + Shape::right;
  static constexpr int rows = Shape::up + Height + Shape::down;

  /// A star around one cell keeps its arm along z on the unused diagonal of slice 0, so that a wide
  /// star takes no cube of local memory where the optimiser leaves the window there.
  static constexpr bool is_folded = Width * Height == 1 && !Shape::corners &&
                                    Shape::front <= min_of(Shape::left, Shape::up) &&
                                    Back <= min_of(Shape::right, Shape::down);
  static constexpr int slice_pitch = is_folded ? pitch + 1 : rows * pitch;
  static constexpr int slices = is_folded ? 1 : Shape::front + 1 + Back;
  static constexpr int origin =
      (is_folded ? 0 : Shape::front * slice_pitch) + Shape::up * pitch + Shape::left;

  T cells[size_t{slices} * rows * pitch];

  /// The index of a cell in `cells`, for which nvcc has no code to inline, as it has for `at`.
  template <int X, int Y, int Z>
  static constexpr int place = origin + Z * slice_pitch + Y * pitch + X;

  /// False in the corners of a star's window.
  __device__ static constexpr bool holds(int x, int y, int z = 0) {
    const bool in_columns = 0 <= x && x < Width;
    const bool in_rows = 0 <= y && y < Height;
    return Shape::corners || (z == 0 ? in_columns || in_rows : in_columns && in_rows);
  }

  __device__ __forceinline__ T& at(int x, int y, int z = 0) {
    return cells[origin + z * slice_pitch + y * pitch + x];
  }
};

template <class Stencil, class Reads, int Width, int Height, int... Planes>
__device__ tuple<window<typename Stencil::template cell<Planes>,
                        typename Reads::template of<Planes>, Width, Height>...>
    windows_for(cuda::std::integer_sequence<int, Planes...>);

/// A window for each plane, with the margins that `Reads` gives it.
template <class Stencil, class Reads, int Width, int Height>
using windows = decltype(windows_for<Stencil, Reads, Width, Height>(indices<Stencil::planes>{}));

/// The cells that one thread holds of each plane, with no margins.
template <class Stencil, int Width, int Height>
using patch = windows<Stencil, reads_all<star_t<0>>, Width, Height>;

/// One cell of a thread's windows, in one step.
template <class Windows>
struct site {
  Windows& planes;
  int column;  // within the patch
  int row;
  int3 position;  // within the field
  int3 size;      // of the field
  unsigned step;
  bool& out_of_shape;
  bool is_opaque = true;  // false lets the compiler trace a neighbourhood's cells

  template <int Plane>
  __device__ __forceinline__ auto around() const {
    auto& cells = planes.template at<Plane>();
    using type = cuda::std::remove_reference_t<decltype(cells)>;
    return neighbourhood<typename type::cell>(type::shape::as_reach(), &cells.at(column, row),
                                              type::pitch, type::slice_pitch, position, size, step,
                                              out_of_shape, is_opaque);
  }

  template <int Plane>
  __device__ __forceinline__ auto value() const {
    return detail::opaque_cell(planes.template at<Plane>().at(column, row), 0);
  }
};

/// The position and the step are opaque, with a key for each cell and step. Otherwise the compiler
/// would compute a product of them once for many cells, and contract it in only some back ends.
template <class Windows>
__device__ __forceinline__ site<Windows> site_in(Windows& planes, int column, int row, int3 at,
                                                 int3 size, unsigned step, bool& out_of_shape) {
  const auto hidden = [&](auto number) {
    const unsigned bits = opaque(static_cast<unsigned>(number), 64 * row + column);
    return static_cast<decltype(number)>(opaque(opaque(bits, static_cast<int>(step)), at.z));
  };
  return {planes,      column,
          row,         {hidden(at.x), hidden(at.y), hidden(at.z)},
          size,        opaque(hidden(step), at.x),
          out_of_shape};
}

/// Makes the results in those planes final. The assembler sees through `opaque_cell`, and would
/// contract a product that ends one update with a sum in the next. It cannot know that `zero` is 0.
template <plane_mask Planes, class Stencil, class Patch>
__device__ __forceinline__ void prevent_contraction(Patch& results, unsigned zero) {
  for_each_index<Stencil::field_planes>([&](auto plane) ONCHIP_INLINED {
    using cell = typename Stencil::template cell<plane>;
    if constexpr (has_plane(Planes, decltype(plane)::value) && !cuda::std::is_integral_v<cell>) {
#pragma unroll
      for (cell& one : results.template at<plane>().cells) {
        unsigned words[(sizeof(cell) + 3) / 4] = {};
        memcpy(words, static_cast<const void*>(&one), sizeof(cell));
        one = assemble<cell>([&](unsigned k) { return words[k] ^ zero; });
      }
    }
  });
}

[[nodiscard]] __device__ __forceinline__ bool is_rare(bool condition) {
  return __builtin_expect(static_cast<long>(condition), 0) != 0;
}

/// `condition ? a : b`, word by word. For a struct the compiler would select between addresses,
/// which moves both operands from registers to local memory.
template <class T>
__device__ __forceinline__ T select(bool condition, const T& a, const T& b) {
  if constexpr (cuda::std::is_scalar_v<T>) {
    const T first = a;
    const T second = b;
    return condition ? first : second;
  } else {
    unsigned first[(sizeof(T) + 3) / 4] = {};
    unsigned second[(sizeof(T) + 3) / 4] = {};
    memcpy(first, static_cast<const void*>(&a), sizeof(T));
    memcpy(second, static_cast<const void*>(&b), sizeof(T));
    return assemble<T>([&](unsigned k) { return detail::select(condition, first[k], second[k]); });
  }
}

}  // namespace onchip::detail
