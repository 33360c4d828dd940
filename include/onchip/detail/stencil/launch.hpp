// Enqueues the kernels of a run under a plan.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/stencil/cost.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <onchip/detail/stencil/kernel.cuh>
#include <onchip/detail/stencil/routes.hpp>
#include <type_traits>

namespace onchip::detail {

template <patch_form Form, class Work>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): there is none
inline constexpr bool has_tiled_kernel = tiled_patch(Form, Work::stencil::layout).width != 0;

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

/// Fills in a kernel's registers and spills, as compiled for `Work`.
template <patch_form Form, class Work>
static void query_kernel([[maybe_unused]] stencil_profile& profile) {
  if constexpr (has_tiled_kernel<Form, Work>) {
    const cudaFuncAttributes found = attributes_of(reinterpret_cast<const void*>(
        onchip_detail::stencil_kernel<tiled_backend<Form, Work>, Work>));
    tiled_kernel& kernel = profile.kernels[static_cast<int>(Form)];
    kernel.registers = found.numRegs;
    kernel.local_bytes = static_cast<int>(found.localSizeBytes);
  }
}

template <int Plane, class Monitor>
inline constexpr bool adds_to = false;
template <int Plane, class T>
inline constexpr bool adds_to<Plane, source_monitor<Plane, T>> = true;

/// Whether the compiler proves that one field is a copy of the other's last step. A convergence
/// check may need both levels as they were.
template <class Stencil, class Stop, class... Monitors>
static bool can_swap_levels(const stencil_work<Stencil, Stop, Monitors...>* /*form*/) {
  constexpr int before = time_levels_in(Stencil::layout).before;
  if constexpr (before < 0 || !std::is_same_v<Stop, no_functor> ||
                (adds_to<before, Monitors> || ...)) {
    return false;
  } else {
    return lacks_static_shared(onchip_detail::copy_probe<false, Stencil>) &&
           !lacks_static_shared(onchip_detail::copy_probe<true, Stencil>);
  }
}

template <class Work>
static void query_kernels(stencil_profile& profile) {
  profile.can_swap_levels = detail::can_swap_levels(static_cast<const Work*>(nullptr));
  query_kernel<patch_form::small, Work>(profile);
  query_kernel<patch_form::large, Work>(profile);
}

/// A thread for each patch of the per-step back end. In a volume a block spans several slices, so
/// that L1 serves most of the reads along z.
template <class Stencil>
launch_parameters per_step_launch(const stencil_data<Stencil>& data, std::size_t table_bytes,
                                  cudaStream_t stream) {
  using size = global_patch_size<Stencil>;
  const auto columns = static_cast<unsigned>(ceil_div(data.width, size::width));
  const auto rows = static_cast<unsigned>(ceil_div(data.height, size::height));
  const auto slices = static_cast<unsigned>(data.depth);
  const unsigned threads = per_step_threads / min_of(slices, 4U);
  const unsigned across = min_of(columns, max_of(slices > 1 ? 16U : 64U, threads / rows));
  const unsigned down = min_of(rows, threads / across);
  const dim3 block(across, down, min_of(min_of(slices, 64U), per_step_threads / (across * down)));
  const dim3 grid(ceil_div(columns, block.x), min_of(ceil_div(rows, block.y), 65535U),
                  min_of(ceil_div(slices, block.z), 65535U));
  return {grid, block, table_bytes, stream};
}

/// Copies those planes from their `first_buffer` to their `user_array`.
template <class Stencil>
static void enqueue_copy(const stencil_data<Stencil>& data, plane_mask planes,
                         cudaStream_t stream) {
  detail::enqueue_kernel(onchip_detail::phase_kernel<copy_phase, Stencil>,
                         {nullptr, 0, 0, false, planes, data, {}},
                         detail::per_step_launch(data, 0, stream));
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
  }
  return whole;
}

