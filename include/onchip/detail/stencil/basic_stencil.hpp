// The calls of `stencil`, for any fields and phases.
#pragma once

#include <algorithm>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/stencil/convergence.hpp>
#include <onchip/detail/stencil/launch.hpp>
#include <onchip/detail/stencil/memory.hpp>
#include <onchip/detail/stencil/observe.hpp>
#include <onchip/detail/stencil/phases.hpp>
#include <onchip/detail/stencil/plan_choice.hpp>
#include <onchip/detail/stencil/points.hpp>
#include <onchip/detail/stencil/tune.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace onchip {

/// How the last run ended.
struct stencil_outcome {
  unsigned steps;  ///< the number of steps taken
  bool converged;  ///< whether `run_until` reached its tolerance
  double change;   ///< the norm at the last check of `run_until`
};

namespace detail {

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
    if (goal.rule_.kind != norm::maximum) check_terms_of_sum(memory_.domain());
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
    const std::vector<plane_view> views(given.views.begin(), given.views.end());
    const unsigned number = checked_size(step, 0, ~0U, "the number of the step");
    const std::vector<pitched_array> arrays = memory_.checked_results(views);
    const auto work = work_for(memory_.start(stream), number, 1, stream, no_functor{});
    detail::enqueue_one_step(work, arrays.data(), problem().table_bytes, stream);
    poison_if_failed(work.run, views, stream);
  }

  /// Times plans on copies of the fields, and keeps and returns the fastest. It blocks.
  __forceinline__ const stencil_plan& tune(cudaStream_t stream) {
    const scratch_fields scratch = memory_.allocate_scratch(stream);
    choice_.select_form(query_kernels<stencil_work<described, no_functor>>, 0);
    const stopwatch watch(stream);
    const auto seconds_of = [&](const stencil_plan& plan, int steps) {
      const auto work =
          work_for(scratch.target, 0, static_cast<unsigned>(steps), stream, no_functor{});
      copy_fields_to(work, stream);
      return watch.seconds(
          [&] { detail::enqueue_run(work, choice_.gpu(), problem(), plan, stream); });
    };
    const stencil_plan best = plan_tuner(choice_.gpu(), problem(), seconds_of).best_plan(plan());
    memory_.wait_and_check(stream, unchanged);
    choice_.set(best);
    return plan();
  }

  /// Blocks until the stencil's work is done. Throws if an update read outside its shape or a wait
  /// between blocks failed. The fields are then all NaNs or, if a cell has no NaN, a device
  /// assertion has fired.
  stencil_outcome check() { return check(stream()); }

  /// Like `check()`, for use after a graph that contains a run was launched on `stream`.
  stencil_outcome check(cudaStream_t stream) {
    const stencil_log log = memory_.checked_log(stream);
    return {log.steps, log.converged != 0, log.change};
  }

  [[nodiscard]] const stencil_problem& problem() const { return choice_.problem(); }
  [[nodiscard]] const stencil_plan& plan() const { return choice_.plan(); }

  /// Waits for the stencil's work and replaces the plan. If the plan cannot run on this device,
  /// throws a `refusal` and keeps the old one.
  void set_plan(const stencil_plan& plan) {
    memory_.wait_and_check(stream());
    choice_.set(plan);
  }

  /// Switches to the best plan of that method. `automatic` restores the default.
  void set_plan(stencil_method method) {
    memory_.wait_and_check(stream());
    choice_.set(method);
  }

  /// Limits how long a block waits for another, in runs enqueued later. The default is no limit.
  void set_timeout(double seconds) { memory_.set_timeout(seconds); }

  [[nodiscard]] cudaStream_t stream() const { return memory_.stream(); }

 protected:
  using fixed_value = typename fixed_value_of<field_types>::type;

  __forceinline__ basic_stencil(const allocator_ref& allocator, const given_fields& cells,
                                const boundaries<fixed_value>& edges, cudaStream_t stream,
                                const Phases&... phases)
      : phases_{{phases}...},
        fixed_(pack_fixed_values<field_types>(edges, indices<described::field_planes>{})),
        may_stray_(probe_updates(indices<described::phases>{})),
        memory_(planes_of(cells), kinds_of(edges, Rank), described::may_be_staggered,
                {&described::layout, poisoned}, stream, allocator),
        choice_(device::of(stream),
                problem_of(memory_.views(), memory_.domain(), described::layout, table_bytes())) {}

 private:
  static constexpr bool has_nans = results_have_nan<described>(indices<described::field_planes>{});
  static constexpr const char* poisoned =
      has_nans ? ". The result is all NaNs, and later runs did not start"
               : ". The cells have no NaN, so a device assertion followed";
  static constexpr const char* unchanged = ". The field is as it was";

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
      const run_target target = memory_.start(stream);
      monitored_run checked{memory_.views(), memory_.domain(), first, count, is_numbered};
      enqueue(target, checked, stream, stop, all, indices<monitors>{});
    }
  }

  template <class Stop, class Extras, int... Ks>
  __forceinline__ void enqueue(const run_target& target, monitored_run& run, cudaStream_t stream,
                               const Stop& stop, [[maybe_unused]] const Extras& extras,
                               cuda::std::integer_sequence<int, Ks...> /*monitors*/) {
    auto work = work_for(target, run.first_step, run.steps, stream, stop,
                         monitor_for<described>(extras.template get<Ks>(), run)...);
    choice_.select_form(query_kernels<decltype(work)>, detail::check_period_of(work));
    const bool may_stray = may_stray_ || probe(stop);
    if (may_stray) memory_.expect_failures();
    work.run.can_fail |= may_stray;
    if (may_stray && run.steps != 0 && capture_id(stream) == 0) try_once(work, stream);
    detail::enqueue_run(work, choice_.gpu(), problem(), plan(), stream);
    poison_if_failed(work.run, memory_.views(), stream);
  }

  template <class Stop, class... Monitors>
  [[nodiscard]] stencil_work<described, Stop, Monitors...> work_for(
      const run_target& target, unsigned first, unsigned steps, cudaStream_t stream,
      const Stop& stop, const Monitors&... monitors) const {
    detail::for_each_argument(phases_,
                              [&](const auto& one) { detail::order_after_fill(one, stream); });
    bump_allocator shared(0);
    stencil_work<described, Stop, Monitors...> work{{target.setup.width,
                                                     target.setup.height,
                                                     target.setup.depth,
                                                     0,
                                                     0,
                                                     0,
                                                     1,
                                                     fixed_,
                                                     detail::pack_phases(phases_, shared),
                                                     {},
                                                     {}},
                                                    target.setup,
                                                    stop,
                                                    {{monitors}...}};
    std::copy(target.planes.begin(), target.planes.end(), work.planes);
    detail::resolve_boundaries(work, work.run);
    work.run.first_step = first;
    work.run.steps = steps;
    work.run.can_fail |= may_stray_;
    return work;
  }

  __forceinline__ void copy_fields_to(stencil_data<described> scratch, cudaStream_t stream) const {
    memory_.read_fields_into(scratch.planes);
    detail::enqueue_copy(scratch, described::written, stream);
  }

  /// A failed run destroys the fields. So if a functor may read outside its shape, the first run
  /// outside stream capture starts with one step on copies, which blocks, and throws if it fails.
  template <class Work>
  __forceinline__ void try_once(Work work, cudaStream_t stream) {
    const void* const functors = &identity<typename Work::stop_type>;
    for (const void* tried : tried_) {
      if (tried == functors) return;
    }
    work.run.is_dry_run = true;
    work.run.steps = 1;
    if constexpr (described::phases == 1 && !Work::stops) {  // the buffers can take the result
      std::vector<pitched_array> buffers;
      for (const plane_arrays& plane : work.planes) buffers.push_back(plane.buffers[first_buffer]);
      memory_.wait_and_check(stream);
      detail::enqueue_one_step(work, buffers.data(), problem().table_bytes, stream);
      memory_.wait_and_check(stream, unchanged);
    } else {
      const scratch_fields scratch = memory_.allocate_scratch(stream);
      std::copy(scratch.target.planes.begin(), scratch.target.planes.end(), work.planes);
      copy_fields_to(work, stream);
      detail::enqueue_per_step(work, problem().table_bytes, stream);
      memory_.wait_and_check(stream, unchanged);
    }
    tried_.push_back(functors);
  }

  __forceinline__ void poison_if_failed(const run_setup& run,
                                        const std::vector<plane_view>& results,
                                        cudaStream_t stream) const {
    if (!run.can_fail) return;
    memory_.for_each_written([&](std::size_t k) {
      enqueue_poisoning<has_nans>(run.buffers.header, results[k],
                                  static_cast<unsigned>(choice_.gpu().sm_count), stream);
    });
  }

  template <class T>
  static inline char identity = 0;  // its address stands for `T`

  tuple<Phases...> phases_;
  decltype(fixed_values_for(typename described::fields::planes{})) fixed_;
  bool may_stray_;  // whether an update may read outside its shape
  stencil_memory memory_;
  plan_choice choice_;
  std::vector<const void*> tried_;
};

}  // namespace detail
}  // namespace onchip
