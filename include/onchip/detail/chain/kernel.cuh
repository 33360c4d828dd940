// A chain is kernel fusion in a persistent cooperative kernel. Each block loads its tiles of the
// state into shared memory, runs the stages with grid barriers between them, and stores the tiles
// back. If blocks wait for each other, a last grid barrier precedes the store, so a launch in which
// a wait fails saves nothing. If the blocks cannot all be co-resident, the host splits the chain
// instead: it launches this same kernel once for each stage, and the kernel boundaries take the
// place of the grid barriers.
//
// A stage is one functor, and a step is a stage or a group of steps. A resident kernel (resident/)
// is a persistent kernel that keeps a state in shared memory and runs stages on the host's
// commands. A new kind of group needs a `grouping` and its `needs` in steps.cuh, a function in
// steps.hpp, and a case both in `run` below and in `enqueue_split`.
//
//   kernel.cuh        the kernel, which walks the stage list at compile time
//   steps.cuh, .hpp   the types of stages and loops, and the public functions that build them
//   pack.hpp          packs the stages into the kernel's parameter
//   launch.hpp        the layout of shared memory, the occupancy check, and the launch
//   split.hpp         the fallback with one launch for each stage (onchip/chain.cuh chooses)
//   state.hpp         owns the arrays; tile.cuh loads and stores one; state_ref.cuh views them
//   state_storage.hpp a state's memory and stream; pauses its resident kernel while it is in use
//   failure_flag.hpp  brings failures to the host; failure_kernel.cuh asserts on an unreported one
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/chain/steps.cuh>
#include <onchip/detail/chain/tile.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/grid.cuh>

namespace onchip::detail {

/// Whether a launch is one stage of a split chain, and if so its position in the loops.
///
/// The host enqueues every pass of a `repeat_until`, and the device skips those after the last. The
/// launches that vote have increasing ids, and one that needs another pass stores its id in
/// `continuing_vote`. The next pass runs only if it finds that id or a higher one there. Higher ids
/// can come only from that pass itself, so one word serves loops nested to any depth.
struct split_position {
  bool is_split = false;
  unsigned iteration = 0;
  unsigned long long required_vote = 0;
  unsigned long long vote_id = 0;  // 0 unless the stage votes
};

template <class Stages, class... Ts>
struct chain_parameters {
  message_buffers buffers;
  unsigned workspace;
  bool checks_stages;  // whether shared memory starts with the bytes of a `stage_end`
  split_position position;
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

  /// Runs one stage for a resident kernel, and checks the canary before the reply is sent.
  template <class Step, class Tiles>
  __device__ __forceinline__ static void run_stage(const Step& step, grid& context,
                                                   const Tiles& tiles) {
    (void)run<true, false>(step, context, tiles);
    context.stage_end_.check_canary(context.buffers_);
  }

  /// Loads the state, runs `body(context)`, and saves the state. `body` returns this thread's vote,
  /// which is true if the thread needs no further pass of a `repeat_until`. With
  /// `SavesAllOrNone`, which needs a cooperative launch, even blocks that work alone save together.
  template <bool SavesAllOrNone = false, class Stages, class... Ts, class Body>
  __device__ __forceinline__ static void with_state(const chain_parameters<Stages, Ts...>& work,
                                                    Body body) {
    using need = needs<Stages, Ts...>;
    message_buffers buffers = work.buffers;
    buffers.is_trusted = false;
    if (work.position.required_vote != 0 &&
        load_relaxed(&buffers.header->continuing_vote) < work.position.required_vote) {
      return;
    }

    const bool healthy = thread_index() != 0 || !buffers.has_failed();
    grid context(buffers, work.workspace / widest_load * widest_load, work.checks_stages);
    context.iteration_ = work.position.iteration;
    if constexpr (need::waits) context.reduce_epoch_ = buffers.header->reduce_epoch;
    if constexpr (need::collectives) copy_epochs(context.exchange_epochs(), stored_epochs(buffers));
    each(work.tiles, [&](const auto& one) {
      if (work.position.is_split || !one.is_transient) one.restore();
    });
    stage_tables(work.stages);
    sync_or_exit(buffers, healthy);

    const bool done = body(context);
    context.stage_end_.check_canary(buffers);

    if constexpr (need::waits || SavesAllOrNone) {
      // A block that has failed never arrives at this grid barrier, so either all blocks save or
      // none does. The block barrier stops threads that missed their own block's failure.
      sync_or_exit(buffers, true);
      grid_barrier(buffers, wait_kind::commit);
    }
    if (__syncthreads_or(done ? 0 : 1) != 0 && work.position.vote_id != 0 && thread_index() == 0) {
      store_relaxed(&buffers.header->continuing_vote, work.position.vote_id);
    }
    if (need::waits && block_index() == 0 && thread_index() == 0) {
      buffers.header->reduce_epoch = context.reduce_epoch_;
    }
    if constexpr (need::collectives) copy_epochs(stored_epochs(buffers), context.exchange_epochs());
    each(work.tiles, [&](const auto& one) {
      if (work.position.is_split || !one.is_transient) one.save();
    });
  }

