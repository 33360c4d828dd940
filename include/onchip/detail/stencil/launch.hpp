// Enqueues the kernels of a run under a plan.
#pragma once

#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/stencil/cost.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <onchip/detail/stencil/per_step_launch.hpp>
#include <onchip/detail/stencil/short_run.hpp>

namespace onchip::detail {

inline int tiles_slot(patch_form form) {
  return form == patch_form::small ? small_tiles_slot : large_tiles_slot;
}

/// Fills in what depends on the form: the registers and spills of its kernels, whether an
/// update branches, and whether the compiler proves that one field is a copy of the other's last
/// step.
ONCHIP_LOCAL inline void query_form(const work_ref& work, stencil_profile& profile) {
  const stencil_form& form = *work.form;
  profile.can_swap_levels = !profile.is_staggered && form.has(is_copy_slot) &&
                            lacks_static_shared(form.at(is_no_copy_slot)) &&
                            !lacks_static_shared(form.at(is_copy_slot));
  profile.update_branches =
      form.has(branch_probe_slot) &&
      attributes_of(form.at(branch_probe_slot).address).numRegs > branch_probe_words;
  profile.monitors = static_cast<int>(work.monitors.size());
  for (const patch_form size : {patch_form::small, patch_form::large}) {
    if (!form.has(tiles_slot(size))) continue;
    const cudaFuncAttributes found = attributes_of(form.at(tiles_slot(size)).address);
    tiled_kernel& kernel = profile.kernels[static_cast<int>(size)];
    kernel.registers = found.numRegs;
    kernel.local_bytes = static_cast<int>(found.localSizeBytes);
  }
}

/// Whether the user's arrays can all be moved in chunks. The buffers always can.
inline bool are_aligned(const stencil_layout& layout, const work_ref& work) {
  bool all = true;
  for (int plane = 0; plane < layout.planes; ++plane) {
    all &= work.planes[plane].buffers[user_array].is_aligned;
  }
  return all;
}

/// `plan` must be able to run.
ONCHIP_LOCAL inline void enqueue_run(const stencil_layout& layout, const work_ref& work,
                                     const device& gpu, const stencil_problem& problem,
                                     stencil_plan plan, cudaStream_t stream) {
  run_setup& run = *work.run;
  const bool stops = work.check_period != 0;
  const unsigned long long substeps =
      1ULL * run.schedule.substeps * min_of(run.steps, stops ? work.check_period : ~0U);
  const auto steps = static_cast<unsigned>(min_of<unsigned long long>(substeps, ~0U));
  if (const time_levels levels = time_levels_in(layout); levels.before >= 0) {
    run.swaps_levels = profile_in(problem).can_swap_levels;
    pitched_array* const now = work.planes[levels.now].buffers;
    pitched_array* const before = work.planes[levels.before].buffers;
    now[second_buffer] = before[user_array];
    before[second_buffer] = now[user_array];
  }
  const auto in_place = plan_in_place(gpu, problem, plan, steps);
  run.is_in_place = in_place && are_aligned(layout, work);
  if (in_place && run.is_in_place) plan = *in_place;
  const auto min_steps = static_cast<unsigned>(max_of(plan.min_steps, 1));
  if (plan.method == stencil_method::per_step || steps < min_steps) {
    per_step_launcher(layout, work, problem.table_bytes, stream).run();
    return;
  }
  // A pipeline is fastest at its full length.
  if (!problem.is_volume()) {
    plan.steps_per_round = balanced_round_steps(plan, steps, !stops && !run.is_in_place);
  }
  plan.method = stencil_method::streamed;  // the kernel itself sees whether tiles can stay on chip
  const stencil_fit fit(gpu, problem, plan);
  run.stagger = run.is_in_place ? 0 : stagger_for(problem, fit);
  run.tiles = fit.tiles();
  const bool is_limited =
      problem.is_volume() || fit.tile_count() > 1 || fit.tiles().x.wraps || fit.tiles().y.wraps;
  run.steps_per_round = is_limited ? static_cast<unsigned>(plan.steps_per_round) : ~0U;
  run.halo_offset = static_cast<unsigned>(fit.halo_offset());
  run.swaps_levels = swaps_levels(profile_in(problem), plan);
  enqueue_kernel(work.form->at(tiles_slot(fit.form())), {work.extents},
                 {static_cast<unsigned>(fit.blocks()), static_cast<unsigned>(fit.threads()),
                  fit.shared_bytes(), stream, true});
}

}  // namespace onchip::detail
