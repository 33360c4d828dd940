// Enqueues the kernels of the per-step back end.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/stencil/kernel.cuh>
#include <onchip/detail/stencil/routes.hpp>

namespace onchip::detail {

/// A cooperative launch takes as much of the grid as can be resident. So does one with shared
/// memory, since each block copies the tables.
template <class Work>
static void enqueue_kernel(void (*kernel)(Work), const Work& work, launch_parameters launch) {
  static_assert(sizeof(Work) <= max_parameter_bytes,
                "onchip: a stencil's arguments exceed 32,764 bytes; move a table from place::param "
                "to another place");
  kernel_info& info = prepare(reinterpret_cast<const void*>(kernel), launch.shared_bytes);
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
  check(detail::enqueue(kernel, launch, work), "launch the stencil");
}

/// As many as leave about two blocks for each SM, up to those that repay filling the queues.
template <class Stencil>
int slices_per_thread(const stencil_data<Stencil>& data, cudaStream_t stream) {
  using size = global_patch_size<Stencil>;
  constexpr reach reads = Stencil::layout.widest_reach();
  const int most = size::is_wide ? 1 : 2 * (reads.front + reads.back);
  const double cells = 1.0 * data.width * data.height * data.depth;
  const double blocks = cells / (size::width * size::height * per_step_threads);
  int slices = 1;
  while (2 * slices <= most && blocks / (2 * slices) >= 1.8 * sm_count_of(stream)) slices *= 2;
  return slices;
}

/// A thread for each patch. It sets how many slices each takes. If that is one, a block spans
/// several, so that L1 serves most of the reads along z.
template <class Stencil>
launch_parameters per_step_launch(stencil_data<Stencil>& data, std::size_t table_bytes,
                                  cudaStream_t stream) {
  using size = global_patch_size<Stencil>;
  data.slices_per_thread = detail::slices_per_thread(data, stream);
  const auto columns = static_cast<unsigned>(ceil_div(data.width, size::width));
  const auto rows = static_cast<unsigned>(ceil_div(data.height, size::height));
  const auto slices = static_cast<unsigned>(ceil_div(data.depth, data.slices_per_thread));
  const bool marches = data.slices_per_thread > 1;
  const unsigned threads = per_step_threads / (marches ? 1 : min_of(slices, 4U));
  const bool fills_warps = marches && (columns - 1) % 32 >= 16;
  const unsigned usual = data.depth == 1 ? 64 : fills_warps ? 32 : 16;
  const unsigned across = min_of(columns, max_of(usual, threads / rows));
  const unsigned down = min_of(rows, threads / across);
  const dim3 block(across, down, min_of(min_of(slices, 64U), per_step_threads / (across * down)));
  const dim3 grid(ceil_div(columns, block.x), min_of(ceil_div(rows, block.y), 65535U),
                  min_of(ceil_div(slices, block.z), 65535U));
  return {grid, block, table_bytes, stream};
}

/// Copies those planes from their `first_buffer` to their `user_array`.
template <class Stencil>
static void enqueue_copy(stencil_data<Stencil> data, plane_mask planes, cudaStream_t stream) {
  const launch_parameters launch = detail::per_step_launch(data, 0, stream);
  detail::enqueue_kernel(onchip_detail::phase_kernel<copy_phase, Stencil>,
                         {nullptr, 0, 0, false, false, planes, data, {}}, launch);
}

/// Whether every patch of a launch lies within all planes, and can be moved in chunks.
template <class Stencil>
bool are_patches_whole(const stencil_data<Stencil>& data) {
  using size = global_patch_size<Stencil>;
  bool whole = data.whole_width == data.width && data.width % size::width == 0 &&
               data.whole_height == data.height && data.height % size::height == 0 &&
               (Stencil::rank == 2 || data.whole_depth == data.depth);
  for (const plane_arrays& plane : data.planes) {
    whole &= plane.buffers[user_array].is_aligned && plane.buffers[first_buffer].is_aligned;
    for (const pitched_array& array : plane.buffers) {
      whole &= Stencil::rank == 2 || array.slice_bytes <= ~0U;
    }
  }
  return whole;
}

/// Launches a kernel for each phase of each step, from the user's arrays to `results`, which may be
/// null for a run in place. It calls `after_step(number, planes)` with the arrays that it launched.
template <class Stencil, class AfterStep, int... Phases>
static void enqueue_phases(const stencil_data<Stencil>& data, const run_setup& run,
                           const pitched_array* results, launch_parameters launch,
                           const AfterStep& after_step,
                           cuda::std::integer_sequence<int, Phases...> /*all*/) {
  constexpr bool has_chunks = global_patch_size<Stencil>::width > 1;
  const decltype(&onchip_detail::phase_kernel<0, Stencil>) kernels[][2] = {
      {onchip_detail::phase_kernel<Phases, Stencil>,
       onchip_detail::phase_kernel<Phases, Stencil, has_chunks>}...};
  // The kernel for whole patches gains occupancy, which takes more than a wave of blocks to use. On
  // an H100 it is 4% faster for 4,096 x 4,096 cells, and 8% slower for 1,000 x 1,000.
  const bool is_large =
      Stencil::rank == 3 || count_of(launch.grid) > std::size_t{8} * sm_count_of(launch.stream);
  phase_work<Stencil> work{nullptr, run.steps, 0, run.can_fail, false, 0, data, run.buffers};
  plane_routes routes(Stencil::layout, run.read_past_end, data.planes, results);
  for (unsigned step = 0; step < run.steps; ++step) {
    work.step = run.number_of(step);
    for (int phase = 0; phase < Stencil::phases; ++phase) {
      work.log = step == 0 && phase == 0 && !run.is_dry_run ? run.log : nullptr;
      work.swaps_levels = run.swaps_levels && step < (run.steps & ~1U);
      if (work.swaps_levels) routes.route_swap(step, work.data.planes);
      if (!work.swaps_levels) routes.route(phase, work.data.planes);
      const bool whole = is_large && detail::are_patches_whole(work.data);
      detail::enqueue_kernel(kernels[phase][whole ? 1 : 0], work, launch);
      launch.is_dependent = true;
    }
    after_step(work.step, work.data.planes);
  }
  if (routes.in_buffer() != 0) detail::enqueue_copy(data, routes.in_buffer(), launch.stream);
}

/// One step from the user's arrays to `results`.
template <class Work>
static void enqueue_one_step(Work work, const pitched_array* results, std::size_t table_bytes,
                             cudaStream_t stream) {
  const launch_parameters launch = detail::per_step_launch(work, table_bytes, stream);
  detail::enqueue_phases(
      work, work.run, results, launch, [](unsigned /*step*/, const plane_arrays* /*launched*/) {},
      indices<Work::stencil::phases>{});
}

/// Launches a kernel for each monitor that is due, sources first, on what the last phase wrote.
template <class Work, int... Ks>
static void enqueue_monitors([[maybe_unused]] const Work& work, [[maybe_unused]] unsigned step,
                             [[maybe_unused]] const plane_arrays* launched,
                             [[maybe_unused]] cudaStream_t stream,
                             cuda::std::integer_sequence<int, Ks...> /*all*/) {
  if constexpr (sizeof...(Ks) != 0) {
    using stencil = typename Work::stencil;
    monitor_work<Work> one{0, step, work};
    for (int plane = 0; plane < stencil::planes; ++plane) {
      const bool is_new = has_plane(stencil::template writes<stencil::phases - 1>, plane);
      one.work.planes[plane].buffers[user_array] =
          launched[plane].buffers[is_new ? first_buffer : user_array];
    }
    const auto enqueue_one = [&](const auto& monitor, int index, bool sources) {
      if (monitor.is_source != sources || work.run.is_dry_run || !monitor.is_due(step)) return;
      const std::size_t blocks =
          min_of(ceil_div<std::size_t>(monitor.cell_count(), per_step_threads),
                 std::size_t{8} * sm_count_of(stream));
      one.index = index;
      detail::enqueue_kernel(onchip_detail::monitor_kernel<Work>, one,
                             {static_cast<unsigned>(blocks), per_step_threads, 0, stream});
    };
    for (const bool sources : {true, false}) {
      (enqueue_one(work.monitors.template get<Ks>(), Ks, sources), ...);
    }
  }
}

/// Separate launches are the faster, but take the host about 3 us each. That does not matter for a
/// few, for a large field, or in a graph of moderate size.
template <class Stencil>
bool prefers_launches(const run_setup& run, cudaStream_t stream) {
  const double passes = 1.0 * run.steps * Stencil::phases;
  const double words = 1.0 * run.width * run.height * run.depth * Stencil::layout.all_words();
  if (passes <= 4) return run.steps != 0;
  return capture_id(stream) != 0 ? passes <= 4096 : words > 1 << 21;
}

template <class Work>
static void enqueue_per_step(Work work, std::size_t table_bytes, cudaStream_t stream) {
  using stencil = typename Work::stencil;
  launch_parameters launch = detail::per_step_launch(work, table_bytes, stream);
  if constexpr (!Work::stops && (Work::monitor_count == 0 || stencil::rank == 3)) {
    if (prefers_launches<stencil>(work.run, stream)) {
      const auto after_step = [&](unsigned step, const plane_arrays* launched) {
        detail::enqueue_monitors(work, step, launched, stream, indices<Work::monitor_count>{});
      };
      return detail::enqueue_phases(work, work.run, nullptr, launch, after_step,
                                    indices<stencil::phases>{});
    }
  }
  launch.cooperative = true;
  detail::enqueue_kernel(onchip_detail::stencil_kernel<per_step_backend<Work>, Work>, work, launch);
}

}  // namespace onchip::detail
