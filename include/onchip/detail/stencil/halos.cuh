// How the threads of a stencil show each other the rims of their patches, in shared memory.
//
// Boundaries cost a step nothing, since they only change where a thread looks. Past a fixed one it
// finds a rim that holds the fixed value. Past a clamped one it finds the pieces that face
// outwards, which nobody else reads. It looks there too where its tile ends, and so the halo goes
// stale.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/stencil/patch.cuh>
#include <onchip/grid.cuh>

namespace onchip::detail {

template <int Dx, int Dy>
struct direction {
  static constexpr int dx = Dx;
  static constexpr int dy = Dy;
};

template <bool Corners, class Action>
__device__ __forceinline__ void for_each_direction(Action action) {
  action(direction<0, -1>{});
  action(direction<-1, 0>{});
  action(direction<1, 0>{});
  action(direction<0, 1>{});
  if constexpr (Corners) {
    action(direction<-1, -1>{});
    action(direction<1, -1>{});
    action(direction<-1, 1>{});
    action(direction<1, 1>{});
  }
}

/// What lies one patch further along an axis.
struct next_patch {
  // NOLINTNEXTLINE(performance-enum-size): a byte would cost instructions
  enum { in_tile, in_next_tile, past_tile, past_fixed, past_clamped } where;

  template <bool Exchanges, int Cells>
  __device__ __forceinline__ static next_patch from(const position_along<Cells>& at, int step) {
    const axis& line = at.line();
    const int start = at.start() + step * Cells;
    const bool in_field = 0 <= start && start < line.size;
    if (!in_field && !line.wraps()) {
      return {line.kind == boundary::fixed ? past_fixed : past_clamped};
    }
    const int thread = at.thread() + step;
    if (0 <= thread && thread < line.threads && (in_field || !Exchanges)) return {in_tile};
    return {Exchanges ? in_next_tile : past_tile};
  }

  [[nodiscard]] __device__ bool is_there() const { return where <= in_next_tile; }
};

/// Tiles that exchange do not overlap, and their outer pieces cross to the next in each step.
template <class Traits>
class patch_halos {
  using T = typename Traits::cell;
  static constexpr int radius = Traits::radius;

 public:
  using slot = chunk_of<T, 1>;

  /// Before a barrier.
  __device__ __forceinline__ static void prepare(slot* memory, const tiling& tiles,
                                                 const T& fixed_value) {
    constexpr int stride = Traits::halo().stride();
    const int all = Traits::halo().all_halos(tiles.x.threads, tiles.y.threads);
#pragma unroll 1
    for (int k = static_cast<int>(threadIdx.x); k < Traits::halo_buffers * stride;
         k += static_cast<int>(blockDim.x)) {
      memory[(k / stride + 1) * all - 1 - k % stride] = {{fixed_value}};
    }
  }

  /// It shows, and then reads, the copy that starts `copy` slots into `memory`.
  __device__ __forceinline__ patch_halos(const patch_position<Traits>& at, slot* memory, int copy)
      : at_(at), mine_(memory + copy + halo_of(0, 0)) {
    for_each_direction<Traits::corners>([&](auto to) ONCHIP_INLINED {
      pieces_[to.dy + 1][to.dx + 1] = at.is_active()
                                          ? memory + copy + find_piece(to.dx, to.dy)
                                          : mine_ + Traits::halo().piece_start(to.dx, to.dy);
    });
  }

  // To the other copy. Pointers that move stay in registers, where the compiler would work a fixed
  // one out again after each barrier.

  __device__ __forceinline__ void move_publishing(int slots) { mine_ += slots; }

  __device__ __forceinline__ void move_reading(int slots) {
    for_each_direction<Traits::corners>(
        [&](auto to) ONCHIP_INLINED { pieces_[to.dy + 1][to.dx + 1] += slots; });
  }

  __device__ __forceinline__ void publish_row(const patch<Traits>& own, int y) const {
    for_each_direction<Traits::corners>(
        [&](auto to) ONCHIP_INLINED { put_row(to, y, [&](int x) { return own.cells[y][x]; }); });
  }

  __device__ __forceinline__ void publish(const patch<Traits>& own) const {
#pragma unroll
    for (int y = 0; y < Traits::height; ++y) publish_row(own, y);
  }

