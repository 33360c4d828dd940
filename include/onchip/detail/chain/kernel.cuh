// The kernel that runs a program on a state: restore, run, save. A fused chain is one launch of it,
// and a split chain one for each stage.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/chain/steps.cuh>
#include <onchip/detail/chain/tile.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/grid.cuh>

namespace onchip::detail {

/// Whether a launch is one stage of a split chain, and then its place in the loops.
///
/// The launches that vote have rising tickets, and one that wants another pass leaves its ticket in
/// the mail. The next pass runs only if it finds that ticket or a later one. Later ones can only
/// come from that pass itself, so one word serves loops of any depth.
struct split_position {
  bool is_split = false;
  unsigned iteration = 0;
  unsigned long long needed_ticket = 0;
  unsigned long long ticket = 0;  // 0 unless the stage votes
};

template <class Stages, class... Ts>
struct chain_parameters {
  message_buffers buffers;
  unsigned workspace;
  bool checks_stages;  // whether shared memory starts with the bytes of a `stage_end`
  split_position when;
  tuple<tile<Ts>...> tiles;
  Stages stages;
};

struct chain_runner {
  template <class Stages, class... Ts>
  __device__ __forceinline__ static void run_chain(const chain_parameters<Stages, Ts...>& work) {
    with_state(work, [&](grid& context) ONCHIP_INLINED {
      return run<false, false>(work.stages, context, work.tiles);
    });
  }

  __device__ static const message_buffers& buffers_of(const grid& context) {
    return context.buffers_;
  }

  /// For a builtin stage: ends the launch with a failure if any thread of the block has met one.
  __device__ __forceinline__ static void fail_if(const grid& context, bool failed, cause why) {
    if (failed) context.buffers_.report(wait_kind::barrier, why);
    sync_or_exit(context.buffers_, !failed);
  }

  template <class Step, class Tiles>
  __device__ __forceinline__ static void run_stage(const Step& step, grid& context,
                                                   const Tiles& tiles) {
    (void)run<true, false>(step, context, tiles);
  }

  /// Restores, runs `body(context)`, which returns this thread's vote, and saves.
  template <class Stages, class... Ts, class Body>
  __device__ __forceinline__ static void with_state(const chain_parameters<Stages, Ts...>& work,
                                                    Body body) {
    using need = needs<Stages, Ts...>;
    message_buffers buffers = work.buffers;
    buffers.is_builtin = need::builtin;
    if (work.when.needed_ticket != 0 &&
        load_relaxed(&buffers.header->last_ticket) < work.when.needed_ticket) {
      return;
    }

    const bool healthy = thread_index() != 0 || !buffers.has_failed();
    grid context(buffers, work.workspace / widest_load * widest_load,
                 !need::builtin && work.checks_stages);
    context.iteration_ = work.when.iteration;
    if constexpr (need::waits) context.reduce_epoch_ = buffers.header->reduce_epoch;
    if constexpr (need::collectives) copy_epochs(context.exchange_epochs(), stored_epochs(buffers));
    each(work.tiles, [&](const auto& one) {
      if (work.when.is_split || !one.is_transient) one.restore();
    });
    stage_tables(work.stages);
    sync_or_exit(buffers, healthy);

    const bool done = body(context);

    // A block that gave up never arrives, so either all blocks save or none does.
    if constexpr (need::waits) grid_barrier(buffers, wait_kind::commit);
    if (__syncthreads_or(done ? 0 : 1) != 0 && work.when.ticket != 0 && thread_index() == 0) {
      store_relaxed(&buffers.header->last_ticket, work.when.ticket);
    }
    if (need::waits && block_index() == 0 && thread_index() == 0) {
      buffers.header->reduce_epoch = context.reduce_epoch_;
    }
    if constexpr (need::collectives) copy_epochs(stored_epochs(buffers), context.exchange_epochs());
    each(work.tiles, [&](const auto& one) {
      if (work.when.is_split || !one.is_transient) one.save();
    });
  }

 private:
  template <size_t... Is, class... Members, class Action>
  __device__ __forceinline__ static void each(
      [[maybe_unused]] const indexed_tuple<cuda::std::index_sequence<Is...>, Members...>& members,
      [[maybe_unused]] Action action) {
    (action(members.template get<Is>()), ...);
  }

  __device__ static unsigned* stored_epochs(const message_buffers& buffers) {
    return buffers.exchange_epochs + size_t{block_index()} * message_buffers::sides;
  }

  __device__ __forceinline__ static void copy_epochs(unsigned* to, const unsigned* from) {
#pragma unroll 1
    for (unsigned k = thread_index(); k < message_buffers::sides; k += thread_count())
      to[k] = from[k];
  }

  /// Stages the tables that no stage can write. A stage stages its views itself, each time it runs.
  template <class Functor, class... Arguments>
  __device__ __forceinline__ static void stage_tables(
      const packed_stage<Functor, Arguments...>& step) {
    (void)stage_some<false>(step, cuda::std::index_sequence_for<Arguments...>{});
  }

  template <grouping Kind, class... Steps>
  __device__ __forceinline__ static void stage_tables(const group<Kind, Steps...>& step) {
    each(step.steps, [](const auto& one) { stage_tables(one); });
  }

  /// Stages either the views or the other tables, and tells whether there were any.
  template <bool Views, class Functor, class... Arguments, size_t... Is>
  __device__ __forceinline__ static bool stage_some(
      [[maybe_unused]] const packed_stage<Functor, Arguments...>& step,
      cuda::std::index_sequence<Is...> /*all*/) {
    return (false | ... | stage_one<Views, Functor, Arguments>(step.arguments.template get<Is>()));
  }