 private:
  template <size_t... Is, class... Members, class Action>
  __device__ __forceinline__ static void each(
      [[maybe_unused]] const indexed_tuple<cuda::std::index_sequence<Is...>, Members...>& members,
      [[maybe_unused]] Action action) {
    (action(members.template get<Is>()), ...);
  }

  /// This block's halo exchange epochs, one for each neighbour, as kept between launches.
  __device__ static unsigned* stored_epochs(const message_buffers& buffers) {
    return buffers.exchange_epochs + size_t{block_index()} * message_buffers::sides;
  }

  __device__ __forceinline__ static void copy_epochs(unsigned* to, const unsigned* from) {
#pragma unroll 1
    for (unsigned k = thread_index(); k < message_buffers::sides; k += thread_count())
      to[k] = from[k];
  }

  /// Copies the tables that no stage can write into shared memory, once for the launch. A view of
  /// the user's memory may be written by an earlier stage, so it is copied each time its stage
  /// runs. In the names of these functions, "stage" is the verb: to copy into shared memory.
  template <class Functor, class... Arguments>
  __device__ __forceinline__ static void stage_tables(
      const packed_stage<Functor, Arguments...>& step) {
    (void)stage_some<false>(step, cuda::std::index_sequence_for<Arguments...>{});
  }

  template <grouping Kind, class... Steps>
  __device__ __forceinline__ static void stage_tables(const group<Kind, Steps...>& step) {
    each(step.steps, [](const auto& one) { stage_tables(one); });
  }

  /// Copies a stage's views of the user's memory if `Views`, and otherwise its other tables. With
  /// `Views`, returns whether it copied any, and so whether a block barrier must follow.
  template <bool Views, class Functor, class... Arguments, size_t... Is>
  __device__ __forceinline__ static bool stage_some(
      [[maybe_unused]] const packed_stage<Functor, Arguments...>& step,
      cuda::std::index_sequence<Is...> /*all*/) {
    return (false | ... |
            stage_one<Views, Arguments>(step.arguments.template get<Is>(), step.is_repeated[Is]));
  }

  template <bool Views, class Argument>
  __device__ __forceinline__ static bool stage_one(
      const typename argument<Argument>::parameter& packed, bool is_repeated) {
    const bool is_view = argument<Argument>::stages_a_view(packed);
    if (is_view == Views && (Views || !is_repeated))
      argument<Argument>::template stage<Views>(packed);
    return is_view == Views;
  }

  /// Within `block_local`, the block barrier that ends every stage is enough.
  template <bool Local>
  __device__ __forceinline__ static void barrier([[maybe_unused]] grid& context) {
    if constexpr (!Local) context.sync();
  }

  // In the functions below, `Local` means that the step lies within `block_local`, and `Votes` that
  // it is the last step of a `repeat_until`. They then return this thread's vote.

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
      context.stage_end_.sync(context.buffers_);
      flush_counters(step, all);
      return done;
    }
  }

  /// Runs after every stage, so that the next one sees the totals.
  template <class Functor, class... Arguments, size_t... Is>
  __device__ __forceinline__ static void flush_counters(
      [[maybe_unused]] const packed_stage<Functor, Arguments...>& step,
      cuda::std::index_sequence<Is...> /*all*/) {
    if constexpr (((argument<Arguments>::accumulates && argument<Arguments>::stages) || ...)) {
      (argument<Arguments>::template epilogue<true>(step.arguments.template get<Is>()), ...);
      __syncthreads();
    }
  }

  template <bool Votes, class Functor, class... Arguments, size_t... Is, class Context,
            class... Spans>
  __device__ __forceinline__ static bool call(const packed_stage<Functor, Arguments...>& step,
                                              cuda::std::index_sequence<Is...> /*all*/,
                                              Context& context, Spans... spans) {
    Functor functor = step.functor;  // each run gets a fresh copy, as a separate launch would
    const auto body = [&]() ONCHIP_INLINED {
      return functor(
          context, Spans(spans)...,
          detail::as_coherent(argument<Arguments>::bind(step.arguments.template get<Is>()))...);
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
