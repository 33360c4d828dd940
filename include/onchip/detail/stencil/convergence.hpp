// The convergence criterion with which `stencil::run_until` stops early.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/stop_rule.cuh>
#include <type_traits>

namespace onchip {
namespace detail {

/// The run checks the criterion, and not `converged`, so that across MPI ranks all throw.
template <class Term, class Scale>
void check_rule(const stop_rule<Term, Scale>& rule, const run_setup& domain) {
  if (!(rule.tolerance >= 0)) {
    throw error(cudaErrorInvalidValue, "the tolerance is negative or NaN, but must be 0 or more");
  }
  if (rule.period == 0) {
    throw error(cudaErrorInvalidValue, "the period of the checks must be from 1 to 2^32 - 1");
  }
  checked_size(static_cast<int>(rule.kind), 0, static_cast<unsigned>(norm::l2),
               "the number of a norm");
  // Each segment of a row is one term of an `exact_sum`.
  if (rule.kind != norm::maximum &&
      1.0 * ceil_div(domain.width, segment_cells) * domain.height * domain.depth > 0x1p32) {
    throw error(cudaErrorInvalidValue,
                "the L1 and L2 norms take up to 2^32 rows. Use norm::maximum, or make x the "
                "longest axis");
  }
}

}  // namespace detail

/// A functor for `converged` that takes what the last phase's update takes, and returns a number.
/// It sees the fields after a step.
template <class Functor>
[[nodiscard]] residual_t<Functor> residual(const Functor& functor) {
  static_assert(std::is_class_v<Functor>,
                "onchip: a residual is a functor with a __device__ operator(), not a function");
  return {functor};
}

/// What `converged` returns.
template <class Measure, class Scale = detail::no_functor>
class convergence {
  static_assert(std::is_class_v<Measure> && std::is_class_v<Scale>,
                "onchip: a measure is a functor with a __device__ operator(), not a function");

 public:
  explicit convergence(const detail::stop_rule<Measure, Scale>& rule) : rule_(rule) {}

  /// Checks after every `count` steps of a run, and after its last.
  template <class Integer>
  [[nodiscard]] convergence every(Integer count) const {
    convergence other = *this;
    const long long period = detail::widened_size(count);
    other.rule_.period = 0 < period && period <= 0xffffffffLL ? static_cast<unsigned>(period) : 0;
    return other;
  }

  /// Uses that norm in place of the maximum.
  [[nodiscard]] convergence in(norm kind) const {
    return convergence({rule_.term, rule_.scale, rule_.tolerance, rule_.period, kind});
  }

  /// Divides the norm by the same norm of `scale`, which is a `residual` or, for a measure, may be
  /// another measure.
  template <class Other>
  [[nodiscard]] convergence<Measure, Other> relative_to(const Other& scale) const {
    // A functor of a cell and a coefficient could pass for a measure of two cells.
    static_assert(!detail::is_residual<Measure> || detail::is_residual<Other>,
                  "onchip: a residual is relative to another one. Write "
                  "relative_to(onchip::residual(functor))");
    return convergence<Measure, Other>(
        {rule_.term, scale, rule_.tolerance, rule_.period, rule_.kind});
  }

  [[nodiscard]] const detail::stop_rule<Measure, Scale>& rule() const { return rule_; }

 private:
  detail::stop_rule<Measure, Scale> rule_;
};

/// The criterion for `stencil::run_until` that the largest magnitude of `measure` over all cells is
/// at most `tolerance`. It is `measure(before, after)` of one step, or a `residual`. It is checked
/// every 100 steps, unless `every` sets another period.
template <class Measure>
[[nodiscard]] convergence<Measure> converged(const Measure& measure, double tolerance) {
  // A check costs as much as several steps. Results depend on this default, so it is part of the
  // API.
  constexpr unsigned period = 100;
  return convergence<Measure>({measure, {}, tolerance, period, norm::maximum});
}

}  // namespace onchip
