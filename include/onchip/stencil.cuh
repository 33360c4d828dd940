// Iterative stencils on a two-dimensional field, with temporal blocking in one persistent kernel.
// The user supplies the update of one cell. detail/stencil/stage.cuh describes the algorithm.
#pragma once

#include <cstddef>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/allocator.hpp>
#include <onchip/detail/stencil/convergence.hpp>
#include <onchip/detail/stencil/failure.hpp>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/detail/stencil/memory.hpp>
#include <onchip/detail/stencil/observe.hpp>
#include <onchip/detail/stencil/stage.cuh>
#include <onchip/neighbourhood.cuh>
#include <onchip/stencil_planner.cuh>
#include <type_traits>
#include <utility>

namespace onchip {

/// How the last run ended.
struct stencil_outcome {
  unsigned steps;  ///< the number of steps taken
  bool converged;  ///< whether `run_until` reached its tolerance
  double change;   ///< the largest magnitude of the measure at the last check of `run_until`
};

/// Replaces every cell of a field with `update(neighbourhood<T>, arguments...)` in each step. A
/// `field` among the arguments is passed as a `neighbourhood` too, clamped on any axis that is not
/// periodic. Other arguments are passed as by `launch`.
///
/// The update must be pure: tiles overlap, so it runs more than once for a cell, and also on stale
/// ghost cells whose results are discarded. Streams are ordered as they are for a `state`.
template <class T, class Shape, class Update, class... Arguments>
class stencil {
 public:
  /// `shape` is a `star` or a `box`. Plans for the SMs of `stream`, and allocates on that stream.
  __forceinline__ stencil(field<T> cells, Shape shape,
                          const boundaries<std::common_type_t<T>>& edges, cudaStream_t stream,
                          const Update& update, const Arguments&... arguments)
      : stencil(allocator_ref{}, cells, shape, edges, stream, update, arguments...) {}

  __forceinline__ stencil(const allocator_ref& allocator, field<T> cells, Shape shape,
                          const boundaries<std::common_type_t<T>>& edges, cudaStream_t stream,
                          const Update& update, const Arguments&... arguments)
      : problem_(problem_of(cells, shape, edges, arguments...)),
        memory_(cells, problem_, plan_stencil(device::of(stream), problem_), may_read_outside(),
                stream, allocator),
        fixed_value_(edges.value),
        update_(update),
        arguments_(store_arguments(arguments...)) {}

  /// Enqueues `steps` steps, numbered from `first_step` or 0. The field holds the result. It throws
  /// if the host can see that an earlier run has failed.
  template <class Steps, class First = detail::from_zero>
  __forceinline__ void run(Steps steps, cudaStream_t stream, First first_step = {}) {
    run(steps, stream, observe(detail::no_functor{}), first_step);
  }

  template <class Steps, class Observer, class First = detail::from_zero>
  __forceinline__ void run(Steps steps, cudaStream_t stream, const observer<Observer>& observing,
                           First first_step = {}) {
    enqueue(detail::stop_rule<detail::no_functor>{{}, 0, 1}, steps, stream, observing, first_step);
  }

  /// Like `run`, but the device stops early once the field has `converged`.
  template <class Steps, class Measure, class First = detail::from_zero>
  __forceinline__ void run_until(Steps max_steps, cudaStream_t stream,
                                 const convergence<Measure>& goal, First first_step = {}) {
    run_until(max_steps, stream, goal, observe(detail::no_functor{}), first_step);
  }

  template <class Steps, class Measure, class Observer, class First = detail::from_zero>
  __forceinline__ void run_until(Steps max_steps, cudaStream_t stream,
                                 const convergence<Measure>& goal,
                                 const observer<Observer>& observing, First first_step = {}) {
    enqueue(goal.rule_, max_steps, stream, observing, first_step);
  }

  /// Blocks until the stencil's work is done. Throws if an update read outside its shape or a wait
  /// between blocks failed. The field is then all NaNs or, if `T` has no NaN, a device assertion
  /// has fired.
  stencil_outcome check() { return check(stream()); }

  /// Like `check()`, for use after a graph that contains a run was launched on `stream`.
  stencil_outcome check(cudaStream_t stream) {
    const detail::stencil_log log = memory_.checked_log(stream);
    return {log.steps, log.converged != 0, log.change};
  }

  [[nodiscard]] const stencil_problem& problem() const { return problem_; }
  [[nodiscard]] const stencil_plan& plan() const { return memory_.plan(); }

  /// Waits for the stencil's work and replaces the plan. Graphs with earlier runs must not be
  /// launched again. If the plan cannot run on this device, throws a `refusal` and keeps the old
  /// one.
  void set_plan(const stencil_plan& plan) { memory_.set_plan(problem_, plan); }

