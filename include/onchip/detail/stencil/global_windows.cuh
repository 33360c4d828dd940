// The windows of a thread that works straight from global memory: their size, and their register
// queues along z.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/windows.cuh>

namespace onchip::detail {

/// A thread that takes several slices in turn keeps a register queue along z: the cells of a window
/// that the window of the slice before has too. It loads those once, and the rest for each slice.
enum class window_part : unsigned char { all, queue, rest };

template <class Window>
__device__ constexpr bool is_in(window_part part, int x, int y, int z) {
  const bool is_queued = z < Window::back && Window::holds(x, y, z + 1);
  return Window::holds(x, y, z) && part != (is_queued ? window_part::rest : window_part::queue);
}

template <class Window>
__device__ __forceinline__ void advance_queue(Window& cells) {
  using shape = typename Window::shape;
#pragma unroll
  for (int z = -shape::front; z < shape::back; ++z) {
#pragma unroll
    for (int k = 0; k < Window::pitch * Window::rows; ++k) {
      const int x = k % Window::pitch - shape::left;
      const int y = k / Window::pitch - shape::up;
      if (is_in<Window>(window_part::queue, x, y, z)) cells.at(x, y, z) = cells.at(x, y, z + 1);
    }
  }
}

/// The patch of a thread that works straight from global memory.
template <class Stencil>
struct global_patch_size {
  static constexpr bool is_wide =
      Stencil::radius > (Stencil::rank == 3 && Stencil::layout.widest_reach().corners ? 1 : 4);

  /// A chunk of the largest cells, unless many planes or a wide shape need the registers.
  __host__ __device__ static constexpr int widest(const stencil_layout& layout) {
    int cells = is_wide ? 1 : 4;
    for (int plane = 0; plane < layout.planes; ++plane) {
      cells = min_of(cells, chunk_cells(layout.cell_bytes[plane]));
    }
    while (cells > 1 && cells * layout.all_words() > 16) cells /= 2;
    return cells;
  }

  static constexpr int width = widest(Stencil::layout);
  static constexpr bool is_light =
      width * Stencil::layout.all_words() <= 8 && (Stencil::rank == 2 || Stencil::radius <= 2);
  static constexpr int height = !is_wide && is_light ? 2 : 1;

  /// The registers of a phase's queues along z.
  __host__ __device__ static constexpr int queued_words(const stencil_layout& layout, int phase) {
    int words = 0;
    for (int plane = 0; plane < layout.planes; ++plane) {
      const reach& reads = layout.reads[phase][plane];
      const int columns = width + (reads.corners ? reads.left + reads.right : 0);
      const int rows = height + (reads.corners ? reads.up + reads.down : 0);
      words += layout.words(plane) * columns * rows * (reads.front + reads.back);
    }
    return words;
  }

  template <int Phase>
  static constexpr bool has_queues =
      Stencil::rank == 3 && !is_wide && queued_words(Stencil::layout, Phase) <= 64;

  /// The compiler would give the long queues of a wide star the registers of two blocks. With 0, no
  /// demand, it aims at a high occupancy.
  static constexpr int min_blocks = Stencil::rank == 3 && !is_wide && Stencil::radius > 2 &&
                                            Stencil::layout.all_words() <= 4
                                        ? 2
                                        : 0;
};

}  // namespace onchip::detail
