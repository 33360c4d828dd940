// The calls of `stencil`, for any fields and phases.
#pragma once

#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/stencil/program.hpp>
#include <type_traits>

namespace onchip::detail {

/// Takes the place of a `basic_stencil` after a static_assert has failed, to add no further errors.
struct invalid_stencil {
  template <class... Ts>
  explicit invalid_stencil(const Ts&... /*given*/) {}
  template <class... Ts>
  void run(const Ts&... /*given*/) {}
  template <class... Ts>
  void run_until(const Ts&... /*given*/) {}
  static stencil_outcome check() { return {}; }
};

/// `Program` is a `stencil_program`.
template <class Program>
class basic_stencil {
  using given_fields = typename Program::given_fields;

 public:
  /// Enqueues `steps` steps, after which the fields hold the result. `extras` are any sources,
  /// receivers and observers, and then the number of the first step, which is 0 by default. It
  /// throws if the host can see that an earlier run has failed.
  template <class Steps, class... Extras>
  __forceinline__ void run(Steps steps, stream_ref stream, const Extras&... extras) {
    start_run(no_functor{}, steps, stream, extras...);
  }

  /// Like `run`, but the device stops early once the fields have `converged`.
  template <class Steps, class Measure, class Scale, class... Extras>
  __forceinline__ void run_until(Steps max_steps, stream_ref stream,
                                 const convergence<Measure, Scale>& goal, const Extras&... extras) {
    start_run(goal.rule(), max_steps, stream, extras...);
  }

  /// Enqueues one step, with that number, from the fields into `results`. The fields stay as they
  /// are. `results` has their types and sizes; a field that no phase writes is ignored.
  template <class Results, class Step = unsigned>
  __forceinline__ void apply(const Results& results, stream_ref stream, Step step = 0) {
    const auto given = detail::as_fields(results);
    static_assert(
        std::is_same_v<decltype(given), const given_fields>,
        "onchip: the results of apply have the types and the rank of the stencil's fields");
    const unsigned number = checked_size(step, 0, ~0U, "the number of the step");
    engine_.apply(program_.work_for(stream, no_functor{}).template ref<copy_slot + 1>(),
                  {given.views.begin(), given.views.end()}, number, stream);
  }

  /// Times plans on copies of the fields, and keeps and returns the fastest. It blocks.
  __forceinline__ const stencil_plan& tune(stream_ref stream) {
    engine_.tune(program_.work_for(stream, no_functor{}).ref(), stream);
    return plan();
  }

  /// Blocks until the stencil's work is done. Throws if an update read outside its shape or a wait
  /// between blocks failed. The fields are then all NaNs or, if a cell has no NaN, a device
  /// assertion has fired.
  stencil_outcome check() { return check(stream()); }

  /// Like `check()`, for use after a graph that contains a run was launched on `stream`.
  stencil_outcome check(stream_ref stream) { return engine_.check(stream); }

  [[nodiscard]] const stencil_problem& problem() const { return engine_.problem(); }
  [[nodiscard]] const stencil_plan& plan() const { return engine_.plan(); }

  /// Waits for the stencil's work and replaces the plan. If the plan cannot run on this device,
  /// throws a `refusal` and keeps the old one.
  void set_plan(const stencil_plan& plan) { engine_.set_plan(plan); }

  /// Switches to the best plan of that method. `automatic` restores the default.
  void set_plan(stencil_method method) { engine_.set_plan(method); }

  /// Limits how long a block waits for another, in runs enqueued later. The default is no limit.
  void set_timeout(double seconds) { engine_.memory().set_timeout(seconds); }

  [[nodiscard]] cudaStream_t stream() const { return engine_.memory().stream(); }

 protected:
  template <class... Phases>
  __forceinline__ basic_stencil(const allocator_ref& allocator, const given_fields& cells,
                                const typename Program::given_boundaries& edges,
                                cudaStream_t stream, const Phases&... phases)
      : program_(edges, phases...),
        engine_(program_.traits(), program_.planes_of(cells),
                kinds_of(edges, Program::described::rank), stream, allocator) {}

 private:
  template <class Stop, class Steps, class... Extras>
  __forceinline__ void start_run(const Stop& stop, Steps steps, cudaStream_t stream,
                                 const Extras&... extras) {
    using given = run_extras<Extras...>;
    if constexpr (given::is_valid) {
      enqueue(stop, steps, stream, given{{{extras}...}}, indices<given::monitors>{});
    }
  }

  template <class Stop, class Steps, class Extras, int... Ks>
  __forceinline__ void enqueue(const Stop& stop, Steps steps, cudaStream_t stream,
                               const Extras& extras,
                               cuda::std::integer_sequence<int, Ks...> /*monitors*/) {
    monitored_run run = extras.describe(steps, engine_);
    const bool may_stray = Program::check_stop(stop, run.domain);
    auto work = program_.work_for(
        stream, stop,
        monitor_for<typename Program::described>(extras.all.template get<Ks>(), run)...);
    engine_.run(work.ref(), run.first_step, run.steps, may_stray, stream);
  }

  Program program_;
  stencil_engine engine_;
};

}  // namespace onchip::detail
