// Packs steps into a kernel's parameter, and lays out the shared memory of their arguments.
#pragma once

#include <onchip/detail/chain/steps.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/table_sync.hpp>
#include <utility>
#include <vector>

namespace onchip::detail {

/// A table that has its place in shared memory.
struct allocated_table {
  const void* type;  // an address that only this type of argument has
  const void* value;
  bump_allocator before;  // the allocator as the table found it
};

/// Shared memory for the arguments of several stages. Tables persist from stage to stage, so each
/// has its own space, which all its uses share. Scratch arrays live for one stage, so those of
/// different stages overlap.
struct argument_space {
  size_t blocks;
  size_t scratch_start;
  size_t scratch_end;
  bump_allocator tables;
  std::vector<allocated_table> allocated{};
};

template <class Argument>
typename argument<Argument>::parameter pack_argument(const Argument& value, argument_space& space,
                                                     [[maybe_unused]] bump_allocator& scratch,
                                                     [[maybe_unused]] bool& is_repeated) {
  using trait = argument<Argument>;
  trait::check_grid(value, space.blocks);
  if constexpr (trait::stages) {
    static char type = 0;  // not const, so that no linker merges those of two types
    for (const allocated_table& earlier : space.allocated) {
      is_repeated = earlier.type == &type &&
                    trait::stage_alike(value, *static_cast<const Argument*>(earlier.value));
      bump_allocator again = earlier.before;  // gives the same offset
      if (is_repeated) return trait::pack(value, again);
    }
    space.allocated.push_back({&type, &value, space.tables});
    return trait::pack(value, space.tables);
  } else {
    return trait::pack(value, scratch);
  }
}

template <class Functor, class... Arguments, size_t... Is>
packed_stage<Functor, Arguments...> pack_stage(const stage_step<Functor, Arguments...>& step,
                                               argument_space& space,
                                               std::index_sequence<Is...> /*all*/) {
  bump_allocator scratch(space.scratch_start);
  [[maybe_unused]] bool is_repeated[sizeof...(Is) + 1] = {};
  const packed_stage<Functor, Arguments...> packed{
      // a braced list is evaluated in order
      step.functor,
      {{detail::pack_argument(step.arguments.template get<Is>(), space, scratch,
                              is_repeated[Is])}...},
      {is_repeated[Is]...}};
  if (scratch.end() > space.scratch_end) space.scratch_end = scratch.end();
  return packed;
}

template <class Step>
struct packed_of;

template <class Functor, class... Arguments>
struct packed_of<stage_step<Functor, Arguments...>> {
  using type = packed_stage<Functor, Arguments...>;

  static type pack(const stage_step<Functor, Arguments...>& step, argument_space& space) {
    return detail::pack_stage(step, space, std::index_sequence_for<Arguments...>{});
  }
};

template <grouping Kind, class... Steps>
struct packed_of<group<Kind, Steps...>> {
  using type = group<Kind, typename packed_of<Steps>::type...>;

  static type pack(const group<Kind, Steps...>& step, argument_space& space) {
    return pack(step, space, std::index_sequence_for<Steps...>{});
  }

  template <size_t... Is>
  static type pack(const group<Kind, Steps...>& step, argument_space& space,
                   std::index_sequence<Is...> /*all*/) {
    return {step.passes, {{packed_of<Steps>::pack(step.steps.template get<Is>(), space)}...}};
  }
};

/// Allocates the step's scratch arrays and tables from `shared`, and returns the packed stages.
template <class Step>
typename packed_of<Step>::type pack_steps(const Step& step, size_t blocks, bump_allocator& shared) {
  argument_space trial{blocks, shared.end(), shared.end(), bump_allocator(0)};
  (void)packed_of<Step>::pack(step, trial);  // finds where the scratch ends and the tables start
  argument_space space{blocks, shared.end(), shared.end(), bump_allocator(trial.scratch_end)};
  const auto stages = packed_of<Step>::pack(step, space);
  shared = space.tables;
  return stages;
}

/// Calls `action(step, is_last)` for each of `steps`.
template <size_t... Is, class... Steps, class Action>
void each_of(const indexed_tuple<cuda::std::index_sequence<Is...>, Steps...>& steps,
             Action action) {
  (action(steps.template get<Is>(), Is + 1 == sizeof...(Is)), ...);
}

/// Calls `action(sync)` with the `table_sync` of each argument that refers to an owning table.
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

}  // namespace onchip::detail
