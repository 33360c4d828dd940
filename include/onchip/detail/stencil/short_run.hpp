// Chooses how a run spreads its steps over rounds, and whether a short one is faster in place.
#pragma once

#include <initializer_list>
#include <onchip/detail/stencil/cost.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <optional>
#include <utility>

namespace onchip::detail {

/// Spreads the steps up to the end of a run, or up to a check, evenly over the rounds that they
/// need, which thins the ghost zones. An odd number of streamed rounds would end in the buffer.
inline int balanced_round_steps(const stencil_plan& plan, unsigned steps, bool ends_run) {
  unsigned rounds = (steps - 1) / static_cast<unsigned>(plan.steps_per_round) + 1;
  if (ends_run && plan.method == stencil_method::streamed && rounds < steps) rounds += rounds % 2;
  return static_cast<int>((steps - 1) / rounds + 1);
}

/// The time that a run in place must beat: that of plain kernels, or of the plan's own tiles. The
/// former is cut by a fifth, since they gain more than tiles from an H200's faster memory.
inline double time_to_beat(const device& gpu, const stencil_problem& problem, stencil_plan plan,
                           int steps) {
  if (steps < plan.min_steps) {
    const double copy = memory_time(gpu, problem, 2.0 * profile_in(problem).moved_bytes);
    return 0.8 * (steps * per_step_time(gpu, problem).total() + steps % 2 * copy);
  }
  if (plan.method != stencil_method::streamed) return 0;
  plan.steps_per_round = balanced_round_steps(plan, static_cast<unsigned>(steps), true);
  return steps * plan_time(gpu, problem, plan);
}

/// The tiles with which a run of that many steps is faster in place (see seams.cuh) than under
/// `plan`, if there are any. Their blocks are small, so that an SM loads some while it updates
/// others. A plan with no `min_steps` holds for runs of any length.
inline std::optional<stencil_plan> plan_in_place(const device& gpu, const stencil_problem& problem,
                                                 const stencil_plan& plan, unsigned run_steps) {
  constexpr unsigned longest_run = 16;  // beyond it, these tiles are mostly ghost zone
  const stencil_profile& profile = profile_in(problem);
  if (!profile.can_run_in_place || profile.is_staggered || profile.check_period != 0 ||
      problem.width % profile.chunk != 0 || fits_in_l2(gpu, problem) || plan.min_steps == 0 ||
      plan.method == stencil_method::per_step || run_steps == 0 || run_steps > longest_run) {
    return std::nullopt;
  }
  const auto steps = static_cast<int>(run_steps);
  const patch_layout& patch = profile.kernels[static_cast<int>(patch_form::small)].patch;
  std::optional<stencil_plan> best;
  double least = time_to_beat(gpu, problem, plan, steps);
  for (const auto& [across, down] : {std::pair(32, 4), std::pair(16, 8), std::pair(16, 16)}) {
    const stencil_plan one{
        stencil_method::streamed, patch.width, patch.height, across, down, steps};
    const stencil_fit fit(gpu, problem, one);
    if (!fit.can_run() || fit.waves() == 1) continue;
    const double time = in_place_time(gpu, problem, one, fit);
    if (time >= least) continue;
    best = one;
    least = time;
  }
  return best;
}

}  // namespace onchip::detail
