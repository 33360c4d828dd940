// Chooses a stencil's plan by searching with an analytical cost model. It needs no GPU.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/boundaries.hpp>
#include <onchip/detail/stencil/cost.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <onchip/detail/stencil/plan.hpp>
#include <onchip/device.cuh>
#include <string>

namespace onchip {
namespace detail {

/// Finds the tiled plan with the lowest estimated time, among those that it is shown.
class plan_search {
 public:
  plan_search(const device& gpu, const stencil_problem& problem) : gpu_(gpu), problem_(problem) {}

  void try_method(stencil_method method) {
    for (const tiled_kernel& kernel : profile_in(problem_).kernels) {
      try_blocks(method, kernel.patch, 1, kernel.patch.max_threads);
    }
  }

  /// Tries large blocks first, because finding a good plan early prunes the rest of the search.
  void try_blocks(stencil_method method, const patch_layout& patch, int least, int most) {
    const int widest = problem_.is_volume() ? max_columns_in_volume : max_threads_per_axis;
    for (int columns = widest; columns > 0; --columns) {
      try_columns({method, patch.width, patch.height, columns}, least, most);
    }
  }

  /// `plan` has its method, its patch and its `threads_x`.
  void try_columns(stencil_plan plan, int least, int most) {
    for (plan.threads_y = min_of(most / plan.threads_x, max_threads_per_axis);
         plan.threads_x * plan.threads_y >= least; --plan.threads_y) {
      if (problem_.is_volume()) try_layers(plan);
      if (!problem_.is_volume()) try_rounds(plan);
    }
  }

  [[nodiscard]] bool found() const { return best_.method != stencil_method::automatic; }
  [[nodiscard]] const stencil_plan& best() const { return best_; }
  [[nodiscard]] const step_time& time() const { return time_; }

 private:
  static constexpr int max_threads_per_axis = 32;
  static constexpr int longest_round = 32;
  static constexpr int max_columns_in_volume = 66;
  static constexpr int max_waves = 8;

  void try_rounds(stencil_plan plan) {
    for (; plan.steps_per_round <= longest_round; ++plan.steps_per_round) {
      const stencil_fit fit(gpu_, problem_, plan);
      if (!fit.can_run() || !try_plan(plan, fit)) return;
    }
  }

  /// Takes the longest round that can run, and cuts the volume along z into as many layers of tiles
  /// as fill a whole number of waves.
  void try_layers(stencil_plan plan) {
    plan.tile_depth = problem_.depth;
    plan.steps_per_round = max_pipeline_steps;
    while (!stencil_fit(gpu_, problem_, plan).can_run()) {
      if (--plan.steps_per_round == 0) return;
    }
    const stencil_fit one_layer(gpu_, problem_, plan);
    try_plan(plan, one_layer);
    for (long long waves = 1; waves <= max_waves; ++waves) {
      const long long layers =
          waves * gpu_.sm_count * one_layer.blocks_per_sm() / one_layer.tile_count();
      if (layers < 2 || plan.tile_depth == 1) continue;
      plan.tile_depth = static_cast<int>(ceil_div<long long>(problem_.depth, layers));
      try_plan(plan, stencil_fit(gpu_, problem_, plan));
    }
  }

  /// Returns whether longer rounds could still be the best.
  bool try_plan(const stencil_plan& plan, const stencil_fit& fit) {
    const step_time time = tiled_time(gpu_, problem_, plan, fit);
    if (found() && time.compute >= time_.total()) return false;
    if (!found() || time.total() < time_.total()) {
      best_ = plan;
      time_ = time;
    }
    return true;
  }

  const device& gpu_;
  const stencil_problem& problem_;
  stencil_plan best_{};
  step_time time_{};
};

/// The shortest run in which a tiled plan repays its start, or 0 if none does.
inline int steps_to_repay(const step_time& tiled, const step_time& per_step) {
  const double saved = per_step.total() - tiled.total();
  return saved * 1e6 > tiled.start ? static_cast<int>(tiled.start / saved) + 1 : 0;
}

inline std::string why_no_plan(const device& gpu, stencil_problem problem) {
  if (const char* why = profile_in(problem).why_no_tiles) return why;
  const std::string field = text("a field of ", problem.width, " x ", problem.height,
                                 problem.is_volume() ? text(" x ", problem.depth) : "", " cells");
  const auto can_stream = [&] {
    plan_search search(gpu, problem);
    search.try_method(stencil_method::streamed);
    return search.found();
  };
  if (can_stream()) {
    return problem.is_volume() ? "the tiles of a volume are always streamed"
                               : field + " does not fit on this device's chip";
  }
  const bool is_huge = 1.0 * problem.width * problem.height > 0x1p31;
  problem.width = problem.height = 1000;
  if (problem.is_volume()) problem.depth = 1000;
  if (can_stream()) {
    return field + (is_huge ? " takes more than 2^31 tiles" : " is too small for a tile");
  }
  return text("no tile fits in a block's ", gpu.shared_bytes_per_block,
              " bytes of shared memory beside ", problem.table_bytes, " bytes of tables");
}

}  // namespace detail

/// Returns the plan with the lowest estimated time, among all methods or for the given one. Only
/// the first kind leaves short runs to `per_step`. Throws a `refusal` if that method has no plan.
[[nodiscard]] inline stencil_plan plan_stencil(const device& gpu, const stencil_problem& problem,
                                               stencil_method method = stencil_method::automatic) {
  const stencil_problem whole = detail::completed(problem);
  if (whole.table_bytes > gpu.shared_bytes_per_block) {
    throw refusal(cudaErrorInvalidValue,
                  detail::text(whole.table_bytes, " bytes of tables do not fit in a block's ",
                               gpu.shared_bytes_per_block,
                               " bytes of shared memory. Give a table place::global"));
  }
  if (method == stencil_method::per_step) return {method};
  detail::plan_search search(gpu, whole);
  for (const auto one : {stencil_method::overlapped, stencil_method::streamed}) {
    if (method == one || method == stencil_method::automatic) search.try_method(one);
  }
  stencil_plan plan = search.best();
  if (method == stencil_method::automatic) {
    plan.min_steps = detail::steps_to_repay(search.time(), detail::per_step_time(gpu, whole));
    return search.found() && plan.min_steps != 0 ? plan : stencil_plan{stencil_method::per_step};
  }
  if (search.found()) return plan;
  throw refusal(cudaErrorInvalidValue,
                "that method has no plan: " + detail::why_no_plan(gpu, whole) +
                    ". Use stencil_method::automatic");
}

}  // namespace onchip
