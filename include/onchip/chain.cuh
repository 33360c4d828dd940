// Kernel fusion: runs stages in one persistent kernel, which keeps their state in shared memory.
#pragma once

#include <cstddef>
#include <onchip/detail/chain/launch.hpp>
#include <onchip/detail/chain/split.hpp>
#include <onchip/detail/chain/state.hpp>
#include <onchip/detail/chain/steps.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/grid.cuh>
#include <onchip/layout.cuh>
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

namespace detail {

template <class Step, class... Ts>
static chain_report try_to_fuse(state<Ts...>& tiles, cudaStream_t stream, chain_mode mode,
                                const Step& all) {
  const auto give_up = [mode](cudaError_t code, const std::string& reason,
                              const std::string& remedy) {
    if (mode == chain_mode::fused)
      throw refusal(code, "the chain cannot be fused: " + reason + ". " + remedy);
    return chain_report{false, reason};
  };
  constexpr std::size_t parameters =
      sizeof(chain_parameters<typename packed_of<Step>::type, Ts...>);
  if constexpr (parameters > max_parameter_bytes) {
    return give_up(
        cudaErrorInvalidValue,
        text("the arguments take ", parameters, " bytes, and the limit is ", max_parameter_bytes),
        "Move a table from place::param to another place");
  } else {
    const auto [launch, found] = detail::plan_launch(tiles, all, split_position{}, stream);
    const bool in_waves =
        mode == chain_mode::fused && !launch.waits && found.can_launch() && !found.is_co_resident();
    if (!found.is_co_resident() && !in_waves)
      return give_up(found.code(), found.reason(), found.remedy());
    const state_lock lock = detail::start_chain(tiles, all, stream);
    detail::enqueue_launch(launch, !in_waves, stream);
    return {true, found.reason() + (in_waves ? ", but none waits for another" : "")};
  }
}

}  // namespace detail

/// Enqueues the steps, which are functors or the results of `stage`, `repeat`, `repeat_until` and
/// `block_local`. A grid barrier separates the stages. Fused and split chains give the same
/// results.
///
/// Throws a `refusal`, with nothing enqueued, if the chain cannot run. Throws an `error` if the
/// failure of an earlier chain on the state is already visible to the host.
template <class... Ts, class... Steps>
static chain_report chain(state<Ts...>& tiles, stream_ref stream, chain_mode mode,
                          const Steps&... steps) {
  detail::state_access::storage(tiles).require_device();
  detail::state_access::storage(tiles).throw_if_failed(stream);
  chain_report report{false, "it was asked for"};
  if constexpr (detail::are_steps<Steps...>()) {
    const auto all = detail::in_sequence(steps...);
    if (mode != chain_mode::split) report = detail::try_to_fuse(tiles, stream, mode, all);
    if (!report.fused) detail::run_split(tiles, stream, all);
  }
  return report;
}

template <class... Ts, class... Steps>
static chain_report chain(state<Ts...>& tiles, stream_ref stream, const Steps&... steps) {
  return onchip::chain(tiles, stream, chain_mode::automatic, steps...);
}

}  // namespace onchip
