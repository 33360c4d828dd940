// The halo exchange between the threads of a tile. A thread's halo is the cells around its patch
// that its updates read. Each thread publishes its own edge cells in a record in shared memory, and
// reads its halo from the records of its neighbours.
//
// Past a boundary of the field the neighbour is a record in a ring around the tile, which the
// thread at the boundary fills. Past any other edge of the tile a thread reads a record inside it.
// Those values are wrong, and that is what uses up the ghost zone.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/patch_layout.cuh>
#include <onchip/detail/stencil/patch_position.cuh>
#include <onchip/detail/stencil/work.cuh>

namespace onchip::detail {

template <class Traits>
class patch_halos {
  using stencil = typename Traits::stencil;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;
  using position = patch_position<width, height>;
  using cells = patch<stencil, width, height>;

  template <int Phase, int Plane>
  using shape = typename stencil::template reads<Phase>::template of<Plane>;

 public:
  /// `records` is the copy of the first record that the next phase reads.
  __device__ __forceinline__ patch_halos(const position& at, unsigned char* records) : at_(at) {
    for_each_index<9>([&](auto k) ONCHIP_INLINED {
      records_[k / 3][k % 3] = records + record_at(k % 3 - 1, k / 3 - 1) * Traits::record_bytes;
    });
  }

  // These two switch to the other copy of the records. Pointers that are incremented stay in
  // registers, whereas the compiler would recompute a loop-invariant one after each barrier.

  __device__ __forceinline__ void move_own_record(int bytes) { records_[1][1] += bytes; }

  __device__ __forceinline__ void move_neighbours(int bytes) {
    for_each_index<9>([&](auto k) ONCHIP_INLINED {
      if (k != 4) records_[k / 3][k % 3] += bytes;
    });
  }

  /// Publishes what `Phase` will read of row `y`.
  template <int Phase>
  __device__ __forceinline__ void publish_row(cells& own, int y) const {
    for_each_plane<Phase>([&](auto plane) ONCHIP_INLINED {
      constexpr edge_cells edges{width, height, shape<Phase, plane>::as_reach()};
#pragma unroll
      for (int x = 0; x < width; ++x) {
        if (edges.holds(x, y))
          slot<Phase, plane>(0, 0, x, y) = {{own.template at<plane>().at(x, y)}};
      }
    });
  }

  /// Loads the halo cells that the updates of row `y` need and those of earlier rows did not.
  template <int Phase, class Windows>
  __device__ __forceinline__ void fetch_for_row(Windows& all, int y) const {
    for_each_plane<Phase>([&](auto plane) ONCHIP_INLINED {
      using reads = shape<Phase, plane>;
      auto& to = all.template at<plane>();
      const int lowest = y + reads::down;
      if (lowest < -reads::up) return;
      if (lowest < 0 || lowest >= height) fetch<Phase, plane, 0, width>(to, lowest);
      if (!reads::corners && y < 0) return;
      fetch<Phase, plane, -1, reads::left>(to, reads::corners ? lowest : y);
      fetch<Phase, plane, 1, reads::right>(to, reads::corners ? lowest : y);
    });
  }

  /// Writes the boundary's values to the ring, for each boundary at which this thread lies.
  template <int Phase, class Work>
  __device__ __forceinline__ void fill_ring(const Work& work, cells& own) const {
    for_each_index<9>([&](auto k) ONCHIP_INLINED {
      constexpr int dx = decltype(k)::value % 3 - 1;
      constexpr int dy = decltype(k)::value / 3 - 1;
      if constexpr (dx != 0 || dy != 0) {
        if ((dx != 0 && !at_.x.is_at_boundary(dx)) || (dy != 0 && !at_.y.is_at_boundary(dy)))
          return;
        for_each_plane<Phase>([&](auto plane)
                                  ONCHIP_INLINED { fill_record<Phase, plane, dx, dy>(work, own); });
      }
    });
  }

