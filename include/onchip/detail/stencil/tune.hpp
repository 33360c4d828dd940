// Finds a stencil's fastest plan by timing some.
#pragma once

#include <onchip/stencil_planner.cuh>
#include <vector>

namespace onchip::detail {

/// The model's best plan for each method, patch size and range of block sizes. In a volume, whose
/// speed depends more on the width of a tile, also for several widths.
inline std::vector<stencil_plan> candidate_plans(const device& gpu,
                                                 const stencil_problem& problem) {
  std::vector<stencil_plan> plans;
  for (const auto method : {stencil_method::overlapped, stencil_method::streamed}) {
    for (const tiled_kernel& kernel : profile_in(problem).kernels) {
      for (int most = kernel.patch.max_threads; most >= 64; most = most * 3 / 4 / 32 * 32) {
        plan_search search(gpu, problem);
        search.try_blocks(method, kernel.patch, most == 64 ? 1 : most * 3 / 4 / 32 * 32 + 1, most);
        if (search.found()) plans.push_back(search.best());
      }
      for (const int columns : {8, 10, 14, 16, 18, 20, 23, 26, 34, 66}) {
        if (!problem.is_volume()) break;
        plan_search search(gpu, problem);
        search.try_columns({method, kernel.patch.width, kernel.patch.height, columns}, 1,
                           kernel.patch.max_threads);
        if (search.found()) plans.push_back(search.best());
      }
    }
  }
  return plans;
}

/// `seconds_of(plan, steps)` times a run. A step here is a substep: see substeps.cuh.
template <class Timer>
class plan_tuner {
 public:
  plan_tuner(const device& gpu, const stencil_problem& problem, const Timer& seconds_of)
      : gpu_(gpu), problem_(problem), seconds_of_(seconds_of) {}

  /// Times the candidates, then other rounds and layers of the best, and then short runs.
  stencil_plan best_plan(const stencil_plan& current) {
    consider({stencil_method::per_step});
    consider(current);
    for (const stencil_plan& plan : candidate_plans(gpu_, problem_)) consider(plan);
    if (best_.method == stencil_method::per_step) return best_;
    stencil_plan other = best_;
    for (const int length : {1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32}) {
      other.steps_per_round = length;
      consider(other);
    }
    other = best_;
    for (const int percent : {25, 50, 200}) {
      stencil_plan layered = other;
      layered.tile_depth = static_cast<int>(ceil_div(1LL * other.tile_depth * percent, 100LL));
      if (problem_.is_volume()) consider(layered);
    }
    int steps = 2;
    while (steps < 64 &&
           least_seconds(best_, steps) > least_seconds({stencil_method::per_step}, steps)) {
      steps += max_of(steps / 4 * 2, 2);
    }
    best_.min_steps = steps;
    return best_;
  }

 private:
  [[nodiscard]] double least_seconds(const stencil_plan& plan, int steps) const {
    return min_of(seconds_of_(plan, steps), seconds_of_(plan, steps));
  }

  /// Times an even number of whole rounds, and enough steps to make the start of a run small.
  void consider(stencil_plan plan) {
    plan.min_steps = 0;
    if (!stencil_fit(gpu_, problem_, plan).can_run()) return;
    const int wanted = problem_.cells() > 1 << 26 ? 16 : problem_.cells() > 1 << 23 ? 48 : 240;
    const int pair = 2 * (plan.method == stencil_method::per_step ? 1 : plan.steps_per_round);
    const int steps = ceil_div(wanted, pair) * pair;
    const double seconds = least_seconds(plan, steps) / steps;
    if (best_seconds_ != 0 && seconds >= best_seconds_) return;
    best_ = plan;
    best_seconds_ = seconds;
  }

  const device& gpu_;
  const stencil_problem& problem_;
  const Timer& seconds_of_;
  stencil_plan best_{};
  double best_seconds_ = 0;
};

}  // namespace onchip::detail
