// The kernel of a stencil. One description of its fields and phases is run by two back ends, which
// give the same bits: per_step.cuh is a plain kernel, and tiled.cuh does temporal blocking.
//
//   description.cuh    the fields and phases as types; layout.cuh, the same as plain data
//   substeps.cuh       when each phase runs, if some repeat
//   work.cuh           the kernel's parameters
//   windows.cuh        the cells that a thread's updates read; call.cuh calls the functors on them
//   arrays.cuh         the planes in global memory; global_patch.cuh loads them, with
//                      boundaries, into global_windows.cuh
//   monitors.cuh       sources, receivers and observers; point_list.cuh finds a patch's points
//   stop_rule.cuh      the convergence check; exact_sum.cuh makes its sums reproducible
//   register_tile.cuh  one thread of the tiled back end, with halos.cuh and transfer.cuh
//   seams.cuh          lets a short run take one trip through memory
//   marching_tile.cuh  the same in a volume, with slice_*.cuh and pipeline_layout.cuh
//   time_levels.cuh    swaps two volumes in place of a copy
//   tiling.cuh         the geometry of tiles; patch_position.cuh and patch_layout.cuh, of patches
//   layer_map.cuh      the global positions of a rank's layers; ../mpi has the rest
//   shape_probe.cuh    finds reads outside a shape; failure*.* report a failed run
//   branch_probe.cuh   finds divisions and other branches, for the planner
//   kernel_list.cuh    the kernels that a form of run needs
//
// On the host, basic_stencil.hpp has the calls of `stencil`, and phases.hpp checks their types.
// program.hpp erases those, as form.hpp describes, for engine.hpp, which also runs the kernels that
// the Python package compiles. planes.hpp checks the arrays, and memory.hpp owns the buffers.
// launch.hpp enqueues a run, with short_run.hpp, per_step_launch.hpp and routes.hpp. For
// onchip/stencil_planner.cuh, profile.hpp summarises a stencil, fit.hpp validates a plan and
// cost.hpp estimates its time. plan_choice.hpp keeps the plan, and tune.hpp times plans. The other
// files define public argument types.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/grid/barrier.cuh>
#include <onchip/detail/stencil/monitors.cuh>
#include <onchip/detail/stencil/per_step.cuh>
#include <onchip/detail/stencil/tiled.cuh>

namespace onchip::detail {

/// Copies the tables among a phase's arguments to shared memory. Returns whether a barrier must
/// follow.
template <int Phase, class Stencil>
__device__ __forceinline__ bool stage_tables([[maybe_unused]] const stencil_data<Stencil>& data) {
  using arguments = typename Stencil::template phase<Phase>::arguments;
  bool any = false;
  for_each_index<arguments::size>([&](auto k) ONCHIP_INLINED {
    using trait = argument<typename arguments::template at<decltype(k)::value>>;
    trait::stage(data.phases.template get<Phase>().arguments.template get<k>());
    any |= trait::stages;
  });
  return any;
}

/// A block barrier, at which the block exits if an earlier run has failed.
__device__ __forceinline__ void exit_after_failure(message_buffers buffers) {
  buffers.is_trusted = true;
  sync_or_exit(buffers, thread_index() != 0 || !buffers.has_failed());
}

__device__ __forceinline__ void report_if(bool out_of_shape, const message_buffers& buffers) {
  if (out_of_shape && !buffers.has_failed())
    buffers.report(wait_kind::barrier, cause::outside_shape);
}

template <class Work>
__device__ __forceinline__ void begin_run(const Work& work, run_state& state) {
  state.buffers.is_trusted = true;
  bool has_tables = false;
  for_each_index<Work::stencil::phases>(
      [&](auto phase) ONCHIP_INLINED { has_tables |= stage_tables<phase>(work); });
  if (has_tables || work.run.can_fail) exit_after_failure(state.buffers);
  if constexpr (Work::stops) convergence_check<Work>::prepare(work);
}

template <class Work>
__device__ __forceinline__ void end_run(const Work& work, const run_state& state) {
  report_if(state.out_of_shape, state.buffers);
  if (!work.run.keeps_log()) return;
  if (!Work::stops || state.steps == 0) work.run.log->change = 0;
  work.run.log->steps = state.steps;
  work.run.log->converged = state.has_converged ? 1 : 0;
}

template <int Phase, bool AllWhole, class Stencil>
__device__ __forceinline__ void run_one_phase(const phase_launch& launch,
                                              const stencil_data<Stencil>& data,
                                              const message_buffers& buffers) {
  allow_next_kernel();
  if (stage_tables<Phase>(data) || launch.can_fail) {
    wait_for_previous_kernel();
    exit_after_failure(buffers);
  }
  bool out_of_shape = false;
  update_field<Phase, AllWhole>(data, {0, user_array}, {~plane_mask{0}, first_buffer},
                                launch.swaps_levels, launch.step, out_of_shape, launch.is_reversed);
  report_if(out_of_shape, buffers);
  if (launch.log != nullptr && (blockIdx.x | blockIdx.y | threadIdx.x | threadIdx.y) == 0 &&
      (Stencil::rank == 2 || (blockIdx.z | threadIdx.z) == 0)) {
    *launch.log = {0, launch.steps, 0};
  }
}

template <class Work>
__device__ __forceinline__ void run_one_monitor(int index, unsigned step, const Work& work) {
  if (work.run.can_fail) exit_after_failure(work.run.buffers);
  detail::for_each_monitor(work, [&](const auto& monitor, int k) ONCHIP_INLINED {
    if (k == index) monitor.visit_arrays(work, {0, user_array}, step);
  });
}

}  // namespace onchip::detail

// `__grid_constant__` lets a kernel index its parameters without a copy in local memory.
// NOLINTBEGIN(performance-unnecessary-value-param): a kernel takes no reference
namespace onchip_detail {

template <class Backend, class Work>
__global__ void __launch_bounds__(Backend::max_threads, Backend::min_blocks)
    stencil_kernel(const __grid_constant__ Work work) {
  onchip::detail::run_state state{work.run.buffers};
  onchip::detail::begin_run(work, state);
  Backend(work, state).run();
  onchip::detail::end_run(work, state);
}

/// `AllWhole` is that of `global_patch`. With no path for single cells, a kernel needs fewer
/// registers, which gains an H100 occupancy. A short kernel waits for each cache line of parameters
/// that it touches, so those that it rarely needs come last.
template <int Phase, class Stencil, bool AllWhole = false>
__global__ void __launch_bounds__(onchip::detail::per_step_threads,
                                  onchip::detail::global_patch_size<Stencil>::min_blocks)
    phase_kernel(const __grid_constant__ onchip::detail::phase_launch launch,
                 const __grid_constant__ onchip::detail::stencil_data<Stencil> data,
                 const __grid_constant__ onchip::detail::message_buffers buffers) {
  if constexpr (Phase == onchip::detail::copy_phase) {
    onchip::detail::copy_to_user(data, launch.copied, launch.is_reversed);
  } else {
    onchip::detail::run_one_phase<Phase, AllWhole>(launch, data, buffers);
  }
}

/// One monitor's work in one step, on the planes' `user_array`s.
template <class Work>
__global__ void __launch_bounds__(onchip::detail::per_step_threads)
    monitor_kernel(int index, unsigned step, const __grid_constant__ Work work) {
  onchip::detail::run_one_monitor(index, step, work);
}

}  // namespace onchip_detail
// NOLINTEND(performance-unnecessary-value-param)
