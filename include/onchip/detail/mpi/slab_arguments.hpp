// What a rank passes to a stencil, without its types, and the checks of that.
#pragma once

#include <cstddef>
#include <onchip/detail/mpi/agreement.hpp>
#include <onchip/detail/mpi/slab.hpp>
#include <onchip/detail/stencil/engine.hpp>
#include <utility>
#include <vector>

namespace onchip::detail {

struct slab_arguments {
  stencil_traits traits;
  std::vector<plane_view> planes;
  side_kinds sides;
  long long fixed_values;  // a fingerprint
  allocator_ref allocator;

  [[nodiscard]] int dimensions() const { return traits.layout->rank; }

  /// The first side of the slowest axis.
  [[nodiscard]] std::size_t low_side() const { return dimensions() == 3 ? front_side : top_side; }

  /// The ghosts do the wrapping. What a part reads past a cut is discarded, so any other boundary
  /// will do there.
  [[nodiscard]] stencil_engine engine_on(std::vector<plane_view> arrays,
                                         cudaStream_t stream) const {
    side_kinds local = sides;
    for (const std::size_t side : {low_side(), low_side() + 1}) {
      if (local[side] == boundary::periodic) local[side] = boundary::clamped;
    }
    stencil_traits of_part = traits;
    of_part.after_failure = ". The fields of all ranks are lost";
    return {of_part, std::move(arrays), local, stream, allocator};
  }

  /// How far a step reaches along the slowest axis.
  [[nodiscard]] int reach() const {
    detail::reach step{};
    for (int phase = 0; phase < traits.layout->phases; ++phase) {
      step = step + traits.layout->reach_of(phase) * static_cast<int>(traits.schedule.count[phase]);
    }
    return dimensions() == 3 ? max_of(step.front, step.back) : max_of(step.up, step.down);
  }

  /// The layers that every plane has.
  [[nodiscard]] int thickness() const {
    int layers = field<char>::max_size;
    for (const plane_view& plane : planes) layers = min_of(layers, plane.layers());
    return layers;
  }

  /// Collective.
  void require_same_on(MPI_Comm ranks) const {
    fingerprint types;
    fingerprint sizes;
    fingerprint kinds;
    fingerprint counts;
    for (const unsigned count : traits.schedule.count) counts.add(count);
    types.add(dimensions(), reach(), traits.layout->written());
    for (const plane_view& plane : planes) {
      types.add(plane.cell_bytes);
      sizes.add(plane.width, dimensions() == 3 ? plane.height : 0);
    }
    for (const boundary kind : sides) kinds.add(kind);
    require_agreement(
        ranks, {{"the counts of the repeats", counts.value()},
                {"the stencil's cells and shapes", types.value()},
                {dimensions() == 3 ? "the width and height of the slabs" : "the width of the slabs",
                 sizes.value()},
                {"the boundaries", kinds.value()},
                {"the fixed values of the boundaries", fixed_values}});
  }

  /// The most steps between trades for which the slab holds its neighbours' ghosts. Throws if that
  /// is fewer than `least`. What a mirrored end reflects must be the slab's own, which takes one
  /// more layer, or two if a staggered plane ends there.
  [[nodiscard]] int checked_steps_per_trade(const slab_layout& slab, int least, int margin) const {
    if (!slab.is_cut(0) && !slab.is_cut(1)) return max_steps_per_trade;
    const auto mirrors = [&](int side) {
      return !slab.is_cut(side) &&
             sides[low_side() + static_cast<std::size_t>(side)] == boundary::mirrored;
    };
    const int reflected = !mirrors(0) && !mirrors(1) ? 0 : thickness() == slab.own.size() ? 1 : 2;
    const int extra = margin + reflected;
    const long long needed = 1LL * least * reach() + extra;
    if (thickness() < needed) {
      throw error(cudaErrorInvalidValue,
                  text("a slab is thinner than its ghost layers. Its thickness is ", thickness(),
                       ", and must be ", needed, " for ", least, least == 1 ? " step" : " steps",
                       " between trades", margin == 0 ? "" : " and a residual",
                       reflected == 0 ? "" : ", at a mirrored boundary", ". Use fewer ranks",
                       least == 1 ? "" : ", or give set_steps_per_trade less"));
    }
    return reach() == 0 ? max_steps_per_trade : (thickness() - extra) / reach();
  }
};

}  // namespace onchip::detail
