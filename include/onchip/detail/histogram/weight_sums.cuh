// Accurate sums of floating-point weights, as representations of a counter (counters/sums.cuh).
// Their totals are several words of scratch memory, which `round_sums` turns into the result.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/counters/sums.cuh>

#ifndef __CUDACC_RTC__
#include <cmath>
#endif

namespace onchip::detail {

/// The exact sum of floats, in a fixed-point number that spans their whole range: a Kulisch
/// accumulator. A weight's 24 bits fall into two adjacent limbs, so it costs two integer atomics.
/// Those need no retry loop, unlike a float atomic, and give the same sum in any order.
struct exact_float_sum {
  /// Bit 0 stands for 2^-150, so that a float's last bit is at its biased exponent. The largest
  /// float ends at bit 278, and 2^30 of them at bit 308.
  static constexpr unsigned limbs = 10;

  using total = unsigned long long;
  using word = unsigned;
  using value = unsigned long long;

  /// Two more words count the infinities of each sign. A NaN counts as one of each.
  static constexpr unsigned words = limbs + 2;
  static constexpr unsigned total_words = words;

  __device__ __forceinline__ static term<value> term_of(unsigned bin, float weight) {
    const auto bits = same_bits<unsigned>(weight);
    if (!is_normal(bits)) return special_term(bin, bits);
    // The exponent's three high bits select the limb. With its five low bits and a new bias, the
    // weight is an integer.
    const auto scaled = same_bits<float>((bits & 0x8fffffff) + (150U << 23));
    return {bin, bits >> 28 & 7, static_cast<value>(static_cast<long long>(scaled))};
  }

  /// Whether the exponent is from 1 to 254. The shift drops the sign, and an exponent of 0 wraps.
  __device__ static bool is_normal(unsigned bits) { return (bits << 1) - (1U << 24) < 254U << 24; }

  /// For a zero, a subnormal, an infinity or a NaN.
  __device__ __forceinline__ static term<value> special_term(unsigned bin, unsigned bits) {
    const unsigned magnitude = bits & 0x7fffffff;
    const bool is_positive = bits == magnitude;
    if (magnitude < 0x7f800000) return {bin, 0, (is_positive ? 2 : -value{2}) * magnitude};
    const value infinity = is_positive ? 1 : value{1} << 32;
    return {bin, limbs, magnitude == 0x7f800000 ? infinity : (value{1} << 32) + 1};
  }

  /// Whether the magnitude has reached 2^62. That of a term is below 2^55.
  __device__ static bool is_full(value sum) { return (sum + (1ULL << 62)) >> 63 != 0; }

  __device__ __forceinline__ static void add(word* counter, unsigned plane, term<value> added) {
    const unsigned offset = added.limb * plane;
    word* limb = counter + offset;
    unsigned rest = add_to_limb(limb, added.value);
#pragma unroll 1
    while (true) {
      const unsigned old = atomicAdd(limb += plane, rest);
      const unsigned sum = old + rest;
      const bool overflows = ((old ^ sum) & (rest ^ sum)) >> 31 != 0;  // its sign is neither term's
      if (!overflows) return;
      rest = rest >> 31 != 0 ? ~0U : 1U;  // the carry is -1 or 1
    }
  }

  /// A total's limb has 64 bits and receives 32 at a time, so it needs no carry.
  __device__ __forceinline__ static void add_to_totals(total* totals, size_t plane,
                                                       term<value> added) {
    total* const limb = totals + added.limb * plane + added.bin;
    const auto low = static_cast<value>(static_cast<int>(added.value));
    const auto high = static_cast<value>(static_cast<long long>(added.value - low) >> 32);
    if (low != 0) add_relaxed(limb, low);
    if (high != 0) add_relaxed(limb + plane, high);
  }

  __device__ static value take(word* from) { return take_limb(from); }

