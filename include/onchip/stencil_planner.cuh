// Picks a stencil's plan by a model of its time. It needs no GPU.
#pragma once

#include <onchip/detail/stencil_fit.cuh>
#include <onchip/device.cuh>
#include <onchip/error.cuh>
#include <onchip/stencil_plan.cuh>

namespace onchip {
namespace detail {

/// The clocks that one step of the whole field should take.
inline double step_clocks(const device& gpu, const stencil_problem& problem,
                          const stencil_plan& plan, const stencil_fit& fit) {
  const int side = 2 * problem.shape.radius + 1;
  const int reads = problem.shape.corners ? side * side : 2 * side - 1;
  const double words = pieces_of(problem.cell_bytes, 4U);
  const double cells = plan.patch_width * plan.patch_height;
  const double rim_words = fit.patch().rim.stride() * words;
  const int warps = fit.threads() / 32 * fit.blocks_per_sm();
  const double issue = pieces_of(warps, 4) * cells * (reads + 1) * words;
  const double step = issue + warps * rim_words + (fit.patch().rim_copies == 1 ? 250 : 150);
  if (plan.method == stencil_method::exchange) return step + 3000;

  const double tile_bytes = 1.0 * fit.tiles().x.span * fit.tiles().y.span * problem.cell_bytes;
  const double owned_bytes = 1.0 * problem.width * problem.height * problem.cell_bytes /
                             static_cast<double>(fit.tile_count());
  if (fit.tile_count() <= gpu.sm_count) {
    return step + (4000 + (tile_bytes - owned_bytes) / 16) / plan.steps_per_round;
  }
  const auto waves =
      static_cast<double>(pieces_of<long long>(fit.tile_count(), gpu.sm_count * fit.blocks_per_sm()));
  const double trip =
      fit.blocks_per_sm() * (tile_bytes + owned_bytes + static_cast<double>(fit.coefficient_bytes())) / 14 + 2000;
  const double exposed = fit.blocks_per_sm() == 2 ? 0.6 : 1;
  return waves * (step + exposed * trip / plan.steps_per_round) + 3000.0 / plan.steps_per_round;
}

class plan_search {
 public:
  plan_search(const device& gpu, const stencil_problem& problem) : gpu_(gpu), problem_(problem) {}

  void try_method(stencil_method method) {
    for (const patch_form form : {patch_form::small, patch_form::large}) {
      const patch_layout size = patch_for(form, problem_);
      for (int columns = 1; columns <= most_along; ++columns) {
        for (int rows = 1; rows <= least_of(size.max_threads / columns, most_along); ++rows) {
          try_depths({method, size.rim.width, size.rim.height, columns, rows, 1});
        }
      }
    }
  }

  [[nodiscard]] bool found() const { return best_.method != stencil_method::automatic; }
  [[nodiscard]] const stencil_plan& best() const { return best_; }

 private:
  static constexpr int most_along = 32;

  void try_depths(stencil_plan plan) {
    for (; plan.steps_per_round <= 32; ++plan.steps_per_round) {
      const stencil_fit fit(gpu_, problem_, plan);
      if (!fit.can_run()) return;
      const double clocks = step_clocks(gpu_, problem_, plan, fit);
      if (found() && clocks >= least_clocks_) continue;
      best_ = plan;
      least_clocks_ = clocks;
    }
  }

  const device& gpu_;
  const stencil_problem& problem_;
  stencil_plan best_{};
  double least_clocks_ = 0;
};

}  // namespace detail

/// The plan that should be fastest, of all or of one method. Throws a `refusal` if there is none.
[[nodiscard]] inline stencil_plan plan_stencil(const device& gpu, const stencil_problem& problem,
                                               stencil_method method = stencil_method::automatic) {
  detail::check_problem(problem);
  detail::plan_search search(gpu, problem);
  for (const auto one :
       {stencil_method::overlapped, stencil_method::exchange, stencil_method::streamed}) {
    if (method == one || method == stencil_method::automatic) search.try_method(one);
  }
  if (search.found()) return search.best();
  throw refusal(cudaErrorInvalidValue, "no plan");
}

}  // namespace onchip
