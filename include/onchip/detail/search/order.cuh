// The order of a sorted table, and the buckets that a key's value selects.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/batch.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/core/words.cuh>

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): declares the float overloads globally
#endif

namespace onchip::detail {

template <class T>
using widened_t = cuda::std::conditional_t<is_short_float<T>, float, T>;

/// Whether every value of `From` is one of `To`.
template <class To, class From>
inline constexpr bool holds_every =
    cuda::std::is_floating_point_v<To>
        ? sizeof(To) >= (cuda::std::is_floating_point_v<From> ? 1 : 2) * sizeof(From)
        : cuda::std::is_integral_v<From> &&
              (cuda::std::is_signed_v<To> == cuda::std::is_signed_v<From>
                   ? sizeof(To) >= sizeof(From)
                   : cuda::std::is_signed_v<To> && sizeof(To) > sizeof(From));

template <class A, class B, class... Choices>
struct first_that_holds {
  using type = void;
};
template <class A, class B, class First, class... More>
struct first_that_holds<A, B, First, More...>
    : cuda::std::conditional<holds_every<First, A> && holds_every<First, B>, First,
                             typename first_that_holds<A, B, More...>::type> {};

/// The type in which an edge and a key compare exactly, or void if there is none.
template <class T, class Key>
using compared_as = typename first_that_holds<widened_t<T>, widened_t<Key>, int, unsigned,
                                              long long, unsigned long long, float, double>::type;

/// Rejects a key with one `static_assert`. Callers instantiate nothing further unless this returns
/// true.
template <class T, class Key>
__host__ __device__ constexpr bool check_key() {
  constexpr bool is_exact = is_number<Key> && !cuda::std::is_void_v<compared_as<T, Key>>;
  static_assert(is_exact,
                "onchip: no type holds both these keys and the table's values exactly, so a search "
                "could be wrong. Convert the keys to the table's type");
  return is_exact;
}

template <class Number, class Key, unsigned N>
__device__ __forceinline__ batch<Number, N> keys_as(batch<Key, N> keys) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, not a character
  return make_batch<N>(
      [&](unsigned k) { return static_cast<Number>(detail::widened(keys.at[k])); });
}

/// NumPy's order, in which NaN comes after every number. The two zeros are equal.
template <class Number>
__host__ __device__ __forceinline__ bool precedes(Number a, Number b) {
  return !(a >= b) && !detail::is_nan(a);
}

/// The limit of `rounding_addend`.
inline constexpr unsigned max_buckets = 1U << 22;

/// Divides the numbers into buckets of equal width, either by value or on a nearly logarithmic
/// scale. A search is right because the bucket never falls as the number rises, whatever the
/// rounding. An even spread of the edges over the buckets only makes it fast.
template <class T>
struct bucket_map {
  using real = real_for<T>;

  real origin;  // the value, or its logarithm, in the middle of bucket 1
  real scale;   // positive and finite
  bool is_logarithmic;

  /// A float's bits, read as an integer, rise by the same amount with each power of two.
  [[nodiscard]] __device__ __forceinline__ static real logarithm(real value) {
    const unsigned bits = high_word(same_bits<word<sizeof(real)>>(value));
    const auto magnitude = static_cast<real>(bits & 0x7fffffff);
    return detail::is_nan(value) ? value : bits >> 31 != 0 ? -magnitude : magnitude;
  }

  /// `last` is the number of the last bucket, which also takes NaN.
  template <class Number, unsigned N>
  [[nodiscard]] __device__ __forceinline__ batch<unsigned, N> buckets_of(batch<Number, N> numbers,
                                                                         real last) const {
    batch<real, N> values = keys_as<real>(numbers);
    if (is_logarithmic) values = make_batch<N>([&](unsigned k) { return logarithm(values.at[k]); });
    return make_batch<N>([&](unsigned k) {
      const real position = fmax(fmin(fma(values.at[k] - origin, scale, real{1}), last), real{0});
      return same_bits<unsigned>(position + rounding_addend<real>) % max_buckets;
    });
  }

  [[nodiscard]] __device__ __forceinline__ unsigned bucket_of(T edge, real last) const {
    return buckets_of(batch<T, 1>{{edge}}, last).at[0];
  }

 private:
  __device__ static unsigned high_word(unsigned bits) { return bits; }
  __device__ static unsigned high_word(uint2 bits) { return bits.y; }
};

/// For each range of indices, from `x` to before `y`, returns the first for which `is_before(k,
/// index, within)` is false, or `y`. `k` is the range's position in the batch. If the index is not
/// `within` the range, `is_before` must return false, and read nothing.
///
/// Ranges of up to three indices, the usual ones, take no branch. Longer ones are split a little
/// off centre: exact halving would probe at strides that are powers of two, and so in one bank.
template <unsigned N, class IsBefore>
__device__ __forceinline__ batch<unsigned, N> partition_points(batch<uint2, N> ranges,
                                                               IsBefore is_before) {
  constexpr unsigned split = 31U << 26;  // 31/64, as a fraction of 2^32
  const auto longest = [&] {
    unsigned most = 0;
#pragma unroll
    for (const uint2 range : ranges.at) most = max_of(most, range.y - range.x);
    return most;
  };
#pragma unroll 1
  while (longest() > 3) {
#pragma unroll
    for (unsigned k = 0; k < N; ++k) {
      uint2& range = ranges.at[k];
      const unsigned middle = range.x + __umulhi(range.y - range.x, split);
      const bool before = is_before(k, middle, middle < range.y);
      range = {before ? middle + 1 : range.x, before ? range.y : middle};
    }
  }
#pragma unroll
  for (unsigned step = 2; step != 0; --step) {
#pragma unroll
    for (unsigned k = 0; k < N; ++k) {
      uint2& range = ranges.at[k];
      const unsigned probed = range.x + step - 1;
      range.x += is_before(k, probed, probed < range.y) ? step : 0;
    }
  }
  return make_batch<N>([&](unsigned k) { return ranges.at[k].x; });
}

template <class IsBefore>
__device__ __forceinline__ unsigned partition_point(unsigned first, unsigned end,
                                                    IsBefore is_before) {
  const auto if_within = [&](unsigned /*k*/, unsigned i, bool within) {
    return within && is_before(i);
  };
  return detail::partition_points(batch<uint2, 1>{{{first, end}}}, if_within).at[0];
}

}  // namespace onchip::detail
