// One thread's part of the tile that its block holds in registers, and the phases of a time step.
#pragma once

#include <onchip/detail/stencil/windows.cuh>

namespace onchip::detail {

template <class Traits>
class register_tile {
  using T = typename Traits::cell;
  static constexpr bool exchanges = Traits::exchanges;

 public:
  /// `halo_buffer` is the offset of the halo buffer to publish in first. It persists from tile to
  /// tile, because slower threads may still be reading the other buffer for the previous tile.
  __device__ __forceinline__ register_tile(const patch_position<Traits>& at, const T& fixed_value,
                                           typename patch_halos<Traits>::slot* memory,
                                           int& halo_buffer)
      : at_(at),
        halos_(at_, memory, halo_buffer),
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

  /// Whether this thread runs the update. Except in the exchange method idle threads run it too,
  /// because a branch around the step costs an H100 7%.
  [[nodiscard]] __device__ bool computes() const { return !exchanges || at_.is_active(); }

  /// The first call loads the whole patch, and later calls only its cells in the ghost zone.
  __device__ __forceinline__ void load(const field_buffer<T>& from) {
    if (fresh_ && computes() && (!at_.is_active() || at_.straddles())) own_.fill(from, at_);
    if (at_.is_active() && (fresh_ || !exchanges)) {
      own_.load(from, at_, fresh_ ? at_.inside() : ghost_.ring());
    }
    fresh_ = false;
  }

  /// Stores all owned cells if `all` is set, and otherwise only those in other tiles' ghost zones.
  __device__ __forceinline__ void store(const field_buffer<T>& to, bool all) {
    if (at_.is_active() && (all || !exchanges)) {
      own_.store(to, at_, all ? border_.whole() : border_.ring());
    }
  }

  /// Publishes the halo for a round's first step. It must precede that step's barrier.
  __device__ __forceinline__ void begin_steps() {
    if (!computes()) return;
    if (is_at_an_edge() && at_.straddles()) own_.apply_boundary(at_, fixed_value_);
    halos_.publish(own_);
    if (is_at_an_edge()) finish_halo();
  }

  /// Computes one step, after its barrier. `next(column, row, window, views...)` is a cell's new
  /// value. The next row's loads are issued before this row's halo stores, because the compiler
  /// will not reorder the two. Shared memory's latency then overlaps with arithmetic throughout.
  template <class Next, class... Views>
  __device__ __forceinline__ void advance(Next next, Views&&... views) {
    halos_.shift_write_pointer(to_other_buffer());
    cell_window<Traits> cells(own_, halos_);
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
      if constexpr (Traits::halo_buffers == 2) halos_.publish_row(own_, row);
    }
  }

  /// Completes the halo for the next step. All threads must call it before that step's barrier.
  __device__ __forceinline__ void end_step() {
    if constexpr (Traits::halo_buffers == 1) {
      __syncthreads();  // all reads of the single buffer must finish before it is overwritten
      if (computes()) halos_.publish(own_);
    }
    if (is_at_an_edge()) {
      if (at_.straddles()) {
        own_.apply_boundary(at_, fixed_value_);
        // Other threads read a cell past the field's end only diagonally, or at a radius above 1.
        if (Traits::radius > 1 || Traits::corners) halos_.publish(own_);
      }
      finish_halo();
    }
    halos_.shift_read_pointers(to_other_buffer());
    halo_buffer_ += to_other_buffer();
  }

 private:
  /// Whether the thread may have a boundary condition to apply, or messages to pack.
  [[nodiscard]] __device__ __forceinline__ bool is_at_an_edge() const {
    return at_.is_active() && (exchanges || at_.straddles() || halos_.needs_clamping());
  }

  __device__ __forceinline__ void finish_halo() const {
    if (halos_.needs_clamping()) halos_.clamp_pieces(own_);
    if constexpr (exchanges) halos_.pack_messages();
  }

  /// The signed offset from the current halo buffer to the other, or 0 if there is only one.
  [[nodiscard]] __device__ int to_other_buffer() const {
    const int size = Traits::halo().all_halos(at_.x.line().threads, at_.y.line().threads);
    return Traits::halo_buffers == 2 ? size - 2 * halo_buffer_ : 0;
  }

  // A reference, because a member that `halos_` pointed to would be placed in local memory.
  const patch_position<Traits>& at_;
  patch_halos<Traits> halos_;
  packed_cell_set ghost_;
  packed_cell_set border_;
  const T& fixed_value_;
  int& halo_buffer_;
  // Initialised, or the previous tile's cells would stay live in registers until the first load.
  patch<Traits> own_{};
  bool fresh_ = true;
};

}  // namespace onchip::detail
