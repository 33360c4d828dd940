// A step with a `repeat` is a sequence of substeps, each of which runs some of the phases in order.
// A substep ends where a `repeat` goes back to its first phase. So `a, repeat(3, b, c), d` has the
// substeps `a b c`, `b c` and `b c d`, and any other step is its own only substep. The tiled back
// end counts its rounds in substeps, since a whole step may reach further than a tile is wide.
#pragma once

#include <onchip/detail/stencil/layout.cuh>

namespace onchip::detail {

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

}  // namespace onchip::detail
