// A step with a `repeat` is a sequence of substeps, each of which runs some of the phases in order.
// A substep ends where a `repeat` goes back to its first phase. So `a, repeat(3, b, c), d` has the
// substeps `a b c`, `b c` and `b c d`, and any other step is its own only substep. The tiled back
// end counts its rounds in substeps, since a whole step may reach further than a tile is wide.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/layout.cuh>

namespace onchip::detail {

inline constexpr unsigned max_repeat_count = 65536;

struct substep_schedule {
  unsigned substeps = 1;  // in a step

  // Each phase runs in `count` substeps, from its `first` on.
  unsigned first[max_phases] = {};
  unsigned count[max_phases] = {1, 1, 1, 1, 1, 1, 1, 1};

  [[nodiscard]] __host__ __device__ constexpr bool runs(int phase, unsigned substep) const {
    return substep - first[phase] < count[phase];
  }

  /// How often a phase runs in the mean substep.
  [[nodiscard]] __host__ __device__ constexpr double share_of(int phase) const {
    return 1.0 * count[phase] / substeps;
  }
};

/// `count_of(phase)` is how often that phase runs in a step.
template <class Counts>
__host__ constexpr substep_schedule schedule_of(const stencil_layout& layout,
                                                const Counts& count_of) {
  substep_schedule schedule;
  for (int phase = 0; phase < layout.phases; ++phase) {
    schedule.first[phase] = schedule.substeps - 1;
    schedule.count[phase] = count_of(phase);
    if (layout.ends_repeat(phase)) schedule.substeps += schedule.count[phase] - 1;
  }
  return schedule;
}

}  // namespace onchip::detail
