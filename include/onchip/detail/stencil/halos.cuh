// The halos in shared memory, through which each thread reads the edges of its neighbours' patches.
// Here a thread's halo is what it writes: a copy of the outer `radius` layers of its own patch. It
// has one piece for each direction, which the neighbour in that direction reads.
//
// Boundary conditions mostly just change the addresses that a thread reads (`find_piece`). Past a
// fixed boundary it reads an extra halo that holds the fixed value. Past a clamped one it reads the
// outward-facing pieces, which have no other reader. It also reads those at the edge of an
// overlapped tile, where their values are wrong: this is what uses up the ghost zone.
//
// Only two cases add work to a step: `clamp_pieces` at a radius above 1, and
// `patch::apply_boundary` where the field ends within a patch. Coefficient fields get their
// boundary from `axis::cell_at`.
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

/// Classifies the adjacent patch along an axis, at a `step` of -1 or 1. Beyond the tile's edge it
/// is `in_next_tile` in the exchange method, and otherwise `past_tile`, which cannot be read.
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

  [[nodiscard]] __device__ bool exists() const { return where <= in_next_tile; }
};

/// One thread's pointers to its own halo and to the pieces that it reads. In the exchange method,
/// pieces on a tile's edge also travel to the adjacent block as messages, in every step.
template <class Traits>
class patch_halos {
  using T = typename Traits::cell;
  static constexpr int radius = Traits::radius;

 public:
  using slot = chunk_of<T, 1>;

  /// Fills the extra halo of each buffer with the fixed value. A block barrier must follow.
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

  /// Points at the halo buffer that starts `offset` slots into `memory`.
  __device__ __forceinline__ patch_halos(const patch_position<Traits>& at, slot* memory, int offset)
      : at_(at), own_halo_(memory + offset + halo_of(0, 0)) {
    for_each_direction<Traits::corners>([&](auto to) ONCHIP_INLINED {
      pieces_[to.dy + 1][to.dx + 1] = at.is_active()
                                          ? memory + offset + find_piece(to.dx, to.dy)
                                          : own_halo_ + Traits::halo().piece_start(to.dx, to.dy);
    });
  }

  // These two switch to the other halo buffer. Pointers that are incremented stay in registers,
  // whereas the compiler would recompute a loop-invariant one after each barrier.

  __device__ __forceinline__ void shift_write_pointer(int slots) { own_halo_ += slots; }

