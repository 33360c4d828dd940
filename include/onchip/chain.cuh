// Runs stages one after another, with their state in shared memory throughout.
#pragma once

#include <cstddef>
#include <onchip/detail/chain_launch.cuh>
#include <onchip/detail/split.cuh>
#include <onchip/error.cuh>
#include <onchip/grid.cuh>
#include <onchip/state.cuh>
#include <onchip/steps.cuh>
#include <string>

namespace onchip {

enum class chain_mode : unsigned char {
  automatic,  ///< fused if all blocks fit at once, otherwise split
  fused,      ///< one launch, or a `refusal`; if no block waits for another, they need not all fit
  split,      ///< one launch for each stage
};

/// How a chain was enqueued.
struct chain_report {
  bool fused;
  std::string reason;  ///< such as "132 blocks fit at once, and the state has 264"
};

/// Enqueues the steps: functors, and what `stage`, `repeat`, `repeat_until` and `block_local`
/// return. Between two stages lies a grid barrier. Fused or split, the results are the same.
///
/// It throws a `refusal` if the chain cannot run, and has then enqueued nothing.
template <class... Ts, class... Steps>
static chain_report chain(state<Ts...>& tiles, cudaStream_t stream, chain_mode mode,
                          const Steps&... steps) {
  detail::state_access::require_device(tiles);
  const auto all = detail::in_sequence(steps...);
  std::string reason = "it was asked for";
  if (mode != chain_mode::split) {
    const auto whole = detail::pack_launch(tiles, all);
    const detail::fit fit = detail::fit_of(whole);
    const bool in_waves = mode == chain_mode::fused && !whole.waits && !fit.is_resident();
    reason = fit.reason();
    if (fit.is_resident() || (in_waves && fit.can_launch())) {
      detail::state_access::take_turn(tiles, stream);
      detail::enqueue_launch(whole, !in_waves, stream);
      return {true, in_waves ? reason + ", but none waits for another" : reason};
    }
    if (mode == chain_mode::fused) {
      throw refusal(fit.code(), "the chain cannot be fused: " + reason + ". " + fit.remedy());
    }
  }
  detail::run_split(tiles, stream, all);
  return {false, reason};
}

template <class... Ts, class... Steps>
static chain_report chain(state<Ts...>& tiles, cudaStream_t stream, const Steps&... steps) {
  return onchip::chain(tiles, stream, chain_mode::automatic, steps...);
}

}  // namespace onchip
