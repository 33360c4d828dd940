// The range of a histogram with even bins, and the binning that the host derives from it.
#pragma once

#include <cfloat>
#include <cmath>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/histogram/binning.cuh>
#include <type_traits>

namespace onchip {

/// Bins of equal width from `low` to `high`, as many as the output has. Each includes its lower
/// edge, and the last also `high`. As in NumPy, equal limits are moved apart by 0.5 each.
class even_bins {
 public:
  even_bins(double low, double high)
      : low_(low == high ? low - 0.5 : low), high_(low == high ? high + 0.5 : high) {
    if (!(low_ < high_) || !std::isfinite(high_ - low_)) {
      throw error(cudaErrorInvalidValue,
                  "even bins need a low limit that is not above the high one, and a finite "
                  "distance between "
                  "them");
    }
  }

  [[nodiscard]] double low() const { return low_; }
  [[nodiscard]] double high() const { return high_; }

 private:
  double low_;
  double high_;
};

namespace detail {

/// A bound, in the units of the samples, on how far rounding moves an edge and an estimate apart.
template <class Sample>
double rounding_bound(even_bins range) {
  constexpr bool in_floats = std::is_same_v<typename even_binning<Sample>::real, float>;
  constexpr double epsilon = in_floats ? FLT_EPSILON : DBL_EPSILON;
  const double largest = std::fmax(std::fabs(range.low()), std::fabs(range.high()));
  const double in_estimate = 3 * epsilon * largest;
  const double in_double_edge = 4 * DBL_EPSILON * largest + DBL_MIN;
  const double in_float_edge = in_floats ? FLT_EPSILON / 2 * largest + FLT_MIN : 0;
  return in_estimate + in_double_edge + in_float_edge;
}

template <class Sample>
even_binning<Sample> binning_for(even_bins range, unsigned bins) {
  using binning = even_binning<Sample>;
  using real = typename binning::real;
  constexpr double most_real = std::is_same_v<real, float> ? FLT_MAX : DBL_MAX;
  constexpr double least_real = std::is_same_v<real, float> ? FLT_MIN : DBL_MIN;
  const auto bounded = [](double value) {
    return static_cast<real>(std::fmin(std::fmax(value, -most_real), most_real));
  };

  binning made{};
  made.bins = bins;
  made.first = range.low();
  made.step = (range.high() - range.low()) / bins;
  if (made.step == 0)
    throw error(cudaErrorInvalidValue, text("the range is too narrow for ", bins, " bins"));
  if constexpr (is_real<Sample>) {
    // A limit from here on would round to infinity.
    constexpr double too_large = is_half<Sample>     ? 65520
                                 : sizeof(real) == 4 ? 0x1.ffffffp127
                                                     : HUGE_VAL;
    if (range.low() <= -too_large || range.high() >= too_large) {
      throw error(cudaErrorInvalidValue,
                  "a limit of the bins is beyond the range of the samples' type");
    }
    made.lowest = binning::rounded(range.low());
    made.highest = binning::rounded(range.high());
  } else {
    made.lowest = bounded(std::ceil(range.low()));
    made.highest = bounded(std::floor(range.high()));
  }

  // Integer samples often lie on integer edges. Estimating half a unit higher gives the same bins,
  // and keeps them off the slow path.
  const bool on_edges = !is_real<Sample> && made.first == std::floor(made.first) &&
                        made.step == std::floor(made.step);
  const double scale = 1 / made.step;
  made.scale = bounded(scale);
  made.offset = bounded(((on_edges ? 0.5 : 0) - made.first) / made.step);
  const bool has_estimate = scale >= least_real && scale <= most_real;
  const double bound = has_estimate ? rounding_bound<Sample>(range) / made.step : bins;
  made.tolerance = static_cast<real>(bound < 0.5 ? bound : HUGE_VAL);
  made.reach = static_cast<unsigned>(std::fmin(bound + 0.5, bins));
  return made;
}

}  // namespace detail
}  // namespace onchip
