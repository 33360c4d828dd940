// One thread's share of the tile that its block holds: its patch, and how the others get to see it.
#pragma once

#include <onchip/detail/stencil/windows.cuh>

namespace onchip::detail {

template <class Traits>
class register_tile {
  using T = typename Traits::cell;
  static constexpr bool exchanges = Traits::exchanges;

 public:
  /// `halo_buffer` is where the copy of the rims that is shown next starts. It outlasts the tile,
  /// since slower threads may still be reading the other.
  __device__ __forceinline__ register_tile(const patch_position<Traits>& at, const T& fixed_value,
                                           typename patch_halos<Traits>::slot* memory,
                                           int& halo_buffer)
      : at_(at),
        others_(at_, memory, halo_buffer),
        ghost_(at_.ghost()),
        border_(at_.border()),
        fixed_value_(fixed_value),
        halo_buffer_(halo_buffer) {}

  register_tile(const register_tile&) = delete;
  register_tile& operator=(const register_tile&) = delete;

  [[nodiscard]] __device__ const patch_position<Traits>& at() const { return at_; }
  [[nodiscard]] __device__ const T& cell(int x, int y) const { return own_.cells[y][x]; }

  /// Whether nothing has been loaded yet.
  [[nodiscard]] __device__ bool is_fresh() const { return fresh_; }

  /// Whether this thread computes. Idle ones do too where they can, since a branch around the step
  /// costs an H100 7%.
  [[nodiscard]] __device__ bool steps() const { return !exchanges || at_.is_active(); }

  /// At first all of the tile, and after that its halo.
  __device__ __forceinline__ void load(const field_buffer<T>& from) {
    if (fresh_ && steps() && (!at_.is_active() || at_.straddles())) own_.fill(from, at_);
    if (at_.is_active() && (fresh_ || !exchanges)) {
      own_.load(from, at_, fresh_ ? at_.inside() : ghost_.ring());
    }
    fresh_ = false;
  }

  /// All that the tile owns, or only what lies in the halos of others.
  __device__ __forceinline__ void store(const field_buffer<T>& to, bool all) {
    if (at_.is_active() && (all || !exchanges)) {
      own_.store(to, at_, all ? border_.whole() : border_.ring());
    }
  }

  /// Before the barrier of the first step.
  __device__ __forceinline__ void begin_steps() {
    if (!steps()) return;
    if (is_at_an_edge() && at_.straddles()) own_.fix_up(at_, fixed_value_);
    others_.publish(own_);
    if (is_at_an_edge()) finish_publishing();
  }

  /// After the barrier. `next(column, row, window, views...)` is the new value of a cell.
  ///
  /// The loads for the next row come before the stores of this one, since the compiler keeps the
  /// two in order. So shared memory works all through the step, and nothing waits for it.
  template <class Next, class... Views>
  __device__ __forceinline__ void advance(Next next, Views&&... views) {
    others_.move_publishing(to_other_copy());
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
      if constexpr (Traits::halo_buffers == 2) others_.publish_row(own_, row);
    }
  }

  /// By all threads, before the next barrier.
  __device__ __forceinline__ void end_step() {
    if constexpr (Traits::halo_buffers == 1) {
      __syncthreads();
      if (steps()) others_.publish(own_);
    }
    if (is_at_an_edge()) {
      if (at_.straddles()) {
        own_.fix_up(at_, fixed_value_);
        // Others read a cell past the field's end only by way of a corner, or from further away.
        if (Traits::radius > 1 || Traits::corners) others_.publish(own_);
      }
      finish_publishing();
    }
    others_.move_reading(to_other_copy());
    halo_buffer_ += to_other_copy();
  }

 private:
  [[nodiscard]] __device__ __forceinline__ bool is_at_an_edge() const {
    return at_.is_active() && (exchanges || at_.straddles() || others_.needs_flattening());
  }

  __device__ __forceinline__ void finish_publishing() const {
    if (others_.needs_flattening()) others_.flatten(own_);
    if constexpr (exchanges) others_.post();
  }

  [[nodiscard]] __device__ int to_other_copy() const {
    const int copy = Traits::halo().all_halos(at_.x.line().threads, at_.y.line().threads);
    return Traits::halo_buffers == 2 ? copy - 2 * halo_buffer_ : 0;
  }

  const patch_position<Traits>&
      at_;  // as a member that `others_` refers to, it would go to the stack
  patch_halos<Traits> others_;
  kept_set ghost_;
  kept_set border_;
  const T& fixed_value_;
  int& halo_buffer_;
  patch<Traits> own_{};  // or the last tile's cells would hold registers until the first load
  bool fresh_ = true;
};

}  // namespace onchip::detail
