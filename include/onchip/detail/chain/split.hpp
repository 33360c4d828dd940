// Runs a chain as one launch for each stage. The host unrolls the loops.
#pragma once

#include <onchip/detail/chain/launch.hpp>
#include <onchip/detail/chain/state.hpp>
#include <onchip/detail/chain/steps.hpp>
#include <onchip/detail/core/text.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/error.cuh>

namespace onchip::detail {

/// Stages are numbered from 1, as they are written.
template <class State, class Functor, class... Arguments>
static void require_fit(const State& tiles, const stage_step<Functor, Arguments...>& step,
                        cudaStream_t stream, unsigned& number) {
  ++number;
  const auto [alone, found] = detail::plan_launch(tiles, step, split_position{true}, stream);
  if (alone.waits ? found.is_resident() : found.can_launch()) return;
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
  unsigned long long* last_ticket;  // in the mail
  unsigned long long tickets = 0;   // handed out so far
};

template <class State, class Functor, class... Arguments>
static void enqueue_split(const State& tiles, const stage_step<Functor, Arguments...>& step,
                          split_run& run, split_position when, bool votes) {
  if (votes) {
    if (run.tickets == 0) {
      check(cudaMemsetAsync(run.last_ticket, 0, sizeof run.tickets, run.stream), "start a loop");
    }
    when.ticket = ++run.tickets;
  }
  const auto alone = detail::plan_launch(tiles, step, when, run.stream).launch;
  detail::enqueue_launch(alone, alone.waits, run.stream);
}

template <class State, grouping Kind, class... Steps>
static void enqueue_split(const State& tiles, const group<Kind, Steps...>& step, split_run& run,
                          split_position when, bool votes) {
  constexpr bool until = Kind == grouping::repeat_until;
  for (unsigned pass = 0; pass < step.passes; ++pass) {
    if (until || Kind == grouping::repeat) when.iteration = pass;
    each_of(step.steps, [&](const auto& one, bool last) {
      enqueue_split(tiles, one, run, when, last && (until || votes));
    });
    if (until) when.needed_ticket = run.tickets;
  }
}

template <class State, class Step>
static void run_split(State& tiles, cudaStream_t stream, const Step& all) {
  unsigned stages = 0;
  detail::require_fit(tiles, all, stream, stages);
  const state_lock alone = detail::start_chain(tiles, all, stream);
  split_run run{stream, &state_access::buffers(tiles).header->last_ticket};
  detail::enqueue_split(tiles, all, run, split_position{true}, false);
}

}  // namespace onchip::detail