  /// Whether a piece faces a clamped boundary, and is more than the one line that touches it.
  [[nodiscard]] __device__ __forceinline__ bool needs_flattening() const {
    return radius > 1 && (is_clamped(at_.x, -1) || is_clamped(at_.x, 1) || is_clamped(at_.y, -1) ||
                          is_clamped(at_.y, 1));
  }

  /// Makes those pieces repeat the outermost column or row.
  __device__ __forceinline__ void flatten(const patch<Traits>& own) const {
    for_each_direction<Traits::corners>([&](auto to) ONCHIP_INLINED {
      const bool flat_x = is_clamped(at_.x, to.dx);
      const bool flat_y = is_clamped(at_.y, to.dy);
      if (!flat_x && !flat_y) return;
      const auto in_row = [&](int x, int y) {
        return flat_x ? T(own.cells[y][to.dx > 0 ? Traits::width - 1 : 0]) : T(own.cells[y][x]);
      };
#pragma unroll
      for (int y = 0; y < Traits::height; ++y) {
        put_row(to, y, [&](int x) {
          return flat_y ? in_row(x, to.dy > 0 ? Traits::height - 1 : 0) : in_row(x, y);
        });
      }
    });
  }

  /// Copies what this thread shows to other tiles into their messages.
  __device__ __forceinline__ void post() const {
    for_each_direction<Traits::corners>([&](auto to) ONCHIP_INLINED { post_to(to); });
  }

  /// After the barrier: a cell of the piece that lies in that direction.
  template <class Direction>
  [[nodiscard]] __device__ __forceinline__ T beyond(Direction to, int x, int y) const {
    const slot got = pieces_[to.dy + 1][to.dx + 1][y * Traits::halo().piece_width(to.dx) + x];
    return got.cells[0];
  }

  /// In place of the barrier. All threads call it.
  __device__ __forceinline__ static void exchange(grid& blocks, const tiling& tiles, slot* memory) {
    const auto with = [&](auto to) ONCHIP_INLINED {
      constexpr int cell = (to.dy + 1) * 3 + to.dx + 1;
      constexpr auto that_side = static_cast<side>(cell < 4 ? cell : cell - 1);
      const auto size = static_cast<size_t>(
          Traits::halo().message_cells(to.dx, to.dy, tiles.x.threads, tiles.y.threads));
      const auto box = [&](bool incoming) {
        return cuda::std::span(memory + message(tiles.x, tiles.y, to.dx, to.dy, incoming), size);
      };
      return trade<that_side>(box(false), box(true));
    };
    const edges kind = tiles.x.wraps() || tiles.y.wraps() ? edges::periodic : edges::open;
    const auto exchange_with = [&](auto... more) ONCHIP_INLINED {
      blocks.exchange(kind, with(direction<0, -1>{}), with(direction<-1, 0>{}),
                      with(direction<1, 0>{}), with(direction<0, 1>{}), with(more)...);
    };
    if constexpr (Traits::corners) {
      exchange_with(direction<-1, -1>{}, direction<1, -1>{}, direction<-1, 1>{}, direction<1, 1>{});
    } else {
      exchange_with();
    }
  }

 private:
  [[nodiscard]] __device__ const axis& columns() const { return at_.x.line(); }
  [[nodiscard]] __device__ const axis& rows() const { return at_.y.line(); }

  template <int Cells>
  __device__ __forceinline__ static next_patch next(const position_along<Cells>& at, int step) {
    return step == 0 ? next_patch{next_patch::in_tile}
                     : next_patch::from<Traits::exchanges>(at, step);
  }

  template <int Cells>
  __device__ __forceinline__ static bool is_clamped(const position_along<Cells>& at, int step) {
    return next(at, step).where == next_patch::past_clamped;
  }

  [[nodiscard]] __device__ int halo_of(int dx, int dy) const {
    constexpr int stride = Traits::halo().stride();
    return ((at_.y.thread() + dy) * columns().threads + at_.x.thread() + dx) * stride;
  }

  /// Messages follow the rims: all that go out, then all that come in.
  __device__ static int message(const axis& x, const axis& y, int dx, int dy, bool incoming) {
    constexpr halo_layout halo = Traits::halo();
    return halo.all_halos(x.threads, y.threads) + halo.message_start(dx, dy, x.threads, y.threads) +
           (incoming ? halo.all_messages(x.threads, y.threads) : 0);
  }

