// Enqueues the kernels of the per-step back end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <onchip/budget.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/stencil/form.hpp>
#include <onchip/detail/stencil/routes.hpp>

namespace onchip::detail {

/// A cooperative launch takes as much of the grid as can be resident. So does one with shared
/// memory, since each block copies the tables.
ONCHIP_LOCAL inline void enqueue_kernel(erased_kernel kernel,
                                        std::initializer_list<const void*> arguments,
                                        launch_parameters launch) {
  kernel_info& info = prepare(kernel.address, launch.shared_bytes, kernel.handle);
  if (launch.cooperative || launch.shared_bytes != 0) {
    const unsigned threads = launch.block.x * launch.block.y * launch.block.z;
    const unsigned most =
        max_of(resident_blocks(info, threads, launch.shared_bytes, launch.stream), 1U);
    launch.grid.x = min_of(launch.grid.x, most);
    launch.grid.y = min_of(launch.grid.y, most / launch.grid.x);
    launch.grid.z = min_of(launch.grid.z, most / launch.grid.x / launch.grid.y);
  }
  if (!launch.cooperative) launch.handle = info.handle;
  launch.is_dependent &= info.ptx_version >= 90;  // older code does not wait
  check(detail::enqueue(kernel, launch, arguments.begin()), "launch the stencil");
}

/// Each call changes the `planes` of the work, which must be set again before the next.
class ONCHIP_LOCAL per_step_launcher {
 public:
  per_step_launcher(const stencil_layout& layout, const work_ref& work, std::size_t table_bytes,
                    cudaStream_t stream)
      : layout_(layout),
        work_(work),
        data_(*work.extents),
        run_(*work.run),
        patch_(global_patch_for(layout)),
        sm_count_(sm_count_of(stream)),
        launch_(size_the_grid(table_bytes, stream)) {}

  /// A whole run, or a trial step.
  void run() {
    const bool has_both = work_.form->has(first_phase_slot) && work_.form->has(per_step_slot);
    if (has_both ? !prefers_launches() : work_.form->has(per_step_slot)) {
      launch_.cooperative = true;
      enqueue_kernel(work_.form->at(per_step_slot), {&data_}, launch_);
    } else if (run_.steps != 0) {
      launch_phases(nullptr);
    } else if (!run_.is_dry_run) {
      check(cudaMemsetAsync(run_.log, 0, sizeof *run_.log, launch_.stream), "clear the outcome");
    }
  }

  /// Launches a kernel for each phase of each step, from the user's arrays to `results`, which is
  /// null unless this is an `apply`.
  void launch_phases(const pitched_array* results) {
    // The kernel for whole patches gains occupancy, which takes more than a wave of blocks to use.
    // On an H100 it is 4% faster for 4,096 x 4,096 cells, and 8% slower for 1,000 x 1,000.
    const bool is_large = layout_.rank == 3 || count_of(launch_.grid) > std::size_t{8} * sm_count_;
    plane_arrays planes[max_planes];
    std::copy_n(work_.planes, layout_.planes, planes);
    plane_routes routes(layout_, run_, planes, results);
    phase_launch one{
        run_.is_dry_run ? nullptr : run_.log, run_.steps, 0, run_.can_fail, false, false, 0};
    launch_parameters launch = launch_;
    const auto launch_phase = [&](int phase, unsigned step) {
      route(routes, phase, step, one.swaps_levels);
      const int slot = first_phase_slot + 2 * phase + (is_large && are_patches_whole() ? 1 : 0);
      enqueue_kernel(work_.form->at(slot), {&one, &data_, &run_.buffers}, launch);
      launch.is_dependent = true;
      one.log = nullptr;
      one.is_reversed = is_large && !one.is_reversed;
    };
    for (unsigned step = 0; step < run_.steps; ++step) {
      one.step = run_.number_of(step);
      one.swaps_levels = run_.swaps_levels && step < (run_.steps & ~1U);
      for (unsigned substep = 0; substep < run_.schedule.substeps; ++substep) {
        for (int phase = 0; phase < layout_.phases; ++phase) {
          if (run_.schedule.runs(phase, substep)) launch_phase(phase, step);
        }
      }
      if (!work_.monitors.empty() && !run_.is_dry_run) launch_monitors(one.step);
    }
    std::copy_n(planes, layout_.planes, work_.planes);
    if (routes.in_buffer() != 0) copy(routes.in_buffer(), one.is_reversed);
  }

  /// Copies those planes from their `first_buffer` to their `user_array`.
  void copy(plane_mask planes, bool is_reversed = false) const {
    const phase_launch one{nullptr, 0, 0, false, false, is_reversed, planes};
    enqueue_kernel(work_.form->at(copy_slot), {&one, &data_, &run_.buffers},
                   {launch_.grid, launch_.block, 0, launch_.stream});
  }