  /// The sum, correctly rounded.
  template <class Result>
  __device__ __forceinline__ static Result rounded(const total* counter, size_t plane) {
    const bool above = counter[limbs * plane] != 0;
    const bool below = counter[(limbs + 1) * plane] != 0;
    if (above || below) {
      return same_bits<float>(above && below ? 0x7fc00000U : above ? 0x7f800000U : 0xff800000U);
    }
    long long carry = 0;
#pragma unroll
    for (unsigned k = 0; k < limbs; ++k) {
      carry = (carry + static_cast<long long>(counter[k * plane])) >> 32;
    }
    const long long sign = carry < 0 ? -1 : 1;

    // Propagate the carries of the magnitude, and keep the window that ends at its highest limb.
    struct window {
      unsigned top;  // the position of `high`
      unsigned high, middle, low;
      bool sticky;  // whether any lower bit is set
    };
    window moving{};
    window kept{};
    carry = 0;
#pragma unroll
    for (unsigned k = 0; k < limbs; ++k) {
      carry = (carry >> 32) + sign * static_cast<long long>(counter[k * plane]);
      moving = {k, static_cast<unsigned>(carry), moving.high, moving.middle,
                moving.sticky || moving.low != 0};
      if (moving.high != 0) kept = moving;
    }
    if (kept.high == 0) return 0;
    const int shift = __clz(static_cast<int>(kept.high));
    const value shifted_low = value{kept.low} << shift;
    const bool sticky = kept.sticky || static_cast<unsigned>(shifted_low) != 0;
    const value leading = (value{kept.high} << 32 | kept.middle) << shift | shifted_low >> 32;
    const auto significand = static_cast<Result>(leading | (sticky ? 1 : 0));  // the one rounding
    const int exponent = 32 * (static_cast<int>(kept.top) - 1) - shift - 150;
    return static_cast<Result>(ldexp(static_cast<double>(sign) * significand, exponent));
  }
};

/// What `sum = a + b` has lost to rounding, exactly: Knuth's TwoSum.
__device__ __forceinline__ double rounding_error(double a, double b) {
  const double sum = a + b;
  const double from_b = sum - a;
  return (a - (sum - from_b)) + (b - from_b);
}

/// A sum, and the sum of its rounding errors.
struct double_double {
  double sum = 0;
  double error = 0;

  __device__ __forceinline__ void operator+=(double_double other) {
    error += other.error + rounding_error(sum, other.sum);
    sum += other.sum;
  }
  __device__ bool operator!=(double_double other) const {
    return sum != other.sum || error != other.error;
  }
};

/// A compensated sum of doubles, whose range would need 66 limbs. An atomic returns the old sum,
/// from which the thread finds its rounding error and adds that to a second word.
struct compensated_sum {
  using total = double;
  using word = double;
  using value = double_double;
  static constexpr unsigned total_words = 2;
  static constexpr unsigned words = 2;

  __device__ static term<value> term_of(unsigned bin, double weight) { return {bin, 0, {weight}}; }
  __device__ static bool is_full(value /*sum*/) { return false; }

  __device__ __forceinline__ static void add(word* counter, size_t plane, term<value> added) {
    double error = added.value.error;
    if (added.limb == 0) {
      error += rounding_error(atomicAdd(counter, added.value.sum), added.value.sum);
    } else {
      error += added.value.sum;
    }
    if (error != 0) atomicAdd(counter + plane, error);
  }

  __device__ static void add_to_totals(total* totals, size_t plane, term<value> added) {
    add(totals + added.bin, plane, added);
  }

  __device__ static value take(word* from) { return {double_sum<double>::take(from)}; }

  /// Once a sum is infinite, its error is NaN.
  template <class Result>
  __device__ static Result rounded(const total* counter, size_t plane) {
    const double error = counter[plane];
    return is_nan(error) ? counter[0] : counter[0] + error;
  }
};

/// Rounds the sum of each bin, and stores or adds it.
template <class Sum>
struct round_sums {
  static constexpr int max_threads_per_block = 128;

  template <class Result>
  __device__ __forceinline__ void operator()(const typename Sum::total* totals, unsigned bins,
                                             Result* results, bool adds) const {
    const unsigned bin = blockIdx.x * blockDim.x + threadIdx.x;
    if (bin >= bins) return;
    const auto sum = Sum::template rounded<Result>(totals + bin, bins);
    if (!adds) {
      results[bin] = sum;
    } else if (sum != 0) {
      // Another stream may add to the same results, and `atomicAdd` would flush subnormal floats.
      using bits = atomic_integer<Result>;
      auto* const result = reinterpret_cast<bits*>(results + bin);
      for (bits seen = *result, expected = ~seen; seen != expected;) {
        expected = seen;
        seen = atomicCAS(result, expected, same_bits<bits>(same_bits<Result>(expected) + sum));
      }
    }
  }
};

}  // namespace onchip::detail
