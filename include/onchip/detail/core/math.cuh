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

/// Rounds up.
template <class Integer>
__host__ __device__ constexpr Integer ceil_div(Integer size, Integer piece) {
  return (size + piece - 1) / piece;
}

}  // namespace onchip::detail
