// Enqueues the kernels of a run under a plan.
#pragma once

#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/stencil/cost.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <onchip/detail/stencil/kernel.cuh>
#include <onchip/detail/stencil/per_step_launch.hpp>
#include <type_traits>

namespace onchip::detail {

template <patch_form Form, class Work>
// NOLINTNEXTLINE(modernize-avoid-c-style-cast): there is none
inline constexpr bool has_tiled_kernel = tiled_patch(Form, Work::stencil::layout).width != 0;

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
/// check may need both levels as they were. A tile's ghost cells read the older level while their
/// owners overwrite it. Their results are discarded, but they must not see half of a cell.
template <class Stencil, class Stop, class... Monitors>
static bool can_swap_levels(const stencil_work<Stencil, Stop, Monitors...>* /*form*/) {
  constexpr time_levels levels = time_levels_in(Stencil::layout);
  using now = typename Stencil::template cell<max_of(levels.now, 0)>;
  using before = typename Stencil::template cell<max_of(levels.before, 0)>;
  constexpr bool is_one_access = std::is_same_v<now, before> && sizeof(now) == alignof(now);
  if constexpr (levels.before < 0 || !is_one_access || !std::is_same_v<Stop, no_functor> ||
                (adds_to<levels.before, Monitors> || ...)) {
    return false;
  } else {
    return lacks_static_shared(onchip_detail::copy_probe<false, Stencil>) &&
           !lacks_static_shared(onchip_detail::copy_probe<true, Stencil>);
  }
}

template <class Work>
static void query_kernels(stencil_profile& profile) {
  profile.can_swap_levels =
      !profile.is_staggered && detail::can_swap_levels(static_cast<const Work*>(nullptr));
  profile.monitors = Work::monitor_count;
  query_kernel<patch_form::small, Work>(profile);
  query_kernel<patch_form::large, Work>(profile);
}

/// Spreads the steps up to the end of a run, or up to a check, evenly over the rounds that they
/// need, which thins the ghost zones. An odd number of streamed rounds would end in the buffer.
inline int balanced_round_steps(const stencil_plan& plan, unsigned steps, bool ends_run) {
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
  constexpr time_levels levels = time_levels_in(Work::stencil::layout);
  if constexpr (levels.before >= 0) {
    work.run.swaps_levels = profile_in(problem).can_swap_levels;
    pitched_array* const now = work.planes[levels.now].buffers;
    pitched_array* const before = work.planes[levels.before].buffers;
    now[second_buffer] = before[user_array];
    before[second_buffer] = now[user_array];
  }
  const auto min_steps = static_cast<unsigned>(max_of(plan.min_steps, 1));
  if (plan.method == stencil_method::per_step || steps < min_steps) {
    return detail::enqueue_per_step(work, problem.table_bytes, stream);
  }
  // A pipeline is fastest at its full length.
  if (!problem.is_volume()) plan.steps_per_round = balanced_round_steps(plan, steps, !Work::stops);
  plan.method = stencil_method::streamed;  // the kernel itself sees whether tiles can stay on chip
  const stencil_fit fit(gpu, problem, plan);
  work.run.stagger = stagger_for(problem, fit);
  work.run.tiles = fit.tiles();
  const bool is_limited =
      problem.is_volume() || fit.tile_count() > 1 || fit.tiles().x.wraps || fit.tiles().y.wraps;
  work.run.steps_per_round = is_limited ? static_cast<unsigned>(plan.steps_per_round) : ~0U;
  work.run.halo_offset = static_cast<unsigned>(fit.halo_offset());
  work.run.swaps_levels = swaps_levels(profile_in(problem), plan);
  enqueue_tiles<patch_form::small>(work, fit, stream);
  enqueue_tiles<patch_form::large>(work, fit, stream);
}

}  // namespace onchip::detail