  template <bool Views, class Functor, class Argument>
  __device__ __forceinline__ static bool stage_one(
      const typename argument<Argument>::parameter& packed) {
    const bool is_view = !is_builtin_stage<Functor> && argument<Argument>::stages_a_view(packed);
    if (is_view == Views) argument<Argument>::template stage<Views>(packed);
    return is_view == Views;
  }

  /// Every stage ends with a block barrier, which is all that `block_local` needs.
  template <bool Local>
  __device__ __forceinline__ static void barrier([[maybe_unused]] grid& context) {
    if constexpr (!Local) context.sync();
  }

  // `Local` says that the step lies within `block_local`, and `Votes` that it ends a
  // `repeat_until`. The result is then this thread's vote.

  template <bool Local, bool Votes, class Functor, class... Arguments, size_t... Ks, class... Ts>
  __device__ __forceinline__ static bool run(
      const packed_stage<Functor, Arguments...>& step, grid& context,
      [[maybe_unused]] const indexed_tuple<cuda::std::index_sequence<Ks...>, tile<Ts>...>& tiles) {
    using need = needs<packed_stage<Functor, Arguments...>, Ts...>;
    static_assert(!need::collectives || need::template takes<grid>,
                  "onchip: a stage takes an onchip::block& or onchip::grid&, then a span for each "
                  "array of the state, then its own arguments. Only a resident kernel adds a "
                  "request and a reply");
#ifdef __CUDACC_EXTENDED_LAMBDA__
    static_assert(!need::collectives || !__nv_is_extended_device_lambda_closure_type(Functor),
                  "onchip: nvcc hides a __device__ lambda's parameters from the host, so a stage "
                  "that takes an onchip::grid& must be a class");
#endif
    if constexpr (need::collectives && !need::template takes<grid>) {
      return true;
    } else {
      constexpr auto all = cuda::std::index_sequence_for<Arguments...>{};
      if (stage_some<true>(step, all)) __syncthreads();
      cuda::std::conditional_t<need::collectives, grid, block>& given = context;
      const bool done = call<Votes>(step, all, given, tiles.template get<Ks>().on_chip()...);
      if constexpr (!need::builtin) context.stage_end_.sync(context.buffers_);
      return done;
    }
  }

  template <bool Votes, class Functor, class... Arguments, size_t... Is, class Context,
            class... Spans>
  __device__ __forceinline__ static bool call(const packed_stage<Functor, Arguments...>& step,
                                              cuda::std::index_sequence<Is...> /*all*/,
                                              Context& context, Spans... spans) {
    Functor functor = step.functor;  // afresh, as in a launch of its own
    const auto body = [&]() ONCHIP_INLINED {
      if constexpr (is_builtin_stage<Functor>) {
        return functor(context, Spans(spans)...,
                       argument<Arguments>::bind(step.arguments.template get<Is>())...);
      } else {
        return functor(
            context, Spans(spans)...,
            detail::as_coherent(argument<Arguments>::bind(step.arguments.template get<Is>()))...);
      }
    };
    if constexpr (cuda::std::is_same_v<decltype(body()), bool>) {
      return body();
    } else {
      static_assert(!Votes, "onchip: the last stage of repeat_until must return bool");
      static_assert(Votes || cuda::std::is_void_v<decltype(body())>,
                    "onchip: a stage returns void or bool. To answer the host, name a type reply "
                    "and write to it");
      body();
      return true;
    }
  }

  template <bool Local, bool Votes, grouping Kind, class... Steps, class Tiles>
  __device__ __forceinline__ static bool run(const group<Kind, Steps...>& step, grid& context,
                                             const Tiles& tiles) {
    constexpr auto all = cuda::std::index_sequence_for<Steps...>{};
    constexpr bool until = Kind == grouping::repeat_until;
    if constexpr (Kind == grouping::repeat || until) {
      static_assert(!Votes, "onchip: repeat_until must end with a stage, not with a loop");
      const unsigned outer = context.iteration_;
#pragma unroll 1
      for (unsigned pass = 0; pass < step.passes; ++pass) {
        if (!until && pass != 0) barrier<Local>(context);
        context.iteration_ = pass;
        const bool done = run_in_order<Local, until>(step.steps, all, context, tiles);
        if (until && vote(context.buffers_, ++context.reduce_epoch_, done)) break;
      }
      context.iteration_ = outer;
      return true;
    } else {
      constexpr bool local = Local || Kind == grouping::block_local;
      return run_in_order<local, Votes>(step.steps, all, context, tiles);
    }
  }

  template <bool Local, bool Votes, class Steps, size_t... Is, class Tiles>
  __device__ __forceinline__ static bool run_in_order(const Steps& steps,
                                                      cuda::std::index_sequence<Is...> /*all*/,
                                                      grid& context, const Tiles& tiles) {
    bool done = true;
    ((Is == 0 ? void() : barrier<Local>(context),
      done =
          run<Local, (Votes && Is + 1 == sizeof...(Is))>(steps.template get<Is>(), context, tiles)),
     ...);
    return done;
  }
};

}  // namespace onchip::detail

namespace onchip_detail {

/// `__grid_constant__` lets a `place::param` table be read in place. It also makes the compiler
/// drop a stage's `__restrict__`, as it must: another stage may write what this one only reads.
template <class Stages, class... Ts>
__global__ void __launch_bounds__(onchip::detail::needs<Stages, Ts...>::max_threads,
                                  onchip::detail::needs<Stages, Ts...>::min_blocks)
    // NOLINTNEXTLINE(performance-unnecessary-value-param): a kernel takes no reference
    chain_kernel(const __grid_constant__ onchip::detail::chain_parameters<Stages, Ts...> work) {
  onchip::detail::chain_runner::run_chain(work);
}

}  // namespace onchip_detail
