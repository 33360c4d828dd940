// The convergence criterion with which `stencil::run_until` stops early.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/monitors.cuh>
#include <type_traits>

namespace onchip {

template <class T, class Shape, class Update, class... Arguments>
class stencil;

/// What `converged` returns.
template <class Measure>
class convergence {
  static_assert(std::is_class_v<Measure>,
                "onchip: a measure is a functor with a __device__ operator(), not a function");

 public:
  convergence(const Measure& measure, double tolerance)
      : rule_{measure, tolerance, default_period} {
    if (!(tolerance >= 0)) {
      throw error(cudaErrorInvalidValue, "the tolerance is negative or NaN, but must be 0 or more");
    }
  }

  /// Checks after every `count` steps of a run, and after its last.
  template <class Integer>
  [[nodiscard]] convergence every(Integer count) const {
    convergence other = *this;
    other.rule_.check_every = detail::checked_size(count, 1, ~0U, "the period of the checks");
    return other;
  }

 private:
  template <class T, class Shape, class Update, class... Arguments>
  friend class stencil;

  /// Each check cuts a round short, and planned rounds have up to 32 steps. Results depend on this
  /// default, so it is part of the API.
  static constexpr unsigned default_period = 100;

  detail::stop_rule<Measure> rule_;
};

/// The criterion for `stencil::run_until` that `|measure(before, after)|` of one step is at most
/// `tolerance` in every cell. It is checked every 100 steps, unless `every` sets another period.
template <class Measure>
[[nodiscard]] convergence<Measure> converged(const Measure& measure, double tolerance) {
  return {measure, tolerance};
}

}  // namespace onchip