/// Launches a kernel for each phase of each step, from the user's arrays to `results`, which may be
/// null for a run in place.
template <class Stencil, int... Phases>
static void enqueue_phases(const stencil_data<Stencil>& data, const run_setup& run,
                           const pitched_array* results, launch_parameters launch,
                           cuda::std::integer_sequence<int, Phases...> /*all*/) {
  constexpr bool has_chunks = global_patch_size<Stencil>::width > 1;
  const decltype(&onchip_detail::phase_kernel<0, Stencil>) kernels[][2] = {
      {onchip_detail::phase_kernel<Phases, Stencil>,
       onchip_detail::phase_kernel<Phases, Stencil, has_chunks>}...};
  // The kernel for whole patches gains occupancy, which takes more than a wave of blocks to use. On
  // an H100 it is 4% faster for 4,096 x 4,096 cells, and 8% slower for 1,000 x 1,000.
  const bool is_large = count_of(launch.grid) > std::size_t{8} * sm_count_of(launch.stream);
  phase_work<Stencil> work{nullptr, run.steps, 0, run.can_fail, 0, data, run.buffers};
  plane_routes routes(Stencil::layout, run.read_past_end, data.planes, results);
  for (unsigned step = 0; step < run.steps; ++step) {
    work.step = run.number_of(step);
    for (int phase = 0; phase < Stencil::phases; ++phase) {
      work.log = step == 0 && phase == 0 && !run.is_dry_run ? run.log : nullptr;
      routes.route(phase, work.data.planes);
      const bool whole = is_large && detail::are_patches_whole(work.data);
      detail::enqueue_kernel(kernels[phase][whole ? 1 : 0], work, launch);
      launch.is_dependent = true;
    }
  }
  if (routes.in_buffer() != 0) detail::enqueue_copy(data, routes.in_buffer(), launch.stream);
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
static void enqueue_per_step(const Work& work, std::size_t table_bytes, cudaStream_t stream) {
  using stencil = typename Work::stencil;
  launch_parameters launch = detail::per_step_launch(work, table_bytes, stream);
  if constexpr (!Work::stops && Work::monitor_count == 0) {
    if (prefers_launches<stencil>(work.run, stream)) {
      return detail::enqueue_phases(work, work.run, nullptr, launch, indices<stencil::phases>{});
    }
  }
  launch.cooperative = true;
  detail::enqueue_kernel(onchip_detail::stencil_kernel<per_step_backend<Work>, Work>, work, launch);
}

/// Spreads the steps up to the end of a run, or up to a check, evenly over the rounds that they
/// need, which thins the ghost zones. An odd number of streamed rounds would end in the buffer.
inline int balanced_depth(const stencil_plan& plan, unsigned steps, bool ends_run) {
  unsigned rounds = (steps - 1) / static_cast<unsigned>(plan.steps_per_round) + 1;
  if (ends_run && plan.method == stencil_method::streamed && rounds < steps) rounds += rounds % 2;
  return static_cast<int>((steps - 1) / rounds + 1);
}

template <patch_form Form, class Work>
static void enqueue_tiles([[maybe_unused]] const Work& work,
                          [[maybe_unused]] const stencil_fit& fit,
                          [[maybe_unused]] cudaStream_t stream) {
  if constexpr (has_tiled_kernel<Form, Work>) {
    if (fit.form() != Form) return;
    detail::enqueue_kernel(
        onchip_detail::stencil_kernel<tiled_backend<Form, Work>, Work>, work,
        {static_cast<unsigned>(fit.blocks()), static_cast<unsigned>(fit.threads()),
         fit.shared_bytes(), stream, true});
  }
}

template <class Work>
unsigned check_period_of([[maybe_unused]] const Work& work) {
  if constexpr (Work::stops) return work.stop.period;
  if constexpr (!Work::stops) return 0;
}

/// `plan` must be able to run.
template <class Work>
static void enqueue_run(Work work, const device& gpu, const stencil_problem& problem,
                        stencil_plan plan, cudaStream_t stream) {
  const unsigned steps = min_of(work.run.steps, Work::stops ? check_period_of(work) : ~0U);
  const auto min_steps = static_cast<unsigned>(max_of(plan.min_steps, 1));
  if (plan.method == stencil_method::per_step || steps < min_steps) {
    return detail::enqueue_per_step(work, problem.table_bytes, stream);
  }
  // A pipeline is fastest at its full length.
  if (!problem.is_volume()) plan.steps_per_round = balanced_depth(plan, steps, !Work::stops);
  plan.method = stencil_method::streamed;  // the kernel itself sees whether tiles can stay on chip
  const stencil_fit fit(gpu, problem, plan);
  work.run.stagger = stagger_for(problem, fit);
  work.run.tiles = fit.tiles();
  const bool is_limited =
      problem.is_volume() || fit.tile_count() > 1 || fit.tiles().x.wraps || fit.tiles().y.wraps;
  work.run.steps_per_round = is_limited ? static_cast<unsigned>(plan.steps_per_round) : ~0U;
  work.run.halo_offset = static_cast<unsigned>(fit.halo_offset());
  constexpr time_levels levels = time_levels_in(Work::stencil::layout);
  if constexpr (levels.before >= 0) {
    work.run.swaps_levels = swaps_levels(profile_in(problem), plan);
    pitched_array* const now = work.planes[levels.now].buffers;
    pitched_array* const before = work.planes[levels.before].buffers;
    now[second_buffer] = before[user_array];
    before[second_buffer] = now[user_array];
  }
  enqueue_tiles<patch_form::small>(work, fit, stream);
  enqueue_tiles<patch_form::large>(work, fit, stream);
}

}  // namespace onchip::detail
