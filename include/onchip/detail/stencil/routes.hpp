// The arrays that each launch of the per-step back end reads and writes.
#pragma once

#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/layout.cuh>
#include <onchip/detail/stencil/work.cuh>

namespace onchip::detail {

/// A phase that reads the neighbours in a plane that it writes moves that plane to its other array.
/// In a run these are the user's array and the buffer, and a plane that ends in the buffer is
/// copied back. `apply` only reads the user's array. A plane then moves between its result and the
/// buffer, and starts in the one from which it ends in the result.
class plane_routes {
 public:
  /// `results` is null in a run.
  plane_routes(const stencil_layout& layout, const run_setup& run, const plane_arrays* planes,
               const pitched_array* results)
      : layout_(layout), run_(run), planes_(planes), results_(results) {}

  /// Sets each plane's `user_array` to what the phase reads, and `first_buffer` to what it writes.
  void route(int phase, plane_arrays* launched) {
    for (int plane = 0; plane < layout_.field_planes; ++plane) {
      launched[plane].buffers[user_array] = current(plane);
      const plane_mask bit = plane_mask{1} << plane;
      if ((layout_.writes[phase] & bit) == 0) continue;
      const bool is_first_write = results_ != nullptr && (started_ & bit) == 0;
      // The first write starts from the parity of all the moves in the step.
      for (int later = phase; is_first_write && later < layout_.phases; ++later) {
        if (run_.schedule.count[later] % 2 != 0) in_buffer_ ^= moves(later) & bit;
      }
      in_buffer_ ^= moves(phase) & bit;
      started_ |= bit;
      launched[plane].buffers[first_buffer] = current(plane);
    }
  }

  /// The same for one of the pairs of steps that swap time levels, which come before any other.
  void route_swap(unsigned step, plane_arrays* launched) const {
    const bool is_even = step % 2 == 0;
    for (int plane = 0; plane < layout_.field_planes; ++plane) {
      const pitched_array* const arrays = planes_[plane].buffers;
      launched[plane].buffers[user_array] = arrays[is_even ? user_array : second_buffer];
      launched[plane].buffers[first_buffer] = arrays[is_even ? second_buffer : user_array];
    }
  }

  /// The same for a trial step, which writes only buffers. A plane that moves for a second time is
  /// read as it was before the step.
  void route_trial(int phase, plane_arrays* launched) {
    for (int plane = 0; plane < layout_.field_planes; ++plane) {
      const pitched_array* const arrays = planes_[plane].buffers;
      const bool reads_buffer = has_plane(started_ & ~moves(phase), plane);
      launched[plane].buffers[user_array] = arrays[reads_buffer ? first_buffer : user_array];
      launched[plane].buffers[first_buffer] = arrays[first_buffer];
    }
    started_ |= layout_.writes[phase];
  }

  [[nodiscard]] plane_mask in_buffer() const { return in_buffer_; }

 private:
  [[nodiscard]] plane_mask moves(int phase) const {
    return layout_.moves(phase) | (layout_.writes[phase] & run_.read_past_end);
  }

  [[nodiscard]] const pitched_array& current(int plane) const {
    if (has_plane(in_buffer_, plane)) return planes_[plane].buffers[first_buffer];
    if (results_ != nullptr && has_plane(started_, plane)) return results_[plane];
    return planes_[plane].buffers[user_array];
  }

  const stencil_layout& layout_;
  const run_setup& run_;
  const plane_arrays* planes_;
  const pitched_array* results_;
  plane_mask started_ = 0;  // the planes that have been written
  plane_mask in_buffer_ = 0;
};

}  // namespace onchip::detail
