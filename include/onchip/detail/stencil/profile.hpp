// What the planner needs to know of a stencil's phases and compiled kernels. The planner's steps
// are substeps, so if phases repeat, the figures for a step are means over those.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/layout.cuh>
#include <onchip/detail/stencil/pipeline_layout.cuh>
#include <onchip/detail/stencil/substeps.cuh>

namespace onchip::detail {

/// One patch size of the tiled back end.
struct tiled_kernel {
  patch_layout patch;
  double edge_words;  ///< that a thread publishes in a step

  /// As compiled, once a run has queried them. Until then, the most that the block size allows.
  int registers;
  int local_bytes;
};

struct stencil_profile {
  tiled_kernel kernels[2];  ///< by `patch_form`
  int planes;
  int phases;
  double passes;  ///< the phases that run in a step
  int radius;
  reach step_reach;   ///< of the phases that may run in every step
  reach outer_reach;  ///< of the others, which run once in each of `substeps`
  unsigned substeps;
  int chunk;  ///< the cells in the longest chunk of any plane

  // For one cell.
  double instructions;   ///< an estimate for a step, from the cells that it may read
  int division;          ///< the instructions that one division adds
  unsigned all_bytes;    ///< of all planes
  unsigned moved_bytes;  ///< of the planes that some phase writes
  double pass_bytes;     ///< that the per-step back end loads and stores in a step

  unsigned check_period;  ///< the steps between convergence checks, or 0 if there are none
  int monitors;
  bool is_staggered;
  bool update_branches;   ///< see branch_probe.cuh
  bool can_swap_levels;   ///< see time_levels.cuh
  bool can_run_in_place;  ///< see seams.cuh

  /// Why only the per-step back end can run the stencil, or null.
  const char* why_no_tiles;

  /// The furthest that a round of that many steps may reach.
  [[nodiscard]] constexpr reach reach_of(int steps) const {
    return step_reach * steps + outer_reach * ceil_div(steps, static_cast<int>(substeps));
  }
};

constexpr int cells_in(const reach& reads) {
  const int across = reads.left + reads.right;
  const int down = reads.up + reads.down;
  const int along = reads.front + reads.back;
  return reads.corners ? (across + 1) * (down + 1) * (along + 1) : 1 + across + down + along;
}

constexpr tiled_kernel kernel_for(patch_form form, const stencil_layout& layout,
                                  const substep_schedule& schedule) {
  const patch_layout patch = tiled_patch(form, layout);
  if (patch.width == 0) return {};
  const auto words_before = [&](int phase) {
    return offset_in_record(layout, patch.width, patch.height, phase, 0) / 4;
  };
  double words = 0;
  for (int phase = 0; phase < layout.phases; ++phase) {
    words += schedule.share_of(phase) * (words_before(phase + 1) - words_before(phase));
  }
  return {patch, words, min_of(65536 / patch.max_threads, 255), 0};
}

constexpr const char* why_no_patch(const stencil_layout& layout) {
  if (layout.rank == 2) return "its cells and shape need more registers than a thread has";
  if (layout.repeats()) return "it repeats phases in a volume";
  return "its shape is wider than star<4> or box<1>, or its cells need more registers than a "
         "thread has";
}

constexpr stencil_profile profile_of(const stencil_layout& layout,
                                     const substep_schedule& schedule = {}) {
  stencil_profile found{};
  found.kernels[0] = kernel_for(patch_form::small, layout, schedule);
  found.kernels[1] = kernel_for(patch_form::large, layout, schedule);
  found.planes = layout.planes;
  found.phases = layout.phases;
  found.radius = layout.widest_reach().radius();
  found.can_run_in_place = layout.plane_in_place() >= 0;
  found.substeps = schedule.substeps;
  for (int phase = 0; phase < layout.phases; ++phase) {
    const bool is_outer = layout.repeats() && layout.repeat_of[phase] == 0;
    reach& sum = is_outer ? found.outer_reach : found.step_reach;
    sum = sum + layout.reach_of(phase);
    found.passes += schedule.share_of(phase);
  }
  for (int plane = 0; plane < layout.planes; ++plane) {
    const unsigned bytes = layout.cell_bytes[plane];
    found.chunk = max_of(found.chunk, chunk_cells(bytes));
    found.division = max_of(found.division, 12 * layout.words(plane));
    found.all_bytes += bytes;
    if (has_plane(layout.written(), plane)) found.moved_bytes += bytes;
    if (plane >= layout.field_planes) found.pass_bytes += bytes;
    for (int phase = 0; phase < layout.phases; ++phase) {
      const int cells = cells_in(layout.reads[phase][plane]);
      const bool is_written = has_plane(layout.writes[phase], plane);
      const double share = schedule.share_of(phase);
      found.instructions +=
          share * layout.words(plane) * (min_of(cells - 1, 24) + (is_written ? 1 : 0));
      found.pass_bytes +=
          share * ((plane < layout.field_planes ? bytes : 0) + (is_written ? bytes : 0));
    }
  }
  if (found.kernels[1].patch.width == 0 && found.kernels[0].patch.width == 0) {
    found.why_no_tiles = why_no_patch(layout);
  }
  return found;
}

}  // namespace onchip::detail
