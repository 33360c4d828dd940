// The parameters of a stencil's kernels.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/call.cuh>
#include <onchip/detail/stencil/exact_sum.cuh>
#include <onchip/detail/stencil/substeps.cuh>
#include <onchip/detail/stencil/tiling.cuh>
#include <onchip/detail/stencil/windows.cuh>

namespace onchip::detail {

/// The outcome of a run, in device memory, from where `stencil::check` copies it.
struct stencil_log {
  double change;
  unsigned steps;
  unsigned converged;
};

/// The parameters that do not depend on the stencil's types.
struct run_setup {
  int width;
  int height;
  int depth;  // 1 for a two-dimensional field
  boundary sides[side_count];
  bool is_short_x;  // whether some plane is a column narrower
  bool is_short_y;
  bool is_short_z;

  /// The staggered planes that end at a side that is not fixed. The last column or row reads one of
  /// their other cells in place of the missing one, so they cannot be updated in place.
  plane_mask read_past_end;

  unsigned first_step;
  unsigned steps;

  /// A run that leaves no trace: it has no monitors and no log. Its
  /// steps all have the first one's number, since the update may index an array with it.
  bool is_dry_run;
  bool keeps_fields;  // a dry run of one step on the fields themselves, which writes only buffers
  bool can_fail;
  unsigned zero;  // see `prevent_contraction`

  tiling tiles;
  unsigned steps_per_round;  // in substeps
  unsigned stagger;          // the cycles between the starts of two blocks, in each round
  int even_buffer;           // what even rounds write: `user_array` if all planes are aligned
  bool swaps_levels;         // see time_levels.cuh
  bool is_in_place;          // see seams.cuh
  unsigned halo_offset;      // in shared memory, after the tables

  message_buffers buffers;
  stencil_log* log;
  exact_sum (*sums)[2];  // a norm and its scale, for even and for odd checks
  substep_schedule schedule;

  [[nodiscard]] __host__ __device__ unsigned number_of(unsigned steps_before) const {
    return first_step + (is_dry_run ? 0 : steps_before);
  }

  /// Whether the calling thread is the one that writes the log.
  [[nodiscard]] __device__ bool keeps_log() const {
    return block_index() == 0 && thread_index() == 0 && !is_dry_run;
  }
};

template <class... Cells>
__host__ __device__ tuple<fixed_values<Cells>...> fixed_values_for(type_list<Cells...>);

template <class... Phases>
__host__ __device__ tuple<packed_phase<Phases>...> packed_phases_for(type_list<Phases...>);

/// The start of every stencil's `stencil_data`.
struct stencil_extents {
  int width;
  int height;
  int depth;
  int whole_width;  // the columns that all planes have, or 0 if those are no more than the radius
  int whole_height;
  int whole_depth;
  int slices_per_thread;  // of the per-step back end
};

/// What it takes to update cells.
template <class Stencil>
struct stencil_data : stencil_extents {
  using stencil = Stencil;

  decltype(fixed_values_for(typename Stencil::fields::planes{})) fixed;
  decltype(packed_phases_for(typename Stencil::phase_list{})) phases;
  plane_arrays planes[size_t{Stencil::planes}];
  plane_ends<Stencil::radius, Stencil::rank>
      ends[size_t{Stencil::may_be_staggered ? Stencil::planes : 1}];
  typename Stencil::layers layers;

  /// The size that an update sees: that of the whole field, on all ranks.
  [[nodiscard]] __device__ __forceinline__ int3 whole_size() const {
    if constexpr (Stencil::rank == 2) return {width, layers.count(height), 0};
    if constexpr (Stencil::rank == 3) return {width, height, layers.count(depth)};
  }
};

/// A whole run. `Stop` is a `stop_rule` or `no_functor`. A monitor is a source, a receiver or an
/// observer.
template <class Stencil, class Stop, class... Monitors>
struct stencil_work : stencil_data<Stencil> {
  using stop_type = Stop;
  using monitor_types = type_list<Monitors...>;
  static constexpr bool stops = !cuda::std::is_same_v<Stop, no_functor>;
  static constexpr int monitor_count = sizeof...(Monitors);

  run_setup run;
  Stop stop;
  tuple<Monitors...> monitors;
};

/// Stands for a phase that copies some planes, which ends a run that left them in their buffers.
inline constexpr int copy_phase = -1;

/// One phase of one step, which reads each plane's `user_array` and writes its `first_buffer`.
struct phase_launch {
  stencil_log* log;  // null unless this launch writes it
  unsigned steps;    // for the log
  unsigned step;
  bool can_fail;
  bool swaps_levels;
  bool is_reversed;   // see `for_each_patch`
  plane_mask copied;  // see `copy_phase`
};

/// Calls `action(monitor, index)` for each source, and then for each other monitor.
template <class Work, class Action>
__device__ __forceinline__ void for_each_monitor(const Work& work, Action action) {
  for_each_index<2 * Work::monitor_count>([&](auto turn) ONCHIP_INLINED {
    constexpr int k = decltype(turn)::value % Work::monitor_count;
    constexpr bool is_first_turn = k == decltype(turn)::value;
    if constexpr (Work::monitor_types::template at<k>::is_source == is_first_turn) {
      action(work.monitors.template get<k>(), k);
    }
  });
}

/// What each thread keeps for a whole run. It is small, because a tile leaves few registers.
struct run_state {
  message_buffers buffers;
  unsigned steps = 0;  // that are complete
  bool has_converged = false;
  bool out_of_shape = false;
};

}  // namespace onchip::detail
