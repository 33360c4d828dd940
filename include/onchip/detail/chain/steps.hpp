// The steps of a chain: stages, and groups of steps. They are values that describe work.
#pragma once

#include <onchip/detail/chain/steps.cuh>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <type_traits>

namespace onchip {
namespace detail {

/// What `stage` and the groups return after a failed static_assert. No kernel is instantiated for
/// it, so the user sees only that one error.
struct invalid_step {};

/// Returns whether the types are valid steps, and explains with a static_assert if they are not.
template <class... Steps>
constexpr bool are_steps() {
  static_assert(sizeof...(Steps) > 0, "onchip: a chain or a loop needs at least one stage");
  static_assert((std::is_class_v<Steps> && ...),
                "onchip: a stage is a functor with a __device__ operator(), not a function or a "
                "value. Give it arguments with onchip::stage(functor, arguments...)");
  return sizeof...(Steps) > 0 &&
         ((std::is_class_v<Steps> && !std::is_same_v<Steps, invalid_step>) && ...);
}

template <class Functor>
stage_step<Functor> as_step(const Functor& functor) {
  return {functor, {}};
}

template <class Functor, class... Arguments>
stage_step<Functor, Arguments...> as_step(const stage_step<Functor, Arguments...>& step) {
  return step;
}

template <grouping Kind, class... Steps>
group<Kind, Steps...> as_step(const group<Kind, Steps...>& step) {
  return step;
}

template <grouping Kind, class Integer, class... Steps>
auto make_group(Integer passes, const Steps&... steps) {
  if constexpr (are_steps<Steps...>()) {
    return group<Kind, decltype(detail::as_step(steps))...>{
        checked_size(passes, 0, 0xffffffff, "the count of a loop"), {{detail::as_step(steps)}...}};
  } else {
    return invalid_step{};
  }
}

/// A single step is not wrapped, so that a stage's fused and split launches share one kernel.
template <class... Steps>
auto in_sequence(const Steps&... steps) {
  if constexpr (sizeof...(Steps) == 1) return detail::as_step(steps...);
  if constexpr (sizeof...(Steps) != 1) return detail::make_group<grouping::sequence>(1, steps...);
}

}  // namespace detail

/// The type that `stage` returns. It is needed to declare a `resident` as a class member.
template <class Functor, class... Arguments>
using stage_t = detail::stage_step<Functor, Arguments...>;

/// A stage that runs `functor(context, arrays..., arguments...)`. The arguments are passed as
/// `launch` passes them. A functor without arguments can be used as a stage directly.
template <class Functor, class... Arguments>
[[nodiscard]] auto stage(const Functor& functor, const Arguments&... arguments) {
  if constexpr (detail::are_steps<Functor>() && detail::check_arguments<Arguments...>()) {
    return stage_t<Functor, Arguments...>{functor, {{arguments}...}};
  } else {
    return detail::invalid_step{};
  }
}

/// Runs the steps `count` times.
template <class Integer, class... Steps>
[[nodiscard]] auto repeat(Integer count, const Steps&... steps) {
  return detail::make_group<detail::grouping::repeat>(count, steps...);
}

/// Runs the steps until the last of them, a stage, returns true in every thread of the grid, but at
/// most `cap` times. Each pass ends with a grid barrier, also within `block_local`.
template <class Integer, class... Steps>
[[nodiscard]] auto repeat_until(Integer cap, const Steps&... steps) {
  return detail::make_group<detail::grouping::repeat_until>(cap, steps...);
}

/// Puts only a block barrier between these steps, and between the passes of a `repeat` among them.
/// None of them may therefore read global memory that another block wrote in an earlier one.
template <class... Steps>
[[nodiscard]] auto block_local(const Steps&... steps) {
  return detail::make_group<detail::grouping::block_local>(1, steps...);
}

}  // namespace onchip
