// The geometry of a rank's slab, and of the two parts in which it is stepped.
//
// A cut is an end of the slab that meets another, which on a periodic axis may be its own other
// end. With ghost layers g deep, the steps between two trades leave wrong values in the g layers at
// each cut of whatever arrays they run on. They run on two sets of arrays:
//
//   the interior    the user's slab itself, in place. It needs no ghosts, so it runs during a trade
//   the edges       a copy of the 2 g layers at each cut, with its ghosts. It supplies the g layers
//                   that the interior gets wrong
//
//   edges:     | ghosts | owned | inner : inner | owned | ghosts |      each is g deep
//   interior:           | wrong | owned ... owned | wrong |
//
// Both cuts share one array, and so one launch. Its seam spoils only the inner layers. A slab that
// is hardly thicker than those copies has no seam and no interior.
#pragma once

#include <cmath>
#include <initializer_list>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/layer_map.cuh>

namespace onchip::detail {

enum slab_part : unsigned char { interior_part, edge_part };

inline constexpr slab_part slab_parts[] = {interior_part, edge_part};

struct slab_layout {
  layer_range own;  // in the whole field
  int total;        // the layers of all ranks
  bool is_periodic;
  int ghost = 0;  // the depth of the ghost layers

  /// Side 0 is towards layer 0.
  [[nodiscard]] bool is_cut(int side) const {
    return is_periodic || (side == 0 ? own.begin != 0 : own.end != total);
  }

  [[nodiscard]] int ghosts(int side) const { return is_cut(side) ? ghost : 0; }

  /// The layers of the slab that the edges leave out. With fewer than three, the mirrored end of a
  /// staggered plane could reflect into the interior's wrong layers.
  [[nodiscard]] int skipped() const {
    const int copies = 2 * (ghosts(0) + ghosts(1));
    return copies == 0 || own.size() >= copies + 3 ? own.size() - copies : 0;
  }

  [[nodiscard]] bool has(slab_part part) const {
    return part == interior_part ? skipped() != 0 : ghosts(0) + ghosts(1) != 0;
  }

  /// The layers of the edges that are copies of the slab's.
  [[nodiscard]] layer_range copied() const {
    return {ghosts(0), ghosts(0) + own.size() - skipped()};
  }

  [[nodiscard]] int layers(slab_part part) const {
    return part == interior_part ? own.size() : copied().end + ghosts(1);
  }

  [[nodiscard]] layer_map map(slab_part part) const {
    const int end = layers(part);
    layer_map found{own.begin, 0, 0, 0, total, {{0, ghosts(0)}, {}, {end - ghosts(1), end}}};
    if (part == interior_part) return found;
    found.origin -= ghosts(0);
    found.seam = 3 * ghosts(0);
    found.skipped = skipped();
    found.period = is_periodic ? total : 0;
    if (skipped() != 0) found.ghosts[1] = {found.seam - ghosts(0), found.seam + ghosts(1)};
    return found;
  }

  /// Calls `action(layer)` for each layer of a part that has that global position. The ghosts of a
  /// periodic axis can make that several.
  template <class Action>
  void for_each_copy(slab_part part, int place, const Action& action) const {
    const layer_map held = map(part);
    for (const long long turn : {-1, 0, 1}) {
      const long long unwrapped = place + turn * held.period - held.origin;
      const long long layer = unwrapped < held.seam ? unwrapped : unwrapped - held.skipped;
      const bool is_left_out = held.seam <= unwrapped && layer < held.seam;
      if ((turn != 0 && held.period == 0) || is_left_out) continue;
      if (0 <= layer && layer < layers(part)) action(static_cast<int>(layer));
    }
  }

  /// The first layer of a part that is not a ghost of another slab, and whose global position is at
  /// least `place`.
  [[nodiscard]] int first_layer_from(slab_part part, int place) const {
    const int in_slab = min_of(max_of(place - own.begin, 0), own.size());
    if (part == interior_part) return in_slab;
    const int before_seam = min_of(in_slab, 2 * ghosts(0));
    return ghosts(0) + max_of(before_seam, in_slab - skipped());
  }
};

inline constexpr int max_steps_per_trade = 4096;

/// Longer periods spread the fixed cost of a trade, but the edges compute six layers again for each
/// one of depth. `step_cycles` is the time of a step of the slab, and `reach` how far that reaches.
/// The result is a multiple of `unit`, and is more only if the ghosts stay within an eighth of the
/// slab.
inline int best_steps_per_trade(double step_cycles, int layers, int reach, int unit) {
  constexpr double trade_cycles = 1e5;  // three launches, and the latency of a message
  const double ideal = std::sqrt(trade_cycles * layers / (6.0 * reach * step_cycles));
  const double most = min_of(layers / (8 * reach), max_steps_per_trade);
  return unit * max_of(static_cast<int>(min_of(ideal / unit + 0.5, most / unit)), 1);
}

}  // namespace onchip::detail