  /// Where the piece that faces (`face_x`, `face_y`), of the thread (`dx`, `dy`) away from this
  /// one, lies within a message that crosses the side (`side_x`, `side_y`).
  [[nodiscard]] __device__ __forceinline__ int in_message(int side_x, int side_y, int dx, int dy,
                                                          int face_x, int face_y) const {
    constexpr halo_layout halo = Traits::halo();
    if (side_x != 0 && side_y != 0) return 0;
    const int thread = side_x == 0 ? at_.x.thread() + dx : at_.y.thread() + dy;
    const int slant = side_x == 0 ? face_x : face_y;
    const int corner = halo.piece_cells(1, 1);
    return thread * halo.share(side_x, side_y) + (slant < 0 ? 0 : slant > 0 ? corner : 2 * corner);
  }

  [[nodiscard]] __device__ __forceinline__ int find_piece(int dx, int dy) const {
    constexpr halo_layout halo = Traits::halo();
    const next_patch across = next(at_.x, dx);
    const next_patch down = next(at_.y, dy);
    if (across.where == next_patch::past_fixed || down.where == next_patch::past_fixed) {
      return halo.all_halos(columns().threads, rows().threads) - halo.stride();
    }
    const int step_x = across.is_there() ? dx : 0;
    const int step_y = down.is_there() ? dy : 0;
    const int face_x = across.is_there() ? -dx : dx;
    const int face_y = down.is_there() ? -dy : dy;
    const int side_x = across.where == next_patch::in_next_tile ? dx : 0;
    const int side_y = down.where == next_patch::in_next_tile ? dy : 0;
    if (!Traits::exchanges || (side_x == 0 && side_y == 0))
      return halo_of(step_x, step_y) + halo.piece_start(face_x, face_y);
    return message(columns(), rows(), side_x, side_y, true) +
           in_message(side_x, side_y, step_x, step_y, face_x, face_y);
  }

  /// What the piece has of the patch's row `y`, if anything.
  template <class Direction, class Cell>
  __device__ __forceinline__ void put_row(Direction /*to*/, int y, Cell cell_at) const {
    constexpr int width = Traits::halo().piece_width(Direction::dx);
    constexpr int height = Traits::halo().piece_height(Direction::dy);
    constexpr int start = Traits::halo().piece_start(Direction::dx, Direction::dy);
    constexpr int left = Direction::dx > 0 ? Traits::width - width : 0;
    constexpr int top = Direction::dy > 0 ? Traits::height - height : 0;
    if (y < top || y >= top + height) return;
#pragma unroll
    for (int x = 0; x < width; ++x) mine_[start + (y - top) * width + x] = {{cell_at(left + x)}};
  }

  /// Copies this thread's pieces into the message for a side, if it lies on that side.
  template <class Direction>
  __device__ __forceinline__ void post_to(Direction /*to*/) const {
    constexpr halo_layout halo = Traits::halo();
    constexpr int dx = Direction::dx;
    constexpr int dy = Direction::dy;
    if ((dx != 0 && next(at_.x, dx).where != next_patch::in_next_tile) ||
        (dy != 0 && next(at_.y, dy).where != next_patch::in_next_tile)) {
      return;
    }
    for_each_direction<Traits::corners>([&](auto face) ONCHIP_INLINED {
      constexpr int face_x = decltype(face)::dx;
      constexpr int face_y = decltype(face)::dy;
      if constexpr ((dx == 0 || face_x == dx) && (dy == 0 || face_y == dy)) {
        const slot* const from = mine_ + halo.piece_start(face_x, face_y);
        slot* const to = mine_ - halo_of(0, 0) + message(columns(), rows(), dx, dy, false) +
                         in_message(dx, dy, 0, 0, face_x, face_y);
#pragma unroll
        for (int k = 0; k < halo.piece_cells(face_x, face_y); ++k) to[k] = from[k];
      }
    });
  }

  const patch_position<Traits>& at_;
  slot* mine_;
  const slot* pieces_[3][3] = {};
};

}  // namespace onchip::detail
