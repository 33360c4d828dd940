// One thread's share of the tile that its block holds: its patch, and how the others get to see it.
#pragma once

#include <onchip/detail/stencil/windows.cuh>

namespace onchip::detail {

template <class Traits>
class held_tile {
  using T = typename Traits::cell;
  static constexpr bool exchanges = Traits::exchanges;

 public:
  /// `rim_copy` is where the copy of the rims that is shown next starts. It outlasts the tile,
  /// since slower threads may still be reading the other.
  __device__ __forceinline__ held_tile(const placement<Traits>& at, const T& fixed_value,
                                       typename rims<Traits>::slot* memory, int& rim_copy)
      : at_(at),
        others_(at_, memory, rim_copy),
        halo_(at_.halo()),
        border_(at_.border()),
        fixed_value_(fixed_value),
        rim_copy_(rim_copy) {}

  held_tile(const held_tile&) = delete;
  held_tile& operator=(const held_tile&) = delete;

  [[nodiscard]] __device__ const placement<Traits>& at() const { return at_; }
  [[nodiscard]] __device__ const T& cell(int x, int y) const { return own_.cells[y][x]; }

  /// Whether nothing has been loaded yet.
  [[nodiscard]] __device__ bool is_fresh() const { return fresh_; }

  /// Whether this thread computes. Idle ones do too where they can, since a branch around the step
  /// costs an H100 7%.
  [[nodiscard]] __device__ bool steps() const { return !exchanges || at_.is_active(); }

  /// At first all of the tile, and after that its halo.
  __device__ __forceinline__ void load(const image<T>& from) {
    if (fresh_ && steps() && (!at_.is_active() || at_.straddles())) own_.fill(from, at_);
    if (at_.is_active() && (fresh_ || !exchanges)) {
      own_.load(from, at_, fresh_ ? at_.inside() : halo_.ring());
    }
    fresh_ = false;
  }

  /// All that the tile owns, or only what lies in the halos of others.
  __device__ __forceinline__ void store(const image<T>& to, bool all) {
    if (at_.is_active() && (all || !exchanges)) {
      own_.store(to, at_, all ? border_.whole() : border_.ring());
    }
  }

  /// Before the barrier of the first step.
  __device__ __forceinline__ void begin_steps() {
    if (!steps()) return;
    if (is_at_an_edge() && at_.straddles()) own_.mend(at_, fixed_value_);
    others_.show(own_);
    if (is_at_an_edge()) finish_showing();
  }

  /// After the barrier. `next(column, row, window, views...)` is the new value of a cell.
  ///
  /// The loads for the next row come before the stores of this one, since the compiler keeps the
  /// two in order. So shared memory works all through the step, and nothing waits for it.
  template <class Next, class... Views>
  __device__ __forceinline__ void advance(Next next, Views&&... views) {
    others_.move_showing(to_other_copy());
    cell_window<Traits> cells(own_, others_);
#pragma unroll
    for (int row = -2 * Traits::radius - 1; row < Traits::height; ++row) {
      if (row + 1 < Traits::height) {
        cells.fetch(row + 1 + Traits::radius);
        (views.fetch(row + 1 + Traits::radius), ...);
      }
      if (row < 0) continue;
#pragma unroll
      for (int column = 0; column < Traits::width; ++column) {
        own_.cells[row][column] = next(column, row, cells, views...);
      }
      if constexpr (Traits::rim_copies == 2) others_.show_row(own_, row);
    }
  }

  /// By all threads, before the next barrier.
  __device__ __forceinline__ void end_step() {
    if constexpr (Traits::rim_copies == 1) {
      __syncthreads();
      if (steps()) others_.show(own_);
    }
    if (is_at_an_edge()) {
      if (at_.straddles()) {
        own_.mend(at_, fixed_value_);
        // Others read a cell past the field's end only by way of a corner, or from further away.
        if (Traits::radius > 1 || Traits::corners) others_.show(own_);
      }
      finish_showing();
    }
    others_.move_reading(to_other_copy());
    rim_copy_ += to_other_copy();
  }

 private:
  [[nodiscard]] __device__ __forceinline__ bool is_at_an_edge() const {
    return at_.is_active() && (exchanges || at_.straddles() || others_.needs_flattening());
  }

  __device__ __forceinline__ void finish_showing() const {
    if (others_.needs_flattening()) others_.flatten(own_);
    if constexpr (exchanges) others_.post();
  }

  [[nodiscard]] __device__ int to_other_copy() const {
    const int copy = Traits::rim().all_rims(at_.x.line().threads, at_.y.line().threads);
    return Traits::rim_copies == 2 ? copy - 2 * rim_copy_ : 0;
  }

  const placement<Traits>& at_;  // as a member that `others_` refers to, it would go to the stack
  rims<Traits> others_;
  kept_set halo_;
  kept_set border_;
  const T& fixed_value_;
  int& rim_copy_;
  patch<Traits> own_{};  // or the last tile's cells would hold registers until the first load
  bool fresh_ = true;
};

}  // namespace onchip::detail
