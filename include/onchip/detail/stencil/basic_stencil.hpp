// The calls of `stencil`, for any fields and phases.
#pragma once

#include <onchip/detail/stencil/convergence.hpp>
#include <onchip/detail/stencil/engine.hpp>
#include <onchip/detail/stencil/observe.hpp>
#include <onchip/detail/stencil/phases.hpp>
#include <onchip/detail/stencil/points.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace onchip::detail {

/// Takes the place of a `basic_stencil` after a static_assert has failed, to add no further errors.
struct invalid_stencil {
  template <class... Ts>
  explicit invalid_stencil(const Ts&... /*given*/) {}
  template <class... Ts>
  void run(const Ts&... /*given*/) {}
  template <class... Ts>
  void run_until(const Ts&... /*given*/) {}
};

template <int Rank, class... Fields, class... Phases>
class basic_stencil<Rank, type_list<Fields...>, Phases...> {
  using field_types = type_list<Fields...>;
  using described = description<Rank, field_types, Phases...>;
  using given_fields = basic_fields<Rank, Fields...>;

 public:
  /// Enqueues `steps` steps, after which the fields hold the result. `extras` are any sources,
  /// receivers and observers, and then the number of the first step, which is 0 by default. It
  /// throws if the host can see that an earlier run has failed.
  template <class Steps, class... Extras>
  __forceinline__ void run(Steps steps, cudaStream_t stream, const Extras&... extras) {
    start_run(no_functor{}, steps, stream, extras...);
  }

  /// Like `run`, but the device stops early once the fields have `converged`.
  template <class Steps, class Measure, class Scale, class... Extras>
  __forceinline__ void run_until(Steps max_steps, cudaStream_t stream,
                                 const convergence<Measure, Scale>& goal, const Extras&... extras) {
    static_assert(!needs_previous_step<stop_rule<Measure, Scale>> ||
                      !described::layout.writes_a_plane_twice(),
                  "onchip: two phases write one field, so a measure has no cell from before the "
                  "step. Use an onchip::residual");
    if (goal.rule_.kind != norm::maximum) check_terms_of_sum(engine_.memory().domain());
    start_run(goal.rule_, max_steps, stream, extras...);
  }

  /// Enqueues one step, with that number, from the fields into `results`. The fields stay as they
  /// are. `results` has their types and sizes; a field that no phase writes is ignored.
  template <class Results, class Step = unsigned>
  __forceinline__ void apply(const Results& results, cudaStream_t stream, Step step = 0) {
    const auto given = detail::as_fields(results);
    static_assert(
        std::is_same_v<decltype(given), const given_fields>,
        "onchip: the results of apply have the types and the rank of the stencil's fields");
    const unsigned number = checked_size(step, 0, ~0U, "the number of the step");
    auto work = work_for(stream, no_functor{});
    engine_.apply(
        detail::refer_to(work, form_of<decltype(work), has_nans>(indices<copy_slot + 1>{})),
        {given.views.begin(), given.views.end()}, number, stream);
  }

  /// Times plans on copies of the fields, and keeps and returns the fastest. It blocks.
  __forceinline__ const stencil_plan& tune(cudaStream_t stream) {
    auto work = work_for(stream, no_functor{});
    engine_.tune(detail::refer_to(work, form_of<decltype(work), has_nans>(indices<kernel_slots>{})),
                 stream);
    return plan();
  }

  /// Blocks until the stencil's work is done. Throws if an update read outside its shape or a wait
  /// between blocks failed. The fields are then all NaNs or, if a cell has no NaN, a device
  /// assertion has fired.
  stencil_outcome check() { return check(stream()); }

  /// Like `check()`, for use after a graph that contains a run was launched on `stream`.
  stencil_outcome check(cudaStream_t stream) { return engine_.check(stream); }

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
  using fixed_value = typename fixed_value_of<field_types>::type;

  __forceinline__ basic_stencil(const allocator_ref& allocator, const given_fields& cells,
                                const boundaries<fixed_value>& edges, cudaStream_t stream,
                                const Phases&... phases)
      : phases_{{phases}...},
        fixed_(pack_fixed_values<field_types>(edges, indices<described::field_planes>{})),
        engine_({&described::layout, described::may_be_staggered, has_nans,
                 probe_updates(indices<described::phases>{}), table_bytes()},
                planes_of(cells), kinds_of(edges, Rank), stream, allocator) {}

