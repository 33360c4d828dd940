// The binnings: functors that give a sample's bin. For a sample that is not counted they give a
// number that is at least `bins`, the number of bins of one channel. `counts_all` says that there
// is no such sample.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/batch.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/table/outside.cuh>

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): declares the float overloads globally
#endif

namespace onchip::detail {

inline constexpr unsigned uncounted = ~0U;

/// A binning that works on several samples at once overloads this.
template <class Binning, class Sample, unsigned N>
__device__ __forceinline__ batch<unsigned, N> bins_of(const Binning& bin_of,
                                                      batch<Sample, N> samples) {
  return make_batch<N>([&](unsigned k) ONCHIP_INLINED { return bin_of(samples.at[k]); });
}

/// For `bincount`, where a sample is its own bin.
template <class Rule>
struct direct_binning {
  static constexpr bool counts_all = !cuda::std::is_same_v<Rule, outside::ignore_t>;

  unsigned bins;

  template <class Sample>
  __device__ __forceinline__ unsigned operator()(Sample sample) const {
    if constexpr (!counts_all || cuda::std::is_same_v<Rule, outside::unchecked_t>) {
      const auto wide = detail::unsigned_index(sample);
      return wide == static_cast<unsigned>(wide) ? static_cast<unsigned>(wide) : uncounted;
    } else {
      return detail::index_within(bins, sample, Rule{});
    }
  }
};

/// Rounds to the nearest value that a `__half` has, or would have with a larger range. The addition
/// does the rounding, since the sum's last bit is that of the half.
__host__ __device__ __forceinline__ double rounded_to_half(double value) {
  unsigned long long bits = 0;
  memcpy(&bits, &value, sizeof bits);
  bits &= 0x7ffULL << 52;
  double power = 0;
  memcpy(&power, &bits, sizeof bits);
  const double large = max_of(power, 0x1p-14) * 0x1.8p42;
  return value + large - large;
}

/// Even bins, with the edges of `numpy.histogram`: edge i is `i * step + first` in double
/// precision, rounded to the samples' type if that is floating point. One multiply-add estimates
/// the sample's position in bins. Only if that is too near an edge to tell is the sample compared
/// with edges.
template <class Sample>
struct even_binning {
  using real = real_for<Sample>;  // 64-bit integers are rounded, as in NumPy
  using edge = cuda::std::conditional_t<is_real<Sample>, real, double>;
  static constexpr bool counts_all = false;

  unsigned bins;
  real lowest, highest;  // that are counted
  real scale, offset;    // of the estimate
  real tolerance;        // a bound on the estimate's error, or infinity if that is half a bin
  unsigned reach;        // the same bound, rounded to whole bins
  double first, step;

  __host__ __device__ __forceinline__ static edge rounded(double value) {
    return static_cast<edge>(is_half<Sample> ? rounded_to_half(value) : value);
  }

  __device__ __forceinline__ unsigned operator()(Sample sample) const {
    const auto value = static_cast<real>(detail::widened(sample));
    if (!(value >= lowest && value <= highest)) return uncounted;
    const real position = fma(is_half<Sample> ? upper_midpoint(value) : value, scale, offset);
    constexpr real large = rounding_addend<real>;
    const real shifted = position + large;
    const real past_edge = position - (shifted - large);
    if (fabs(past_edge) > tolerance) {
      const unsigned nearest = same_bits<unsigned>(shifted) - same_bits<unsigned>(large);
      return min_of(nearest - (past_edge < 0 ? 1U : 0U), bins - 1);
    }
    return bisect(value, position);
  }

 private:
  /// Halfway from a half to the next one up. The edges below this are those that round to the half
  /// or less, so an estimate from here need not allow for their rounding.
  __device__ __forceinline__ static real upper_midpoint(real value) {
    const auto bits = same_bits<unsigned>(value);
    const auto if_normal = same_bits<float>(value < 0 ? bits - 0x1000 : bits + 0x1000);
    return fmaxf(if_normal, static_cast<float>(value) + 0x1p-25F);
  }

  /// Finds the last edge that is not above the value. With a `reach` of 0 that is one comparison.
  [[nodiscard]] __device__ __forceinline__ unsigned bisect(real value, real position) const {
    const auto nearest =
        static_cast<unsigned>(rint(fmin(fmax(position, real{0}), static_cast<real>(bins))));
    unsigned low = nearest > reach ? nearest - reach - 1 : 0;
    unsigned high = min_of(nearest + reach, bins - 1);
#pragma unroll 1
    while (low < high) {
      const unsigned middle = (low + high + 1) / 2;
      // The intrinsic keeps the compiler from fusing the operations, which NumPy rounds apart.
      const bool is_below = rounded(__dmul_rn(middle, step) + first) <= value;
      low = is_below ? middle : low;
      high = is_below ? high : middle - 1;
    }
    return low;
  }
};

}  // namespace onchip::detail