  __device__ __forceinline__ void shift_read_pointers(int slots) {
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

  /// Whether a piece faces a clamped boundary and is more than one cell deep. A piece that is one
  /// cell deep already holds the clamped values.
  [[nodiscard]] __device__ __forceinline__ bool needs_clamping() const {
    return radius > 1 && (is_clamped(at_.x, -1) || is_clamped(at_.x, 1) || is_clamped(at_.y, -1) ||
                          is_clamped(at_.y, 1));
  }

  /// Fills each piece that faces a clamped boundary with copies of the outermost column or row.
  __device__ __forceinline__ void clamp_pieces(const patch<Traits>& own) const {
    for_each_direction<Traits::corners>([&](auto to) ONCHIP_INLINED {
      const bool clamps_x = is_clamped(at_.x, to.dx);
      const bool clamps_y = is_clamped(at_.y, to.dy);
      if (!clamps_x && !clamps_y) return;
      const auto in_row = [&](int x, int y) {
        return clamps_x ? T(own.cells[y][to.dx > 0 ? Traits::width - 1 : 0]) : T(own.cells[y][x]);
      };
#pragma unroll
      for (int y = 0; y < Traits::height; ++y) {
        put_row(to, y, [&](int x) {
          return clamps_y ? in_row(x, to.dy > 0 ? Traits::height - 1 : 0) : in_row(x, y);
        });
      }
    });
  }

  /// Copies the pieces that other tiles read into the outgoing messages.
  __device__ __forceinline__ void pack_messages() const {
    for_each_direction<Traits::corners>([&](auto to) ONCHIP_INLINED { pack_message(to); });
  }

  /// Reads a cell of the neighbouring piece in direction `to`. Valid only after the step's barrier.
  template <class Direction>
  [[nodiscard]] __device__ __forceinline__ T read_piece(Direction to, int x, int y) const {
    const slot got = pieces_[to.dy + 1][to.dx + 1][y * Traits::halo().piece_width(to.dx) + x];
    return got.cells[0];
  }

  /// Exchanges messages with adjacent blocks. All threads call it in place of the step's barrier.
  __device__ __forceinline__ static void exchange(grid& blocks, const tiling& tiles, slot* memory) {
    const auto with = [&](auto to) ONCHIP_INLINED {
      constexpr int cell = (to.dy + 1) * 3 + to.dx + 1;
      constexpr auto that_side = static_cast<side>(cell < 4 ? cell : cell - 1);
      const auto size = static_cast<size_t>(
          Traits::halo().message_cells(to.dx, to.dy, tiles.x.threads, tiles.y.threads));
      const auto message_span = [&](bool incoming) {
        return cuda::std::span(memory + message(tiles.x, tiles.y, to.dx, to.dy, incoming), size);
      };
      return trade<that_side>(message_span(false), message_span(true));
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

  /// The offset of the halo of the thread (`dx`, `dy`) away from this one.
  [[nodiscard]] __device__ int halo_of(int dx, int dy) const {
    constexpr int stride = Traits::halo().stride();
    return ((at_.y.thread() + dy) * columns().threads + at_.x.thread() + dx) * stride;
  }

  /// The offset of a message. In shared memory the halos are followed by all outgoing messages, and
  /// then by all incoming ones.
  __device__ static int message(const axis& x, const axis& y, int dx, int dy, bool incoming) {
    constexpr halo_layout halo = Traits::halo();
    return halo.all_halos(x.threads, y.threads) + halo.message_start(dx, dy, x.threads, y.threads) +
           (incoming ? halo.all_messages(x.threads, y.threads) : 0);
  }

  /// The offset, within the message that crosses the side (`side_x`, `side_y`), of the piece that
  /// faces (`face_x`, `face_y`) and belongs to the thread (`dx`, `dy`) away from this one. Each
  /// thread's share holds its two corner pieces, if the shape has corners, and then its edge piece.
  [[nodiscard]] __device__ __forceinline__ int in_message(int side_x, int side_y, int dx, int dy,
                                                          int face_x, int face_y) const {
    constexpr halo_layout halo = Traits::halo();
    if (side_x != 0 && side_y != 0) return 0;
    const int thread = side_x == 0 ? at_.x.thread() + dx : at_.y.thread() + dy;
    const int corner_side = side_x == 0 ? face_x : face_y;
    const int corner = halo.piece_cells(1, 1);
    return thread * halo.message_share(side_x, side_y) + (corner_side < 0   ? 0
                                                          : corner_side > 0 ? corner
                                                                            : 2 * corner);
  }

  /// The offset of the piece that this thread reads in direction (`dx`, `dy`). Along an axis with a
  /// neighbour, it takes the neighbour's piece that faces back. Along one without, it stays in its
  /// own row or column of patches and takes the piece that faces outwards.
  [[nodiscard]] __device__ __forceinline__ int find_piece(int dx, int dy) const {
    constexpr halo_layout halo = Traits::halo();
    const next_patch across = next(at_.x, dx);
    const next_patch down = next(at_.y, dy);
    if (across.where == next_patch::past_fixed || down.where == next_patch::past_fixed) {
      return halo.all_halos(columns().threads, rows().threads) - halo.stride();
    }
    const int step_x = across.exists() ? dx : 0;
    const int step_y = down.exists() ? dy : 0;
    const int face_x = across.exists() ? -dx : dx;
    const int face_y = down.exists() ? -dy : dy;
    const int side_x = across.where == next_patch::in_next_tile ? dx : 0;
    const int side_y = down.where == next_patch::in_next_tile ? dy : 0;
    if (!Traits::exchanges || (side_x == 0 && side_y == 0))
      return halo_of(step_x, step_y) + halo.piece_start(face_x, face_y);
    return message(columns(), rows(), side_x, side_y, true) +
           in_message(side_x, side_y, step_x, step_y, face_x, face_y);
  }

  /// Writes the part of the patch's row `y`, if any, that belongs to the piece in that direction.
  template <class Direction, class Cell>
  __device__ __forceinline__ void put_row(Direction /*to*/, int y, Cell cell_at) const {
    constexpr int width = Traits::halo().piece_width(Direction::dx);
    constexpr int height = Traits::halo().piece_height(Direction::dy);
    constexpr int start = Traits::halo().piece_start(Direction::dx, Direction::dy);
    constexpr int left = Direction::dx > 0 ? Traits::width - width : 0;
    constexpr int top = Direction::dy > 0 ? Traits::height - height : 0;
    if (y < top || y >= top + height) return;
#pragma unroll
    for (int x = 0; x < width; ++x)
      own_halo_[start + (y - top) * width + x] = {{cell_at(left + x)}};
  }

  /// Copies this thread's pieces into the message for one side, if the thread lies on that side.
  template <class Direction>
  __device__ __forceinline__ void pack_message(Direction /*to*/) const {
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
        const slot* const from = own_halo_ + halo.piece_start(face_x, face_y);
        slot* const to = own_halo_ - halo_of(0, 0) + message(columns(), rows(), dx, dy, false) +
                         in_message(dx, dy, 0, 0, face_x, face_y);
#pragma unroll
        for (int k = 0; k < halo.piece_cells(face_x, face_y); ++k) to[k] = from[k];
      }
    });
  }

  const patch_position<Traits>& at_;
  slot* own_halo_;
  const slot* pieces_[3][3] = {};
};

}  // namespace onchip::detail
