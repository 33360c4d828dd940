// The per-step back end, which reads and writes global memory in every phase, as a plain kernel
// does. It runs any stencil, and is the fastest for a short run.
//
// A plain `run` launches a kernel for each phase and, in a volume, for each monitor. With a
// convergence check or a field's monitors, and for a long run on a small field, one cooperative
// launch makes all passes over the field, with a grid barrier after each.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/grid/barrier.cuh>
#include <onchip/detail/stencil/global_patch.cuh>
#include <onchip/detail/stencil/stop_rule.cuh>
#include <onchip/detail/stencil/time_levels.cuh>
#include <onchip/detail/stencil/work.cuh>

namespace onchip::detail {

inline constexpr int per_step_threads = 256;

/// Calls `action(memory)` with each `global_patch` of this thread, in a grid-stride loop. In a
/// volume the action must cover that many `slices` from there on.
///
/// Blocks start in the order of their indices. On a large field every other launch `is_reversed`,
/// so that it begins with the rows that the one before left in L2. That gains an H200 2% to 8%, but
/// can slow a volume, which therefore ignores it.
template <bool AllWhole = false, class Stencil, class Action>
__device__ __forceinline__ void for_each_patch(const stencil_data<Stencil>& data, int slices,
                                               bool is_reversed, Action action) {
  using size = global_patch_size<Stencil>;
  constexpr bool has_depth = Stencil::rank == 3;
  const unsigned block_y = !has_depth && is_reversed ? gridDim.y - 1 - blockIdx.y : blockIdx.y;
  const auto left = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * size::width;
  const auto top = static_cast<int>(block_y * blockDim.y + threadIdx.y) * size::height;
  const auto front =
      has_depth ? static_cast<int>(blockIdx.z * blockDim.z + threadIdx.z) * slices : 0;
  if (left >= data.width || top >= data.height || (has_depth && front >= data.depth)) return;
  const auto across = static_cast<int>(gridDim.x * blockDim.x) * size::width;
  const auto down = static_cast<int>(gridDim.y * blockDim.y) * size::height;
  const auto along = static_cast<int>(gridDim.z * blockDim.z) * slices;
#pragma unroll 1
  for (int x = left, y = top, z = front;;) {
    action(global_patch<stencil_data<Stencil>, size::width, size::height, AllWhole>(data, x, y, z));
    if (across < data.width - x) {
      x += across;
    } else if (down < data.height - y) {
      x = left;
      y += down;
    } else if (has_depth && along < data.depth - z) {
      x = left;
      y = top;
      z += along;
    } else {
      return;
    }
  }
}

/// One phase over the whole field. All threads of the grid call it.
template <int Phase, bool AllWhole = false, class Stencil>
__device__ __forceinline__ void update_field(const stencil_data<Stencil>& data, locations from,
                                             locations to, bool swaps_levels, unsigned step,
                                             bool& out_of_shape, bool is_reversed = false) {
  using size = global_patch_size<Stencil>;
  constexpr bool has_queues = size::template has_queues<Phase>;
  constexpr int older = time_levels_in(Stencil::layout).before;
  const plane_mask stored =
      older >= 0 && swaps_levels ? ~(plane_mask{1} << max_of(older, 0)) : ~plane_mask{0};
  const int slices = data.slices_per_thread;
  detail::for_each_patch<AllWhole>(data, slices, is_reversed, [&](auto memory) ONCHIP_INLINED {
    windows<Stencil, typename Stencil::template reads<Phase>, size::width, size::height> old;
    wait_for_previous_kernel();  // as late as possible, so that the start of a launch overlaps it
    if constexpr (has_queues) memory.template load<window_part::queue>(old, from);
    const int end = min_of(memory.slice() + data.slices_per_thread, data.depth);
#pragma unroll 1
    do {
      if (Stencil::rank == 3 && memory.slice() + 1 < end) memory.prefetch(old, from);
      memory.template load<has_queues ? window_part::rest : window_part::all>(old, from);
      patch<Stencil, size::width, size::height> next;
      memory.for_each_cell([&](int column, int row) ONCHIP_INLINED {
        update_cell<Stencil, Phase>(data.phases.template get<Phase>(),
                                    memory.site_at(old, column, row, step, out_of_shape), next);
      });
      memory.template store<Stencil::template writes<Phase>>(next, to, stored);
      for_each_index<has_queues ? Stencil::planes : 0>(
          [&](auto plane) ONCHIP_INLINED { detail::advance_queue(old.template at<plane>()); });
      memory.move_to_next_slice();
    } while (Stencil::rank == 3 && memory.slice() < end);
  });
}

/// Copies the planes that are in their buffers to the user's arrays.
template <class Stencil>
__device__ __forceinline__ void copy_to_user(const stencil_data<Stencil>& data, plane_mask moved,
                                             bool is_reversed = false) {
  using size = global_patch_size<Stencil>;
  detail::for_each_patch(data, 1, is_reversed, [&](const auto& memory) ONCHIP_INLINED {
    patch<Stencil, size::width, size::height> cells;
    memory.load(cells, {moved, first_buffer});
    memory.template store<Stencil::written>(cells, {0, user_array}, moved);
  });
}

/// All steps of a run in one launch.
template <class Work>
class per_step_backend {
  using stencil = typename Work::stencil;