 private:
  static constexpr bool has_nans = results_have_nan<described>(indices<described::field_planes>{});

  [[nodiscard]] std::vector<plane_view> planes_of(const given_fields& cells) const {
    std::vector<plane_view> planes(cells.views.begin(), cells.views.end());
    detail::for_each_argument(phases_, [&](const auto& one) { detail::add_plane(planes, one); });
    return planes;
  }

  [[nodiscard]] std::size_t table_bytes() const {
    bump_allocator shared(0);
    (void)detail::pack_phases(phases_, shared);
    return shared.end();
  }

  template <int... Ps>
  __forceinline__ static bool probe_updates(cuda::std::integer_sequence<int, Ps...> /*all*/) {
    return (0 + ... +
            may_read_outside<described, Ps, typename described::template reads<Ps>,
                             typename described::template phase<Ps>::update>("the update")) != 0;
  }

  template <class Term>
  __forceinline__ static bool probe(const Term& /*measure*/) {
    return false;
  }

  template <class Functor>
  __forceinline__ static bool probe(const residual_t<Functor>& /*residual*/) {
    return may_read_outside<described, described::phases - 1, residual_reads<described>, Functor>(
        "the residual");
  }

  template <class Term, class Scale>
  __forceinline__ static bool probe(const stop_rule<Term, Scale>& rule) {
    return probe(rule.term) || probe(rule.scale);
  }

  template <class Stop, class Steps, class... Extras>
  __forceinline__ void start_run(const Stop& stop, Steps steps, cudaStream_t stream,
                                 const Extras&... extras) {
    constexpr int monitors = (0 + ... + is_monitor<Extras>);
    constexpr bool is_numbered =
        !std::is_class_v<nth_type<sizeof...(Extras), no_functor, Extras...>>;
    constexpr bool is_valid = monitors + (is_numbered ? 1 : 0) == sizeof...(Extras);
    static_assert(is_valid,
                  "onchip: after the stream come onchip::converged(measure, tolerance), for "
                  "run_until only, then onchip::observe(functor), inject and record, then "
                  "the first step");
    if constexpr (is_valid) {
      const tuple<Extras...> all{{extras}...};
      unsigned first = 0;
      if constexpr (is_numbered) {
        first = checked_size(all.template get<monitors>(), 0, ~0U, "the first step");
      }
      const unsigned count = checked_size(
          steps, 0, ~0U - first,
          first == 0 ? "the number of steps" : "after that first step, the number of steps");
      monitored_run checked = engine_.describe_run(first, count, is_numbered);
      enqueue(checked, stream, stop, all, indices<monitors>{});
    }
  }

  template <class Stop, class Extras, int... Ks>
  __forceinline__ void enqueue(monitored_run& run, cudaStream_t stream, const Stop& stop,
                               [[maybe_unused]] const Extras& extras,
                               cuda::std::integer_sequence<int, Ks...> /*monitors*/) {
    auto work = work_for(stream, stop, monitor_for<described>(extras.template get<Ks>(), run)...);
    const monitor_schedule schedules[] = {work.monitors.template get<Ks>().schedule()..., {}};
    engine_.run(detail::refer_to(work, form_of<decltype(work), has_nans>(indices<kernel_slots>{}),
                                 {schedules, sizeof...(Ks)}),
                run.first_step, run.steps, probe(stop), stream);
  }

  /// The user's values. The engine fills in the rest.
  template <class Stop, class... Monitors>
  [[nodiscard]] stencil_work<described, Stop, Monitors...> work_for(
      cudaStream_t stream, const Stop& stop, const Monitors&... monitors) const {
    detail::for_each_argument(phases_,
                              [&](const auto& one) { detail::order_after_fill(one, stream); });
    bump_allocator shared(0);
    return {{{}, fixed_, detail::pack_phases(phases_, shared), {}, {}}, {}, stop, {{monitors}...}};
  }

  tuple<Phases...> phases_;
  decltype(fixed_values_for(typename described::fields::planes{})) fixed_;
  stencil_engine engine_;
};

}  // namespace onchip::detail
