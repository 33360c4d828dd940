// Chooses a stencil's plan by searching with an analytical cost model. It needs no GPU.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/boundaries.hpp>
#include <onchip/detail/stencil/fit.hpp>
#include <onchip/detail/stencil/plan.hpp>
#include <onchip/device.cuh>
#include <string>

namespace onchip {
namespace detail {

/// The estimated clock cycles for one step of the whole field, which are the sum of both members.
struct step_time {
  double compute;  ///< never falls as rounds get longer, so the search can prune by it
  double communication;
};

/// The constants are fitted to 2,400 timings of six stencils on an H100. The model assumes that an
/// update costs one instruction for each word that it reads.
inline step_time time_of(const device& gpu, const stencil_problem& problem,
                         const stencil_plan& plan, const stencil_fit& fit) {
  const int side = 2 * problem.shape.radius + 1;
  const int reads = problem.shape.corners ? side * side : 2 * side - 1;
  const double cells = plan.patch_width * plan.patch_height;
  const double words = cells * ceil_div(problem.cell_bytes, 4U);
  const double instructions = words * (reads + 1);
  const int blocks_per_sm = fit.blocks_per_sm();

  // An SM has four warp schedulers. A loop that outgrows the instruction cache takes as long as two
  // warps on each, even if there is only one.
  const int warps_per_scheduler =
      max_of(ceil_div(fit.warps() * blocks_per_sm, 4), instructions > 2000 ? 2 : 1);
  const double step = 1.25 * instructions * warps_per_scheduler + 120;
  if (plan.method == stencil_method::exchange) {
    return {step, 4000 + 0.5 * static_cast<double>(fit.message_bytes())};
  }

  constexpr double barrier = 3400;
  const auto tiles = static_cast<double>(fit.tile_count());
  const double tile_cells = cells * plan.threads_x * plan.threads_y;
  const double owned_cells = min_of(1.0 * problem.width * problem.height / tiles, tile_cells);
  if (fit.tile_count() <= gpu.sm_count) {
    const double ghost_bytes = (tile_cells - owned_cells) * problem.cell_bytes;
    return {step, (barrier + 18 * words + 0.1 * ghost_bytes) / plan.steps_per_round};
  }
  const double bytes =
      (tile_cells + owned_cells) * problem.cell_bytes + 2 * tile_cells * problem.coefficient_bytes;
  const double transfer = (2200 + 0.09 * blocks_per_sm * bytes) * (blocks_per_sm == 2 ? 0.85 : 1);
  const auto waves =
      static_cast<double>(ceil_div(fit.tile_count(), 1LL * gpu.sm_count * blocks_per_sm));
  return {waves * step, (waves * transfer + barrier) / plan.steps_per_round};
}

class plan_search {
 public:
  plan_search(const device& gpu, const stencil_problem& problem) : gpu_(gpu), problem_(problem) {}

  /// Tries large blocks first, because finding a good plan early prunes the rest of the search.
  void try_method(stencil_method method) {
    for (const patch_form form : {patch_form::small, patch_form::large}) {
      const patch_layout patch = patch_for(form, problem_);
      for (int columns = max_threads_per_axis; columns > 0; --columns) {
        for (int rows = min_of(patch.max_threads / columns, max_threads_per_axis); rows > 0;
             --rows) {
          try_depths({method, patch.halo.width, patch.halo.height, columns, rows, 1});
        }
      }
    }
  }

  [[nodiscard]] bool found() const { return best_.method != stencil_method::automatic; }
  [[nodiscard]] const stencil_plan& best() const { return best_; }

 private:
  static constexpr int max_threads_per_axis = 32;
  static constexpr int max_depth = 32;

  void try_depths(stencil_plan plan) {
    for (; plan.steps_per_round <= max_depth; ++plan.steps_per_round) {
      const stencil_fit fit(gpu_, problem_, plan);
      if (!fit.can_run()) return;
      const step_time time = time_of(gpu_, problem_, plan, fit);
      if (found() && time.compute >= best_clocks_) return;
      if (found() && time.compute + time.communication >= best_clocks_) continue;
      best_ = plan;
      best_clocks_ = time.compute + time.communication;
    }
  }

  const device& gpu_;
  const stencil_problem& problem_;
  stencil_plan best_{};
  double best_clocks_ = 0;
};

inline std::string why_no_plan(const device& gpu, stencil_problem problem, stencil_method method) {
  const std::string field = text("a field of ", problem.width, " x ", problem.height, " cells");
  const halo_layout patch = patch_for(patch_form::exchanging, problem).halo;
  if (method == stencil_method::exchange && is_ragged(problem, patch)) {
    return text(field, " cannot exchange, since a periodic axis must be whole patches of ",
                patch.width, " x ", patch.height, ". Use another method");
  }
  const auto can_stream = [&] {
    plan_search search(gpu, problem);
    search.try_method(stencil_method::streamed);
    return search.found();
  };
  if (can_stream()) {
    return field +
           " does not fit on this device's chip by that method. Use stencil_method::streamed";
  }
  problem.width = min_of(problem.width, 1000);
  problem.height = min_of(problem.height, 1000);
  if (can_stream()) return field + " takes more than 2^31 tiles. Split it";
  const std::string no_tile = text("no tile of this stencil fits in a block's ",
                                   gpu.shared_bytes_per_block, " bytes of shared memory");
  const std::string tables =
      text(" beside ", problem.table_bytes, " bytes of tables. Give a table place::global");
  problem.table_bytes = 0;
  return no_tile +
         (can_stream() ? tables : ". Use smaller cells or coefficients, or a smaller shape");
}

}  // namespace detail

/// Returns the plan with the lowest estimated time, among all methods or for the given one. Throws
/// a `refusal` if no plan can run.
[[nodiscard]] inline stencil_plan plan_stencil(const device& gpu, const stencil_problem& problem,
                                               stencil_method method = stencil_method::automatic) {
  detail::check_problem(problem);
  detail::plan_search search(gpu, problem);
  for (const auto one :
       {stencil_method::overlapped, stencil_method::exchange, stencil_method::streamed}) {
    if (method == one || method == stencil_method::automatic) search.try_method(one);
  }
  if (search.found()) return search.best();
  throw refusal(cudaErrorInvalidValue, detail::why_no_plan(gpu, problem, method));
}

}  // namespace onchip
