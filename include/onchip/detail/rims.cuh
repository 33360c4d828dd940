// How the threads of a stencil show each other the rims of their patches, in shared memory.
//
// Boundaries cost a step nothing, since they only change where a thread looks. Past a fixed one it
// finds a rim that holds the fixed value. Past a clamped one it finds the pieces that face outwards,
// which nobody else reads. It looks there too where its tile ends, and so the halo goes stale.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/patch.cuh>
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
  enum : unsigned char { in_tile, in_next_tile, past_tile, past_fixed, past_clamped } where;

  template <bool Exchanges, int Cells>
  __device__ __forceinline__ static next_patch from(const placement_along<Cells>& at, int step) {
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

/// With `Exchanges`, tiles do not overlap, and their outer pieces cross to the next in each step.
template <class Traits, bool Exchanges>
class rims {
  using T = typename Traits::cell;
  static constexpr int radius = Traits::radius;

 public:
  using chunk = chunk_of<T, Traits::chunk>;

  /// Before a barrier. `copies` is 1 or 2.
  __device__ __forceinline__ static void prepare(chunk* memory, const tiling& tiles, int copies,
                                                 const T& fixed_value) {
    constexpr int stride = Traits::rim().stride();
    const int all = Traits::rim().all_rims(tiles.x.threads, tiles.y.threads);
#pragma unroll 1
    for (int k = static_cast<int>(threadIdx.x); k < copies * stride;
         k += static_cast<int>(blockDim.x)) {
      for (T& cell : memory[(k / stride + 1) * all - 1 - k % stride].cells) cell = fixed_value;
    }
  }

  __device__ __forceinline__ rims(const placement<Traits>& at, chunk* memory)
      : at_(at), mine_(memory + rim_of(0, 0)) {
    for_each_direction<Traits::corners>(
        [&](auto to) { pieces_[to.dy + 1][to.dx + 1] = memory + find_piece(to.dx, to.dy); });
  }

  /// To the other copy of the rims. Pointers that move stay in registers, where the compiler would
  /// work a fixed one out again after each barrier.
  __device__ __forceinline__ void move_by(int chunks) {
    mine_ += chunks;
    for_each_direction<Traits::corners>([&](auto to) { pieces_[to.dy + 1][to.dx + 1] += chunks; });
  }

  /// Before a barrier.
  __device__ __forceinline__ void show(const patch<Traits>& own) const {
    for_each_direction<Traits::corners>([&](auto to) { put_piece(to, own, false, false); });
    if (radius > 1 && (columns().kind == boundary::clamped || rows().kind == boundary::clamped)) {
      for_each_direction<Traits::corners>([&](auto to) {
        const bool flat_x = to.dx != 0 && next(at_.x, to.dx).where == next_patch::past_clamped;
        const bool flat_y = to.dy != 0 && next(at_.y, to.dy).where == next_patch::past_clamped;
        if (flat_x || flat_y) put_piece(to, own, flat_x, flat_y);
      });
    }
    if constexpr (Exchanges) for_each_direction<Traits::corners>([&](auto to) { post(to); });
  }

  /// After the barrier: a chunk of a line of the cells that lie in that direction.
  template <class Direction>
  [[nodiscard]] __device__ __forceinline__ chunk beyond(Direction to, int line, int which) const {
    constexpr int chunks = Traits::rim().line_chunks(Direction::dx, Direction::dy);
    return pieces_[to.dy + 1][to.dx + 1][line * chunks + which];
  }

  /// In place of the barrier. All threads call it.
  __device__ __forceinline__ static void exchange(grid& blocks, const tiling& tiles,
                                                  chunk* memory) {
    const auto with = [&](auto to) {
      constexpr int cell = (to.dy + 1) * 3 + to.dx + 1;
      constexpr auto that_side = static_cast<side>(cell < 4 ? cell : cell - 1);
      const auto size = static_cast<size_t>(
          Traits::rim().message_chunks(to.dx, to.dy, tiles.x.threads, tiles.y.threads));
      const auto box = [&](bool incoming) {
        return cuda::std::span(memory + message(tiles.x, tiles.y, to.dx, to.dy, incoming), size);
      };
      return trade<that_side>(box(false), box(true));
    };
    const edges kind = tiles.x.wraps() || tiles.y.wraps() ? edges::periodic : edges::open;
    const auto exchange_with = [&](auto... more) {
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
  __device__ __forceinline__ static next_patch next(const placement_along<Cells>& at, int step) {
    return step == 0 ? next_patch{next_patch::in_tile} : next_patch::from<Exchanges>(at, step);
  }

  [[nodiscard]] __device__ int rim_of(int dx, int dy) const {
    constexpr int stride = Traits::rim().stride();
    return ((at_.y.thread() + dy) * columns().threads + at_.x.thread() + dx) * stride;
  }

  /// Messages follow the rims: all that go out, then all that come in.
  __device__ static int message(const axis& x, const axis& y, int dx, int dy, bool incoming) {
    constexpr rim_layout rim = Traits::rim();
    return rim.all_rims(x.threads, y.threads) + rim.message_start(dx, dy, x.threads, y.threads) +
           (incoming ? rim.all_messages(x.threads, y.threads) : 0);
  }

  /// Where the piece that faces (`face_x`, `face_y`), of the thread (`dx`, `dy`) away from this
  /// one, lies within a message that crosses the side (`side_x`, `side_y`).
  [[nodiscard]] __device__ __forceinline__ int in_message(int side_x, int side_y, int dx, int dy,
                                                          int face_x, int face_y) const {
    constexpr rim_layout rim = Traits::rim();
    if (side_x != 0 && side_y != 0) return 0;
    const int thread = side_x == 0 ? at_.x.thread() + dx : at_.y.thread() + dy;
    const int slant = side_x == 0 ? face_x : face_y;
    const int corner = rim.piece_chunks(1, 1);
    return thread * rim.share_chunks(side_x, side_y) +
           (slant < 0 ? 0 : slant > 0 ? corner : 2 * corner);
  }

  [[nodiscard]] __device__ __forceinline__ int find_piece(int dx, int dy) const {
    constexpr rim_layout rim = Traits::rim();
    const next_patch across = next(at_.x, dx);
    const next_patch down = next(at_.y, dy);
    if (across.where == next_patch::past_fixed || down.where == next_patch::past_fixed) {
      return rim.all_rims(columns().threads, rows().threads) - rim.stride();
    }
    const int step_x = across.is_there() ? dx : 0;
    const int step_y = down.is_there() ? dy : 0;
    const int face_x = across.is_there() ? -dx : dx;
    const int face_y = down.is_there() ? -dy : dy;
    const int side_x = across.where == next_patch::in_next_tile ? dx : 0;
    const int side_y = down.where == next_patch::in_next_tile ? dy : 0;
    if (side_x == 0 && side_y == 0) return rim_of(step_x, step_y) + rim.piece_start(face_x, face_y);
    return message(columns(), rows(), side_x, side_y, true) +
           in_message(side_x, side_y, step_x, step_y, face_x, face_y);
  }

  /// A flat piece repeats the outermost column or row, as a clamped boundary does.
  template <class Direction>
  __device__ __forceinline__ void put_piece(Direction /*to*/, const patch<Traits>& own,
                                            bool flat_x, bool flat_y) const {
    constexpr int dx = Direction::dx;
    constexpr int dy = Direction::dy;
    constexpr int length = Traits::rim().line_cells(dx, dy);
    constexpr int chunks = Traits::rim().line_chunks(dx, dy);
    constexpr int start = Traits::rim().piece_start(dx, dy);
    constexpr int outer_x = dx > 0 ? Traits::width - 1 : 0;
    constexpr int outer_y = dy > 0 ? Traits::height - 1 : 0;
#pragma unroll
    for (int k = 0; k < radius * chunks; ++k) {
      chunk put;
#pragma unroll
      for (int c = 0; c < Traits::chunk; ++c) {
        const int line = k / chunks;
        const int along = least_of(k % chunks * Traits::chunk + c, length - 1);
        const int x = (dx > 0 ? Traits::width - radius : 0) + (dy == 0 ? line : along);
        const int y = (dy > 0 ? Traits::height - radius : 0) + (dy == 0 ? along : line);
        const T in_row = flat_x ? T(own.cells[y][outer_x]) : T(own.cells[y][x]);
        const T outermost = flat_x ? T(own.cells[outer_y][outer_x]) : T(own.cells[outer_y][x]);
        put.cells[c] = flat_y ? outermost : in_row;
      }
      mine_[start + k] = put;
    }
  }

  /// Copies this thread's pieces into the message for a side, if it lies on that side.
  template <class Direction>
  __device__ __forceinline__ void post(Direction /*to*/) const {
    constexpr rim_layout rim = Traits::rim();
    constexpr int dx = Direction::dx;
    constexpr int dy = Direction::dy;
    if ((dx != 0 && next(at_.x, dx).where != next_patch::in_next_tile) ||
        (dy != 0 && next(at_.y, dy).where != next_patch::in_next_tile)) {
      return;
    }
    for_each_direction<Traits::corners>([&](auto face) {
      constexpr int face_x = decltype(face)::dx;
      constexpr int face_y = decltype(face)::dy;
      if constexpr ((dx == 0 || face_x == dx) && (dy == 0 || face_y == dy)) {
        const chunk* const from = mine_ + rim.piece_start(face_x, face_y);
        chunk* const to = mine_ - rim_of(0, 0) + message(columns(), rows(), dx, dy, false) +
                          in_message(dx, dy, 0, 0, face_x, face_y);
#pragma unroll
        for (int k = 0; k < rim.piece_chunks(face_x, face_y); ++k) to[k] = from[k];
      }
    });
  }

  const placement<Traits>& at_;
  chunk* mine_;
  const chunk* pieces_[3][3] = {};
};

}  // namespace onchip::detail
