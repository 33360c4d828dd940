// The planner's model of time, in clock cycles. Its constants are fitted to 20,000 timings of eight
// stencils on fields, and 11,000 of eight on volumes, on an H100. It takes an update to cost one
// instruction for each word that it may read, and a division if it branches.
#pragma once

#include <cmath>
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

/// The instructions of a cell's step. An update that branches is taken to divide once.
inline double update_cost(const stencil_profile& profile) {
  return profile.instructions + (profile.update_branches ? profile.division : 0);
}

/// Scales the compute time of streamed large patches. Branches keep the cells of a patch from
/// overlapping, and large patches have too few warps to hide that. The patches of a field are sized
/// so that plain arithmetic hardly spills, so many spills are a sign of an expensive update, which
/// is as slow. Plain steps of a single plane are a tenth faster than the model has them.
inline double patch_factor(const stencil_problem& problem, const stencil_fit& fit) {
  const stencil_profile& profile = profile_in(problem);
  if (fit.form() == patch_form::small) return 1;
  if (profile.update_branches) return 1.6;
  if (problem.is_volume()) return 1;
  const int spilled = fit.kernel().local_bytes;
  if (spilled >= 64) return 1.6;
  return profile.planes == 1 && profile.check_period == 0 && spilled < 32 ? 0.9 : 1;
}

/// Whether the planes and their buffers stay in L2 from step to step.
inline bool fits_in_l2(const device& gpu, const stencil_problem& problem) {
  const stencil_profile& profile = profile_in(problem);
  return problem.cells() / gpu.sm_count * (profile.all_bytes + profile.moved_bytes) < 256e3;
}

/// The time to move that many bytes for each cell. An SM gets twice as many from L2 as from DRAM.
inline double memory_time(const device& gpu, const stencil_problem& problem, double cell_bytes) {
  return problem.cells() / gpu.sm_count * cell_bytes / (fits_in_l2(gpu, problem) ? 23 : 12);
}

/// The time of two kinds of work that mostly overlap.
inline double overlapped_time(double a, double b) {
  return std::sqrt(std::sqrt(a * a * a * a + b * b * b * b));
}

/// In a volume the reads of a wide shape keep L1 busy, above all if rows are not whole chunks. The
/// one cooperative launch of a run with checks has a low occupancy.
inline step_time per_step_time(const device& gpu, const stencil_problem& problem) {
  const stencil_profile& profile = profile_in(problem);
  const double bytes =
      profile.pass_bytes - (profile.can_swap_levels ? profile.moved_bytes / 2.0 : 0);
  const double memory = memory_time(gpu, problem, bytes);
  if (!problem.is_volume()) {
    const double compute = problem.cells() / gpu.sm_count * 0.02 * update_cost(profile);
    return {2300 * profile.passes,
            profile.update_branches ? overlapped_time(memory, compute) : memory};
  }
  const double reads =
      problem.cells() / gpu.sm_count * (0.15 * profile.radius + 0.02 * update_cost(profile));
  const double pass = problem.width % profile.chunk == 0
                          ? overlapped_time(memory, reads)
                          : overlapped_time(1.3 * memory, 2.2 * reads);
  return {3500 * profile.passes + 6000.0 * profile.monitors / profile.substeps,
          pass * (profile.check_period == 0 ? 1 : 1.5)};
}