 private:
  void route(plane_routes& routes, int phase, unsigned step, bool swaps_levels) const {
    if (run_.keeps_fields) {
      routes.route_trial(phase, work_.planes);
    } else if (swaps_levels) {
      routes.route_swap(step, work_.planes);
    } else {
      routes.route(phase, work_.planes);
    }
  }

  /// As many as leave about two blocks for each SM, up to those that repay filling the queues.
  [[nodiscard]] int slices_per_thread() const {
    const reach reads = layout_.widest_reach();
    const int most = patch_.is_wide ? 1 : 2 * (reads.front + reads.back);
    const double cells = 1.0 * data_.width * data_.height * data_.depth;
    const double blocks = cells / (patch_.width * patch_.height * per_step_threads);
    int slices = 1;
    while (2 * slices <= most && blocks / (2 * slices) >= 1.8 * sm_count_) slices *= 2;
    return slices;
  }

  /// A thread for each patch. It sets how many slices each takes. If that is one, a block spans
  /// several, so that L1 serves most of the reads along z.
  launch_parameters size_the_grid(std::size_t table_bytes, cudaStream_t stream) {
    data_.slices_per_thread = slices_per_thread();
    const auto columns = static_cast<unsigned>(ceil_div(data_.width, patch_.width));
    const auto rows = static_cast<unsigned>(ceil_div(data_.height, patch_.height));
    const auto slices = static_cast<unsigned>(ceil_div(data_.depth, data_.slices_per_thread));
    const bool marches = data_.slices_per_thread > 1;
    const unsigned threads = per_step_threads / (marches ? 1 : min_of(slices, 4U));
    const bool fills_warps = marches && (columns - 1) % 32 >= 16;
    const unsigned usual = data_.depth == 1 ? 64 : fills_warps ? 32 : 16;
    const unsigned across = min_of(columns, max_of(usual, threads / rows));
    const unsigned down = min_of(rows, threads / across);
    const dim3 block(across, down, min_of(min_of(slices, 64U), per_step_threads / (across * down)));
    const dim3 grid(ceil_div(columns, block.x), min_of(ceil_div(rows, block.y), 65535U),
                    min_of(ceil_div(slices, block.z), 65535U));
    return {grid, block, table_bytes, stream};
  }

  /// Separate launches are the faster, but take the host about 3 us each. That does not matter for
  /// a few, for a large field, or in a graph of moderate size.
  [[nodiscard]] bool prefers_launches() const {
    double passes = 0;
    for (int phase = 0; phase < layout_.phases; ++phase) {
      passes += 1.0 * run_.steps * run_.schedule.count[phase];
    }
    const double words = 1.0 * run_.width * run_.height * run_.depth * layout_.all_words();
    if (passes <= 4) return true;
    return capture_id(launch_.stream) != 0 ? passes <= 4096 : words > 1 << 21;
  }

  /// Whether every patch of a launch lies within all planes, and can be moved in chunks.
  [[nodiscard]] bool are_patches_whole() const {
    bool whole = data_.whole_width == data_.width && data_.width % patch_.width == 0 &&
                 data_.whole_height == data_.height && data_.height % patch_.height == 0 &&
                 (layout_.rank == 2 || data_.whole_depth == data_.depth);
    for (int plane = 0; plane < layout_.planes; ++plane) {
      const auto& buffers = work_.planes[plane].buffers;
      whole &= buffers[user_array].is_aligned && buffers[first_buffer].is_aligned;
      for (const pitched_array& array : buffers) {
        whole &= layout_.rank == 2 || array.slice_bytes <= ~0U;
      }
    }
    return whole;
  }

  /// Launches a kernel for each monitor that is due, sources first, on what the last phase wrote.
  void launch_monitors(unsigned step) const {
    for (int plane = 0; plane < layout_.field_planes; ++plane) {
      pitched_array* const buffers = work_.planes[plane].buffers;
      if (has_plane(layout_.writes[layout_.phases - 1], plane)) {
        buffers[user_array] = buffers[first_buffer];
      }
    }
    for (const bool sources : {true, false}) {
      int index = 0;
      for (const monitor_schedule& monitor : work_.monitors) {
        if (monitor.is_source == sources && monitor.is_due(step)) {
          const std::size_t blocks =
              min_of(ceil_div<std::size_t>(monitor.cell_count, per_step_threads),
                     std::size_t{8} * sm_count_);
          enqueue_kernel(work_.form->at(monitor_slot), {&index, &step, &data_},
                         {static_cast<unsigned>(blocks), per_step_threads, 0, launch_.stream});
        }
        ++index;
      }
    }
  }

  const stencil_layout& layout_;
  const work_ref& work_;
  stencil_extents& data_;
  const run_setup& run_;
  global_patch_layout patch_;
  unsigned sm_count_;
  launch_parameters launch_;
};

}  // namespace onchip::detail
