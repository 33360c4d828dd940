// Turns steps into a kernel's parameter, and tells what that kernel needs.
#pragma once

#include <cuda/std/span>
#include <cuda/std/type_traits>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/launch/kernel.cuh>
#include <onchip/detail/shared/table_sync.hpp>
#include <onchip/grid.cuh>
#include <onchip/detail/chain/steps.hpp>
#include <type_traits>
#include <utility>

namespace onchip::detail {

template <class Functor, class... Arguments>
struct packed_stage {
  Functor functor;
  bundle<typename argument<Arguments>::parameter...> arguments;
};

/// Shared memory for the arguments of several stages. Tables stay from stage to stage, so each has
/// room of its own. Scratch arrays last for one stage, so all stages share theirs.
struct argument_room {
  size_t blocks;
  size_t scratch_start;
  size_t scratch_end;
  packer tables;
};

template <class Functor, class... Arguments, size_t... Is>
packed_stage<Functor, Arguments...> pack_stage(const stage_step<Functor, Arguments...>& step,
                                               argument_room& room,
                                               std::index_sequence<Is...> /*all*/) {
  (argument<Arguments>::check_grid(step.arguments.template get<Is>(), room.blocks), ...);
  packer scratch(room.scratch_start);
  const packed_stage<Functor, Arguments...> packed{
      step.functor,
      {{argument<Arguments>::pack(step.arguments.template get<Is>(),
                                  argument<Arguments>::stages ? room.tables : scratch)}...}};
  if (scratch.end() > room.scratch_end) room.scratch_end = scratch.end();
  return packed;
}

template <class Step>
struct program_of;

template <class Functor, class... Arguments>
struct program_of<stage_step<Functor, Arguments...>> {
  using type = packed_stage<Functor, Arguments...>;

  static type pack(const stage_step<Functor, Arguments...>& step, argument_room& room) {
    return detail::pack_stage(step, room, std::index_sequence_for<Arguments...>{});
  }
};

template <grouping Kind, class... Steps>
struct program_of<group<Kind, Steps...>> {
  using type = group<Kind, typename program_of<Steps>::type...>;

  static type pack(const group<Kind, Steps...>& step, argument_room& room) {
    return pack(step, room, std::index_sequence_for<Steps...>{});
  }

  template <size_t... Is>
  static type pack(const group<Kind, Steps...>& step, argument_room& room,
                   std::index_sequence<Is...> /*all*/) {
    return {step.passes, {{program_of<Steps>::pack(step.steps.template get<Is>(), room)}...}};
  }
};

/// Lays out the step's arguments from the end of `shared`, and moves that end past them.
template <class Step>
typename program_of<Step>::type pack_program(const Step& step, size_t blocks, packer& shared) {
  argument_room trial{blocks, shared.end(), shared.end(), packer(0)};
  (void)program_of<Step>::pack(step, trial);  // finds where the scratch ends and the tables start
  argument_room room{blocks, shared.end(), shared.end(), packer(trial.scratch_end)};
  const auto program = program_of<Step>::pack(step, room);
  shared = room.tables;
  return program;
}

/// Calls `action(step, is_last)` for each.
template <size_t... Is, class... Steps, class Action>
void each_of(const indexed_bundle<cuda::std::index_sequence<Is...>, Steps...>& steps,
             Action action) {
  (action(steps.template get<Is>(), Is + 1 == sizeof...(Is)), ...);
}

/// Calls `action(sync)` for each argument that is from a table's owner.
template <class Functor, class... Arguments, class Action, size_t... Is>
void for_each_table([[maybe_unused]] const stage_step<Functor, Arguments...>& step,
                    [[maybe_unused]] Action action, std::index_sequence<Is...> /*all*/) {
  const table_sync* const all[] = {
      argument<Arguments>::sync_of(step.arguments.template get<Is>())..., nullptr};
  for (const table_sync* sync : all) {
    if (sync != nullptr) action(*sync);
  }
}

template <class Functor, class... Arguments, class Action>
void for_each_table(const stage_step<Functor, Arguments...>& step, Action action) {
  detail::for_each_table(step, action, std::index_sequence_for<Arguments...>{});
}

template <grouping Kind, class... Steps, class Action>
void for_each_table(const group<Kind, Steps...>& step, Action action) {
  detail::each_of(step.steps, [&](const auto& one, bool /*last*/) { for_each_table(one, action); });
}

template <class Argument>
using bound = decltype(argument<Argument>::bind(
    std::declval<const typename argument<Argument>::parameter&>()));

/// True of a stage of onchip's own that is alone in its launch. Its threads all reach its end, and
/// it writes no table, so it is spared the checks that a user's stage gets.
template <class Functor>
inline constexpr bool is_builtin_stage = false;

/// The least of the bounds that are stated, or 0.
template <class... Bounds>
constexpr int tightest(Bounds... bounds) {
  int least = 0;
  ((least = bounds != 0 && (least == 0 || bounds < least) ? bounds : least), ...);
  return least;
}

/// What a program on a state of `Ts` asks of its launch.
template <class Program, class... Ts>
struct needs;

template <class Functor, class... Arguments, class... Ts>
struct needs<packed_stage<Functor, Arguments...>, Ts...> {
  template <class Context>
  static constexpr bool takes =
      cuda::std::is_invocable_v<Functor&, Context&, cuda::std::span<Ts>..., bound<Arguments>...>;

  static constexpr bool collectives = !takes<block>;
  static constexpr bool waits_when_local = collectives;
  static constexpr bool waits = collectives;
  static constexpr bool builtin = is_builtin_stage<Functor>;
  static constexpr int max_threads = max_threads_of<Functor>;
  static constexpr int min_blocks = min_blocks_of<Functor>;
};

template <grouping Kind, class... Steps, class... Ts>
struct needs<group<Kind, Steps...>, Ts...> {
  /// Whether a stage takes a `grid`.
  static constexpr bool collectives = (needs<Steps, Ts...>::collectives || ...);

  /// Whether a block ever waits for another: within `block_local`, and anywhere.
  static constexpr bool waits_when_local =
      Kind == grouping::repeat_until || (needs<Steps, Ts...>::waits_when_local || ...);
  static constexpr bool waits =
      waits_when_local ||
      (Kind != grouping::block_local &&
       (Kind == grouping::repeat || sizeof...(Steps) > 1 || (needs<Steps, Ts...>::waits || ...)));

  static constexpr bool builtin = false;
  static constexpr int max_threads = tightest(needs<Steps, Ts...>::max_threads...);
  static constexpr int min_blocks = -tightest(-needs<Steps, Ts...>::min_blocks...);
};

}  // namespace onchip::detail