 private:
  /// For each plane that `Phase` reads around a cell.
  template <int Phase, class Action>
  __device__ __forceinline__ static void for_each_plane(Action action) {
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      if constexpr (shape<Phase, decltype(plane)::value>::radius != 0) action(plane);
    });
  }

  /// Cell (`x`, `y`) of the patch that is (`dx`, `dy`) away.
  template <int Phase, int Plane>
  __device__ __forceinline__ auto& slot(int dx, int dy, int x, int y) const {
    constexpr edge_cells edges{width, height, shape<Phase, Plane>::as_reach()};
    unsigned char* const first = records_[dy + 1][dx + 1] + Traits::template offset<Phase, Plane>;
    using type = chunk_of<typename stencil::template cell<Plane>, 1>;
    return reinterpret_cast<type*>(first)[edges.index_of(x, y)];
  }

  /// Loads `Count` cells of a row of the window, from the left (`Dx` is -1), middle or right.
  template <int Phase, int Plane, int Dx, int Count, class Window>
  __device__ __forceinline__ void fetch(Window& to, int y) const {
    constexpr int first = Dx < 0 ? -Count : Dx * width;
    const int dy = y < 0 ? -1 : y < height ? 0 : 1;
#pragma unroll
    for (int x = first; x < first + Count; ++x) {
      const auto got = slot<Phase, Plane>(Dx, dy, x - Dx * width, y - dy * height);
      to.at(x, y) = got.cells[0];
    }
  }

  template <int Phase, int Plane, int Dx, int Dy, class Work>
  __device__ __forceinline__ void fill_record(const Work& work, cells& own) const {
    using reads = shape<Phase, Plane>;
    constexpr int left = Dx < 0 ? -reads::left : Dx * width;
    constexpr int right = Dx > 0 ? width + reads::right : (Dx + 1) * width;
    constexpr int top = Dy < 0 ? -reads::up : Dy * height;
    constexpr int bottom = Dy > 0 ? height + reads::down : (Dy + 1) * height;
    if constexpr (reads::corners || Dx == 0 || Dy == 0) {
#pragma unroll
      for (int y = top; y < bottom; ++y) {
#pragma unroll
        for (int x = left; x < right; ++x) {
          slot<Phase, Plane>(Dx, Dy, x - Dx * width, y - Dy * height) = {
              {past_boundary<Plane, Dx, Dy>(work, own.template at<Plane>(), x, y)}};
        }
      }
    }
  }

  /// The value at (`x`, `y`), which lies outside the patch and the field in that direction.
  template <int Plane, int Dx, int Dy, class Work, class Window>
  __device__ __forceinline__ auto past_boundary(const Work& work, Window& own, int x, int y) const {
    constexpr int side_x = Dx < 0 ? left_side : right_side;
    constexpr int side_y = Dy < 0 ? top_side : bottom_side;
    constexpr int edge_x = Dx < 0 ? 0 : width - 1;
    constexpr int edge_y = Dy < 0 ? 0 : height - 1;
    const boundary across = work.run.sides[side_x];
    const boundary down = work.run.sides[side_y];
    const auto in_row = [&](int row) ONCHIP_INLINED {
      if constexpr (Dx == 0) return own.at(x, row);
      if constexpr (Dx != 0) {
        return detail::select(across == boundary::mirrored, own.at(2 * edge_x - x, row),
                              own.at(edge_x, row));
      }
    };
    auto value = in_row(Dy == 0 ? y : edge_y);
    if constexpr (Dy != 0)
      value = detail::select(down == boundary::mirrored, in_row(2 * edge_y - y), value);
    if constexpr (Plane < stencil::field_planes) {
      const auto& fixed = work.fixed.template get<Plane>();
      if (Dx != 0) value = detail::select(across == boundary::fixed, fixed.on[side_x], value);
      const bool past_rows = Dy != 0 || (stencil::may_be_staggered && y == height - 1 &&
                                         at_.y.exceeds(work.planes[Plane].height));
      value = detail::select(past_rows && down == boundary::fixed, fixed.on[side_y], value);
    }
    return value;
  }

  /// The thread `step` away along an axis: -1 or `threads` in the ring, and else within the tile.
  template <int Cells>
  __device__ __forceinline__ static int neighbour(const position_along<Cells>& at, int step) {
    const int next = at.thread() + step;
    const bool in_tile = step < 0 ? next >= 0 : next < at.line().threads;
    return step == 0 || in_tile || at.is_at_boundary(step) ? next : at.thread();
  }

  /// The threads' records come first, with no gaps that would cause bank conflicts. The ring
  /// follows: its top and bottom rows, then its left and right columns.
  [[nodiscard]] __device__ __forceinline__ int record_at(int dx, int dy) const {
    const int columns = at_.x.line().threads;
    const int rows = at_.y.line().threads;
    const int x = neighbour(at_.x, dx);
    const int y = neighbour(at_.y, dy);
    const int ring = columns * rows;
    if (dy != 0 && y == (dy < 0 ? -1 : rows)) return ring + (dy < 0 ? 0 : columns + 2) + x + 1;
    if (dx != 0 && x == (dx < 0 ? -1 : columns)) {
      return ring + 2 * (columns + 2) + (dx < 0 ? 0 : rows) + y;
    }
    return y * columns + x;
  }

  const position& at_;
  unsigned char* records_[3][3];
};

}  // namespace onchip::detail