  /// Switches to the best plan of that method.
  void set_plan(stencil_method method) { set_plan(plan_stencil(memory_.gpu(), problem_, method)); }

  /// Limits how long a block waits for another, in runs enqueued later. The default is no limit.
  void set_timeout(double seconds) { memory_.set_timeout(seconds); }

  [[nodiscard]] cudaStream_t stream() const { return memory_.stream(); }

 private:
  static constexpr bool is_valid =
      detail::check_stencil<T, Update>() && detail::check_arguments<Arguments...>();

  /// Empty if a static_assert has failed, since copying an unplaced table would add further errors.
  using stored_arguments =
      std::conditional_t<is_valid, detail::tuple<Arguments...>, detail::tuple<>>;

  static stored_arguments store_arguments([[maybe_unused]] const Arguments&... arguments) {
    if constexpr (is_valid) return {{arguments}...};
    if constexpr (!is_valid) return {};
  }

  __forceinline__ static stencil_problem problem_of(
      [[maybe_unused]] const field<T>& cells, [[maybe_unused]] stencil_shape shape,
      [[maybe_unused]] const boundaries<std::common_type_t<T>>& edges,
      [[maybe_unused]] const Arguments&... arguments) {
    if constexpr (is_valid) {
      return detail::checked_problem(cells, shape, edges, arguments...);
    } else {
      return {};
    }
  }

  /// Whether the update might read outside its shape. Throws if the compiler proves that it does.
  __forceinline__ static bool may_read_outside() {
    auto found = detail::reads_outside::maybe;
    if constexpr (is_valid) found = detail::probe_shape<T, Shape, Update, Arguments...>();
    if (found == detail::reads_outside::always) {
      throw error(cudaErrorInvalidValue, "the update reads a cell outside its shape" +
                                             detail::outside_shape_remedy(Shape{}));
    }
    return found == detail::reads_outside::maybe;
  }

  template <class Measure, class Steps, class Observer, class First>
  __forceinline__ void enqueue(const detail::stop_rule<Measure>& stop, Steps steps,
                               cudaStream_t stream, const observer<Observer>& observing,
                               [[maybe_unused]] First first_step) {
    constexpr bool numbered = !std::is_same_v<First, detail::from_zero>;
    static_assert(!numbered || !std::is_class_v<First>,
                  "onchip: after the stream come onchip::converged(measure, tolerance), for "
                  "run_until only, then onchip::observe(functor), then the first step");
    unsigned first = 0;
    if constexpr (!std::is_class_v<First>) {
      first = detail::checked_size(first_step, 0, ~0U, "the first step");
    }
    const unsigned count = detail::checked_size(steps, 0, ~0U - first, "the number of steps");
    const auto observation = detail::observer_access::open(observing);
    detail::check_window(observation.window, problem_.width, problem_.height);
    if (!numbered) detail::check_period(observation.window, count);
    if constexpr (is_valid) {
      auto disabled = observation;
      disabled.window.right = disabled.window.left;
      const auto one_step = [&] {
        enqueue(memory_.run_of(problem_, fixed_value_, first, 1), stop, disabled, stream);
      };
      if (count != 0) memory_.run_trial_once(stream, one_step);
      enqueue(memory_.run_of(problem_, fixed_value_, first, count), stop, observation, stream);
    }
  }

  template <class Measure, class Observer>
  __forceinline__ void enqueue(const detail::stencil_run<T>& work,
                               const detail::stop_rule<Measure>& stop,
                               const detail::observer_state<Observer>& observation,
                               cudaStream_t stream) {
    constexpr auto all = std::index_sequence_for<Arguments...>{};
    using form = detail::patch_form;
    switch (memory_.fit().form()) {
      case form::small: return enqueue_as<form::small>(work, stop, observation, stream, all);
      case form::large: return enqueue_as<form::large>(work, stop, observation, stream, all);
      case form::exchanging:
        return enqueue_as<form::exchanging>(work, stop, observation, stream, all);
    }
  }

  template <detail::patch_form Form, class Measure, class Observer, std::size_t... Is>
  __forceinline__ void enqueue_as(const detail::stencil_run<T>& work,
                                  const detail::stop_rule<Measure>& stop,
                                  const detail::observer_state<Observer>& observation,
                                  cudaStream_t stream, std::index_sequence<Is...> /*all*/) {
    using traits =
        detail::patch_traits<T, Shape, Form, (detail::coefficient_bytes_of<Arguments> + ... + 0)>;
    const detail::stencil_stage<traits, Update, Measure, Observer> all{work, update_, stop,
                                                                       observation};
    memory_.enqueue(stream, all, arguments_.template get<Is>()...);
  }

  stencil_problem problem_;
  detail::stencil_memory<T> memory_;
  T fixed_value_;
  Update update_;
  stored_arguments arguments_;
};

}  // namespace onchip
