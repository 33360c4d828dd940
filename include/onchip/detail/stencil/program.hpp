// The typed part of a stencil on the host: its phases and fixed values, from which it makes what
// the engine takes. A stencil on one GPU and one across ranks both have it.
#pragma once

#include <onchip/detail/stencil/convergence.hpp>
#include <onchip/detail/stencil/engine.hpp>
#include <onchip/detail/stencil/observe.hpp>
#include <onchip/detail/stencil/phases.hpp>
#include <onchip/detail/stencil/points.hpp>
#include <type_traits>
#include <vector>

namespace onchip::detail {

/// What a run takes after its stream and its criterion: monitors, and then perhaps the first step.
template <class... Extras>
struct run_extras {
  static constexpr int monitors = (0 + ... + is_monitor<Extras>);
  static constexpr bool is_numbered =
      !std::is_class_v<nth_type<sizeof...(Extras), no_functor, Extras...>>;
  static constexpr bool is_valid = monitors + (is_numbered ? 1 : 0) == sizeof...(Extras);
  static_assert(is_valid,
                "onchip: after the stream come onchip::converged(measure, tolerance), for "
                "run_until only, then onchip::observe(functor), inject and record, then "
                "the first step");

  tuple<Extras...> all;

  /// Checks the numbers, and returns `engine.describe_run` of them.
  template <class Steps, class Engine>
  [[nodiscard]] monitored_run describe(Steps steps, const Engine& engine) const {
    unsigned first = 0;
    if constexpr (is_numbered) {
      first = checked_size(all.template get<monitors>(), 0, ~0U, "the first step");
    }
    const unsigned count = checked_size(
        steps, 0, ~0U - first,
        first == 0 ? "the number of steps" : "after that first step, the number of steps");
    return engine.describe_run(first, count, is_numbered);
  }
};

/// A `stencil_work` with the schedules of its monitors.
template <class Work, bool HasNans>
struct scheduled_work {
  Work work;
  monitor_schedule schedules[size_t{Work::monitor_count} + 1];

  /// The work for the engine, with the kernels in the first `Slots` slots.
  template <int Slots = kernel_slots>
  [[nodiscard]] __forceinline__ work_ref ref() {
    return detail::refer_to(work, form_of<Work, HasNans>(indices<Slots>{}),
                            {schedules, size_t{Work::monitor_count}});
  }
};

/// `Phases` lists the phases, and `Lengths` are those of `repeating`.
template <bool IsSplit, int Rank, class Fields, class Phases, int... Lengths>
class stencil_program;

template <bool IsSplit, int Rank, class... Fields, class... Phases, int... Lengths>
class stencil_program<IsSplit, Rank, type_list<Fields...>, type_list<Phases...>, Lengths...> {
  using field_types = type_list<Fields...>;
  using listed = description<Rank, field_types, Phases...>;
  using whole = std::conditional_t<(0 + ... + Lengths) == 0, listed, repeating<listed, Lengths...>>;

 public:
  using described = std::conditional_t<IsSplit, on_slab<whole>, whole>;
  using given_fields = basic_fields<Rank, Fields...>;
  using given_boundaries = boundaries<typename fixed_value_of<field_types>::type>;

  static constexpr bool has_nans = results_have_nan<described>(indices<described::field_planes>{});

  template <class... Parts>
  explicit stencil_program(const given_boundaries& edges, const Parts&... parts)
      : stencil_program(indices<described::phases>{}, edges, parts...) {}

  /// Throws if an update is sure to read outside its shape, or if a `repeat` has a bad count.
  [[nodiscard]] __forceinline__ stencil_traits traits() const {
    bump_allocator shared(0);
    (void)detail::pack_phases(phases_, shared);
    return {&described::layout,
            checked_schedule(described::layout, counts_),
            described::may_be_staggered,
            probe_updates(indices<described::phases>{}),
            shared.end(),
            after_failure(has_nans)};
  }

  [[nodiscard]] std::vector<plane_view> planes_of(const given_fields& cells) const {
    std::vector<plane_view> planes(cells.views.begin(), cells.views.end());
    detail::for_each_argument(phases_, [&](const auto& one) { detail::add_plane(planes, one); });
    return planes;
  }

  [[nodiscard]] const auto& fixed() const { return fixed_; }

  /// Returns whether a residual may read outside its shape. Throws if the rule is invalid.
  template <class Term, class Scale>
  __forceinline__ static bool check_stop(const stop_rule<Term, Scale>& rule,
                                         const run_setup& domain) {
    static_assert(
        !needs_previous_step<stop_rule<Term, Scale>> || !described::layout.writes_a_plane_twice(),
        "onchip: two phases write one field, or phases repeat, so a measure has no cell from "
        "before the step. Use an onchip::residual");
    detail::check_rule(rule, domain);
    return probe(rule.term) || probe(rule.scale);
  }

  static bool check_stop(no_functor /*none*/, const run_setup& /*domain*/) { return false; }

  /// The user's values. The engine fills in the rest.
  template <class Stop, class... Monitors>
  [[nodiscard]] scheduled_work<stencil_work<described, Stop, Monitors...>, has_nans> work_for(
      cudaStream_t stream, const Stop& stop, const Monitors&... monitors) const {
    detail::for_each_argument(phases_,
                              [&](const auto& one) { detail::order_after_fill(one, stream); });
    bump_allocator shared(0);
    return {
        {{{}, fixed_, detail::pack_phases(phases_, shared), {}, {}, {}}, {}, stop, {{monitors}...}},
        {monitors.schedule()...}};
  }

 private:
  template <int... Ps, class... Parts>
  stencil_program(cuda::std::integer_sequence<int, Ps...> /*all*/, const given_boundaries& edges,
                  const Parts&... parts)
      : phases_{{detail::phase_among<Ps>(parts...).phase}...},
        counts_{detail::phase_among<Ps>(parts...).count...},
        fixed_(pack_fixed_values<field_types>(edges, indices<described::field_planes>{})) {}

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

  tuple<Phases...> phases_;
  long long counts_[sizeof...(Phases)];
  decltype(fixed_values_for(typename described::fields::planes{})) fixed_;
};

}  // namespace onchip::detail