 public:
  static constexpr int max_threads = per_step_threads;
  static constexpr int min_blocks = global_patch_size<stencil>::min_blocks;

  __device__ __forceinline__ per_step_backend(const Work& work, run_state& state)
      : work_(work), state_(state) {}

  __device__ __forceinline__ void run() {
#pragma unroll 1
    while (state_.steps != work_.run.steps && !state_.has_converged) {
      const unsigned step = work_.run.number_of(state_.steps++);
      const substep_schedule& schedule = work_.run.schedule;
      unsigned substep = 0;
#pragma unroll 1
      do {
        detail::for_each_index(indices<stencil::phases>{}, [&](auto phase) ONCHIP_INLINED {
          if (!stencil::repeats || schedule.runs(phase, substep)) run_phase<phase>(step);
        });
      } while (stencil::repeats && ++substep != schedule.substeps);
      detail::for_each_monitor(work_, [&](const auto& monitor, int /*index*/) ONCHIP_INLINED {
        if (work_.run.is_dry_run || !monitor.is_due(step)) return;
        monitor.visit_arrays(work_, current_, step);
        grid_barrier(state_.buffers, wait_kind::barrier);
      });
      if constexpr (Work::stops) {
        if (!work_.stop.is_due(state_.steps, work_.run.steps)) continue;
        const locations before{current_.moved ^ stencil::written, first_buffer};
        convergence_check<Work>(work_, state_, before, current_).run();
      }
    }
    if (current_.moved != 0 && !work_.run.keeps_fields) detail::copy_to_user(work_, current_.moved);
  }

 private:
  static constexpr bool can_swap = time_levels_in(stencil::layout).before >= 0;

  /// A plane whose neighbours the phase does not read is updated in place, unless a check needs it.
  template <int Phase>
  __device__ __forceinline__ void run_phase(unsigned step) {
    constexpr plane_mask moving = needs_previous_step<typename Work::stop_type>
                                      ? stencil::template writes<Phase>
                                      : stencil::template moves<Phase>;
    // An odd step at the end goes through the buffer.
    const bool swaps =
        can_swap && work_.run.swaps_levels && state_.steps <= (work_.run.steps & ~1U);
    if constexpr (can_swap) current_.buffer = swaps ? second_buffer : first_buffer;
    locations from = current_;
    constexpr plane_mask written = stencil::template writes<Phase>;
    const plane_mask staggered = stencil::may_be_staggered ? work_.run.read_past_end : 0;
    const plane_mask moved = (swaps ? stencil::written : moving) | (written & staggered);
    current_.moved ^= moved;
    if (work_.run.keeps_fields) {
      // A plane that moves for a second time is read as it was before the step.
      current_.moved = from.moved | written;
      from.moved &= ~moved;
    }
    update_field<Phase>(work_, from, current_, swaps, step, state_.out_of_shape);
    grid_barrier(state_.buffers, wait_kind::barrier);
  }

  const Work& work_;
  run_state& state_;
  locations current_{0, first_buffer};
};

}  // namespace onchip::detail
