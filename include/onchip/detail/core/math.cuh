// Integer arithmetic for host and device code.
#pragma once

namespace onchip::detail {

template <class Integer>
__host__ __device__ constexpr Integer min_of(Integer a, Integer b) {
  return a < b ? a : b;
}

template <class Integer>
__host__ __device__ constexpr Integer max_of(Integer a, Integer b) {
  return a < b ? b : a;
}

template <class Integer>
__host__ __device__ constexpr Integer ceil_div(Integer dividend, Integer divisor) {
  return (dividend + divisor - 1) / divisor;
}

}  // namespace onchip::detail
