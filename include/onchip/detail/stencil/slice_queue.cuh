// The window of a stage in a marching tile, which is a register queue of slices.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/windows.cuh>

namespace onchip::detail {

/// Calls `action(x, y)` for each cell of the patch and, for a box `with_halo`, around it.
template <class Window, class Action>
__device__ __forceinline__ void for_each_in_slice(bool with_halo, Action action) {
  constexpr int width = Window::pitch - Window::shape::left - Window::shape::right;
  constexpr int height = Window::rows - Window::shape::up - Window::shape::down;
  using reads = cuda::std::conditional_t<Window::shape::corners, typename Window::shape, star_t<0>>;
#pragma unroll
  for (int y = -reads::up; y < height + reads::down; ++y) {
#pragma unroll
    for (int x = -reads::left; x < width + reads::right; ++x) {
      if (with_halo || (0 <= x && x < width && 0 <= y && y < height)) action(x, y);
    }
  }
}

/// Moves a window on by one slice, with `slice` as its last, and copies its centre to `slice`.
template <class Window, class Slice>
__device__ __forceinline__ void push_slice(Window& queue, Slice& slice) {
  using reads = typename Window::shape;
#pragma unroll
  for (int z = -reads::front; z < Window::back; ++z) {
    for_each_in_slice<Window>(z < reads::back, [&](int x, int y) ONCHIP_INLINED {
      queue.at(x, y, z) = queue.at(x, y, z + 1);
    });
  }
  for_each_in_slice<Window>(false, [&](int x, int y) ONCHIP_INLINED {
    queue.at(x, y, Window::back) = slice.at(x, y);
    slice.at(x, y) = queue.at(x, y, 0);
  });
}

/// Applies the front and back boundaries to a window at slice `z`. What it writes then moves
/// along the queue. A mirrored boundary has a pipeline only if shapes reach equally far both
/// ways.
template <int Plane, class Work, class Window>
__device__ __forceinline__ void fill_past_ends(const Work& work, Window& queue, int z) {
  using reads = typename Window::shape;
  constexpr bool can_mirror = reads::front == reads::back;
  const auto fill = [&](int to, int side, bool mirrors, int image, int nearest) ONCHIP_INLINED {
    for_each_in_slice<Window>(true, [&](int x, int y) ONCHIP_INLINED {
      auto value = detail::select(mirrors, queue.at(x, y, image), queue.at(x, y, nearest));
      if constexpr (Plane < Work::stencil::field_planes) {
        value = detail::select(work.run.sides[side] == boundary::fixed,
                               work.fixed.template get<Plane>().on[side], value);
      }
      queue.at(x, y, to) = value;
    });
  };
#pragma unroll
  for (int k = 1; k <= reads::front; ++k) {
    const bool mirrors = work.run.sides[front_side] == boundary::mirrored;
    if (z == 0) fill(-k, front_side, mirrors, can_mirror ? k : 0, 0);
  }
#pragma unroll
  for (int last = 0; last < reads::back; ++last) {
    const bool mirrors = work.run.sides[back_side] == boundary::mirrored;
    if (z + last != work.run.tiles.z.size - 1) continue;
    fill(reads::back, back_side, mirrors, can_mirror ? 2 * last - reads::back : last, last);
  }
}

}  // namespace onchip::detail
