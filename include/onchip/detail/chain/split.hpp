// Runs a chain as one launch for each stage. The host unrolls the loops.
#pragma once

#include <onchip/detail/chain/launch.hpp>
#include <onchip/detail/chain/state.hpp>
#include <onchip/detail/chain/steps.hpp>
#include <onchip/detail/runtime/status.hpp>

namespace onchip::detail {

/// Throws a `refusal` if a stage cannot run on its own. `number` counts stages from 1, in source
/// order.
template <class State, class Functor, class... Arguments>
static void require_fit(const State& tiles, const stage_step<Functor, Arguments...>& step,
                        cudaStream_t stream, unsigned& number) {
  ++number;
  const auto [launch, found] = detail::plan_launch(tiles, step, split_position{true}, stream);
  if (launch.waits ? found.is_co_resident() : found.can_launch()) return;
  throw refusal(found.code(), text("stage ", number,
                                   found.can_launch()
                                       ? " takes an onchip::grid&, so all blocks must be resident: "
                                       : " cannot run: ",
                                   found.reason(), ". ", found.remedy()));
}

template <class State, grouping Kind, class... Steps>
static void require_fit(const State& tiles, const group<Kind, Steps...>& step, cudaStream_t stream,
                        unsigned& number) {
  each_of(step.steps,
          [&](const auto& one, bool /*last*/) { require_fit(tiles, one, stream, number); });
}

struct split_run {
  cudaStream_t stream;
  unsigned long long* continuing_vote;  // in device memory; see `split_position`
  unsigned long long vote_count = 0;    // the last vote id assigned
};

template <class State, class Functor, class... Arguments>
static void enqueue_split(const State& tiles, const stage_step<Functor, Arguments...>& step,
                          split_run& run, split_position position, bool votes) {
  if (votes) {
    if (run.vote_count == 0) {
      check(cudaMemsetAsync(run.continuing_vote, 0, sizeof run.vote_count, run.stream),
            "start a loop");
    }
    position.vote_id = ++run.vote_count;
  }
  const auto launch = detail::plan_launch(tiles, step, position, run.stream).launch;
  detail::enqueue_launch(launch, launch.waits, run.stream);
}

template <class State, grouping Kind, class... Steps>
static void enqueue_split(const State& tiles, const group<Kind, Steps...>& step, split_run& run,
                          split_position position, bool votes) {
  constexpr bool until = Kind == grouping::repeat_until;
  for (unsigned pass = 0; pass < step.passes; ++pass) {
    if (until || Kind == grouping::repeat) position.iteration = pass;
    each_of(step.steps, [&](const auto& one, bool last) {
      enqueue_split(tiles, one, run, position, last && (until || votes));
    });
    if (until) position.required_vote = run.vote_count;
  }
}

template <class State, class Step>
static void run_split(State& tiles, cudaStream_t stream, const Step& all) {
  unsigned stages = 0;
  detail::require_fit(tiles, all, stream, stages);
  const state_lock lock = detail::start_chain(tiles, all, stream);
  split_run run{stream, &state_access::storage(tiles).buffers.header->continuing_vote};
  detail::enqueue_split(tiles, all, run, split_position{true}, false);
}

}  // namespace onchip::detail
