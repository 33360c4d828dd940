// The planner's model of time, in clock cycles. Its constants are fitted to 20,000 timings of eight
// stencils on an H100. It takes an update to cost one instruction for each word that it may read.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/fit.hpp>

namespace onchip::detail {

/// One step of the whole field takes the sum of the first two members.
struct step_time {
  double compute;  ///< never falls as rounds get longer, so the search can prune by it
  double communication;
  double start = 0;  ///< what a run costs beside its steps

  [[nodiscard]] double total() const { return compute + communication; }
};

/// The time to move that many bytes for each cell. An SM gets twice as many from L2 as from DRAM.
inline double memory_time(const device& gpu, const stencil_problem& problem, double cell_bytes) {
  const stencil_profile& profile = profile_in(problem);
  const double cells = problem.cells() / gpu.sm_count;
  const bool is_cached = cells * (profile.all_bytes + profile.moved_bytes) < 256e3;
  return cells * cell_bytes / (is_cached ? 23 : 12);
}

inline step_time per_step_time(const device& gpu, const stencil_problem& problem) {
  const stencil_profile& profile = profile_in(problem);
  return {2300.0 * profile.phases, memory_time(gpu, problem, profile.pass_bytes)};
}

/// The time of one step on an SM, which has four warp schedulers.
inline double sm_step_time(const stencil_profile& profile, const stencil_fit& fit, int blocks) {
  // A few registers are spilled outside the loop over steps. Any more are spilled in it.
  constexpr int harmless_bytes = 128;
  const tiled_kernel& kernel = fit.kernel();
  const double update = kernel.patch.width * kernel.patch.height * profile.instructions;
  const double spills = max_of(kernel.local_bytes - harmless_bytes, 0);
  const double warp = 1.2 * update + 0.7 * kernel.edge_words + 2 * spills;
  const int barriers = profile.phases > 1 ? profile.phases : kernel.patch.copy_bytes != 0 ? 1 : 2;
  return warp * ceil_div(fit.warps() * blocks, 4) + 0.2 * update + 50 * barriers;
}

/// The time in which an SM loads and stores one tile for each of its blocks, while all others do.
inline double transfer_time(const stencil_profile& profile, const stencil_fit& fit, int blocks) {
  const tiling& tiles = fit.tiles();
  const double loaded = 1.0 * tiles.x.span * tiles.y.span * profile.all_bytes;
  const double stored = fit.owned_cells() * profile.moved_bytes;
  return (0.05 * loaded + 0.09 * stored) * (blocks > 1 ? 0.8 * blocks : 1);
}

/// The time between two rounds of tiles that stay on chip. If the width is not whole chunks, the
/// last column of tiles stores cells one by one.
inline double ghost_time(const stencil_profile& profile, const stencil_fit& fit, int blocks) {
  const tiling& tiles = fit.tiles();
  const double ghost_cells = 1.0 * tiles.x.span * tiles.y.span - fit.owned_cells();
  const int unaligned_columns =
      tiles.x.size % profile.chunk == 0 ? 0 : tiles.x.size - tiles.x.first_owned(tiles.tiles_x - 1);
  return 2400 + 6 * fit.blocks() +
         (0.1 * blocks * ghost_cells + 0.5 * unaligned_columns * tiles.y.ghost) *
             profile.moved_bytes;
}

/// The mean number of steps in a round. A convergence check ends a round early.
inline double mean_depth(const stencil_plan& plan, unsigned check_period) {
  if (check_period == 0) return plan.steps_per_round;
  const unsigned rounds = (check_period - 1) / static_cast<unsigned>(plan.steps_per_round) + 1;
  return 1.0 * check_period / rounds;
}

/// A tile of a volume loads and stores while it computes, so it takes the longer of the two times.
inline step_time marching_time(const device& gpu, const stencil_problem& problem,
                               const stencil_plan& plan, const stencil_fit& fit) {
  const stencil_profile& profile = profile_in(problem);
  const tiled_kernel& kernel = fit.kernel();
  const int blocks = ceil_div(fit.blocks(), gpu.sm_count);
  const int steps = plan.steps_per_round;
  const int along_z = profile.step_reach.front + profile.step_reach.back;
  const double slices = plan.tile_depth + steps * along_z;
  const double updates = steps * (plan.tile_depth + (steps - 1) * along_z / 2.0);
  const double cells = kernel.patch.width * kernel.patch.height;
  const double warp = updates * (1.3 * cells * profile.instructions + 2 * kernel.edge_words) +
                      slices * (60 + cells * profile.all_bytes / 2);
  const double compute =
      static_cast<double>(fit.waves()) * (warp * ceil_div(fit.warps() * blocks, 4) + 2000);
  const double loaded = 1.0 * fit.tiles().x.span * fit.tiles().y.span * slices / fit.owned_cells();
  const double memory =
      memory_time(gpu, problem, (1 + loaded) / 2 * profile.all_bytes + profile.moved_bytes);
  return {0,
          (max_of(compute, memory) + 0.2 * min_of(compute, memory) + 2500) /
              mean_depth(plan, profile.check_period),
          5000};
}

inline step_time tiled_time(const device& gpu, const stencil_problem& problem,
                            const stencil_plan& plan, const stencil_fit& fit) {
  if (problem.is_volume()) return marching_time(gpu, problem, plan, fit);
  const stencil_profile& profile = profile_in(problem);
  const int blocks = ceil_div(fit.blocks(), gpu.sm_count);
  const double step = sm_step_time(profile, fit, blocks);
  const double start =
      7000 + 3.3 * memory_time(gpu, problem, profile.all_bytes + profile.moved_bytes);
  const double depth = mean_depth(plan, profile.check_period);
  if (fit.waves() == 1) return {step, ghost_time(profile, fit, blocks) / depth, start};
  const auto waves = static_cast<double>(fit.waves());
  return {waves * step, (waves + 0.6) * transfer_time(profile, fit, blocks) / depth, start};
}

/// If all SMs load streamed tiles at once and then all compute, memory is idle half the time. So
/// each block starts a round this many cycles after the one before, which gains an H100 up to 8%.
inline unsigned stagger_for(const stencil_problem& problem, const stencil_fit& fit) {
  if (fit.waves() <= 2 || problem.is_volume()) return 0;
  const double transfers = static_cast<double>(min_of(fit.waves(), 16LL)) / 7;
  return static_cast<unsigned>(
      transfers * transfer_time(profile_in(problem), fit, fit.blocks_per_sm()) / fit.blocks());
}

}  // namespace onchip::detail