/// The time of one step on an SM, which has four warp schedulers.
inline double sm_step_time(const stencil_profile& profile, const stencil_fit& fit, int blocks) {
  // A few registers are spilled outside the loop over steps. Any more are spilled in it.
  constexpr int harmless_bytes = 128;
  const tiled_kernel& kernel = fit.kernel();
  const double update = kernel.patch.width * kernel.patch.height * update_cost(profile);
  const double spills = max_of(kernel.local_bytes - harmless_bytes, 0);
  const double warp = 1.2 * update + 0.7 * kernel.edge_words + 2 * spills;
  const double barriers = profile.phases > 1             ? profile.passes
                          : kernel.patch.copy_bytes != 0 ? 1
                                                         : 2;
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
inline double mean_round_steps(const stencil_plan& plan, const stencil_profile& profile) {
  if (profile.check_period == 0) return plan.steps_per_round;
  const long long period = 1LL * profile.check_period * profile.substeps;
  return static_cast<double>(period) /
         static_cast<double>(ceil_div<long long>(period, plan.steps_per_round));
}

/// The time in which the SMs issue the instructions of a round in a volume.
inline double marching_compute(const device& gpu, const stencil_problem& problem,
                               const stencil_plan& plan, const stencil_fit& fit) {
  const stencil_profile& profile = profile_in(problem);
  const patch_layout& patch = fit.kernel().patch;
  const int steps = plan.steps_per_round;
  const int stages = patch.max_steps * profile.phases;
  const int along_z = profile.step_reach.front + profile.step_reach.back;
  const double owned_rows = 1.0 * problem.height / fit.tiles().tiles_y / fit.tiles().y.span;
  const double updates =
      steps * (plan.tile_depth + (steps - 1) * along_z / 2.0) * (stages == 1 ? owned_rows : 1);
  const double cells = patch.width * patch.height;
  const bool is_steady = steps == patch.max_steps && problem.width % patch.width == 0;
  // A few registers are spilled only around a division's call for its special cases.
  const int spills = max_of(fit.kernel().local_bytes - (profile.update_branches ? 64 : 0), 0);
  const double update = 1.13 * cells * update_cost(profile) + 2.8 * spills;
  const double iteration = 43 + 0.67 * cells * profile.all_bytes + (is_steady ? 0 : 62 * stages);
  const double warp = updates * update + (plan.tile_depth + steps * along_z) * iteration;
  const int turns = ceil_div(fit.warps() * ceil_div(fit.blocks(), gpu.sm_count), 4) + 1;
  return static_cast<double>(fit.waves()) * (warp * turns + 9700);
}

/// The time of that round's traffic. Narrow tiles waste parts of cache lines, the widest sets the
/// pace, L2 serves only some of the ghost zones, the fewer the larger a slice is, and a last wave
/// that leaves SMs idle does not use all the bandwidth.
inline double marching_traffic(const device& gpu, const stencil_problem& problem,
                               const stencil_plan& plan, const stencil_fit& fit) {
  const stencil_profile& profile = profile_in(problem);
  const tiling& tiles = fit.tiles();
  const double row_chunks = 1.0 * problem.width / tiles.tiles_x / plan.patch_width;
  const bool splits_sectors = tiles.x.stride() / plan.patch_width % 2 != 0;
  const double waste = tiles.tiles_x == 1 ? 0 : (splits_sectors ? 5.1 : 4.1) / row_chunks;
  const double covered =
      1.0 * tiles.tiles_x * tiles.x.stride() + 2 * (tiles.x.ghost - tiles.x.shift);
  const double ghost_rows = 1.0 * tiles.y.span * tiles.tiles_y / problem.height - 1;
  const int along_z = plan.steps_per_round * (profile.step_reach.front + profile.step_reach.back);
  const double ghost_slices = tiles.tiles_z == 1 ? 0 : 1.0 * along_z / plan.tile_depth;
  const double stored = profile.moved_bytes / (swaps_levels(profile, plan) ? 2.0 : 1.0);
  const double bytes = (profile.all_bytes + stored) * (1 + waste) +
                       stored * (0.65 * ghost_rows + 1.9 * ghost_slices);
  const double slots = static_cast<double>(fit.waves()) * gpu.sm_count *
                       ceil_div(fit.blocks(), gpu.sm_count) / static_cast<double>(fit.tile_count());
  const double slice_bytes = 1.0 * problem.width * problem.height * profile.all_bytes;
  const double penalty = (0.37 + 0.63 * slots) * covered / problem.width *
                         (1 + 0.2 * min_of(slice_bytes / 3e6, 1.0)) *
                         (problem.width % plan.patch_width == 0 ? 1 : 1.6);
  return problem.cells() / gpu.sm_count * bytes / 15.6 * penalty;
}

/// A run with an odd number of rounds takes one more, which copies the result to the user's arrays.
inline step_time marching_time(const device& gpu, const stencil_problem& problem,
                               const stencil_plan& plan, const stencil_fit& fit) {
  const double traffic = marching_traffic(gpu, problem, plan, fit);
  const double compute = marching_compute(gpu, problem, plan, fit) * patch_factor(problem, fit);
  const double round = overlapped_time(compute, traffic);
  return {0, round / mean_round_steps(plan, profile_in(problem)),
          traffic * (plan.steps_per_round == 1 ? 0.7 : 1.5)};
}

inline step_time tiled_time(const device& gpu, const stencil_problem& problem,
                            const stencil_plan& plan, const stencil_fit& fit) {
  if (problem.is_volume()) return marching_time(gpu, problem, plan, fit);
  const stencil_profile& profile = profile_in(problem);
  const int blocks = ceil_div(fit.blocks(), gpu.sm_count);
  const double step = sm_step_time(profile, fit, blocks);
  const double start =
      7000 + 3.3 * memory_time(gpu, problem, profile.all_bytes + profile.moved_bytes);
  const double steps = mean_round_steps(plan, profile);
  if (fit.waves() == 1) return {step, ghost_time(profile, fit, blocks) / steps, start};
  const auto waves = static_cast<double>(fit.waves());
  return {waves * step * patch_factor(problem, fit),
          (waves + 0.6) * transfer_time(profile, fit, blocks) / steps, start};
}

/// The time of one step under any plan that can run.
inline double plan_time(const device& gpu, const stencil_problem& problem, stencil_plan plan) {
  if (plan.method == stencil_method::per_step) return per_step_time(gpu, problem).total();
  plan.method = stencil_method::streamed;
  return tiled_time(gpu, problem, plan, stencil_fit(gpu, problem, plan)).total();
}

/// The time of a whole run in place: its round, and the copy of the seams. Their whole rows mostly
/// stay in L2, but the ends of the other rows are scattered sectors. It is fitted to four stencils
/// on an H200.
inline double in_place_time(const device& gpu, const stencil_problem& problem,
                            const stencil_plan& plan, const stencil_fit& fit) {
  const stencil_profile& profile = profile_in(problem);
  const tiling& tiles = fit.tiles();
  const double round = max_of(plan.steps_per_round * tiled_time(gpu, problem, plan, fit).total(),
                              memory_time(gpu, problem, profile.all_bytes + profile.moved_bytes));
  const double row_bytes =
      2.0 * tiles.y.ghost * tiles.tiles_y * problem.width * profile.moved_bytes;
  const double row_ends = 1.0 * tiles.tiles_x * problem.height;
  return 10000 + round + (2 * row_bytes / 23 + 40 * row_ends) / gpu.sm_count;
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
