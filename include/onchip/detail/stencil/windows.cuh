// The inputs of an update. A window is a register array of a patch of one plane and of the cells
// around it. The compiler drops the loads of cells that no update reads.
#pragma once

#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/description.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip::detail {

template <class T, class Shape, int Width, int Height>
struct window {
  using cell = T;
  using shape = Shape;
  static constexpr int pitch = Shape::left + Width + Shape::right;
  static constexpr int rows = Shape::up + Height + Shape::down;

  T cells[size_t{rows} * pitch];

  /// False in the corners of a star's window.
  __device__ static constexpr bool holds(int x, int y) {
    return Shape::corners || (0 <= x && x < Width) || (0 <= y && y < Height);
  }

  __device__ __forceinline__ T& at(int x, int y) {
    return cells[(y + Shape::up) * pitch + (x + Shape::left)];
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
  int x;  // within the field
  int y;
  unsigned step;
  bool& out_of_shape;

  template <int Plane>
  __device__ __forceinline__ auto around() const {
    auto& cells = planes.template at<Plane>();
    using type = cuda::std::remove_reference_t<decltype(cells)>;
    return neighbourhood<typename type::cell>(type::shape::as_reach(), &cells.at(column, row),
                                              type::pitch, x, y, step, out_of_shape);
  }

  template <int Plane>
  __device__ __forceinline__ auto value() const {
    return detail::opaque_cell(planes.template at<Plane>().at(column, row), 0);
  }
};

/// The position and the step are opaque, with a key for each cell and step. Otherwise the compiler
/// would compute a product of them once for many cells, and contract it in only some back ends.
template <class Windows>
__device__ __forceinline__ site<Windows> site_in(Windows& planes, int column, int row, int x, int y,
                                                 unsigned step, bool& out_of_shape) {
  const auto hidden = [&](unsigned bits) {
    return opaque(opaque(bits, 64 * row + column), static_cast<int>(step));
  };
  return {planes,
          column,
          row,
          static_cast<int>(hidden(static_cast<unsigned>(x))),
          static_cast<int>(hidden(static_cast<unsigned>(y))),
          opaque(hidden(step), x),
          out_of_shape};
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
