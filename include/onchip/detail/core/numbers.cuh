// The kinds of number that the library takes. It recognises and converts the 16-bit floating-point
// types without including their headers.
#pragma once

#include <cuda/std/type_traits>

struct __half;
struct __nv_bfloat16;

namespace onchip::detail {

template <class T>
inline constexpr bool is_half = cuda::std::is_same_v<T, __half>;

template <class T>
inline constexpr bool is_short_float = is_half<T> || cuda::std::is_same_v<T, __nv_bfloat16>;

template <class T>
inline constexpr bool is_real =
    is_short_float<T> || cuda::std::is_same_v<T, float> || cuda::std::is_same_v<T, double>;

template <class T>
inline constexpr bool is_integer =
    cuda::std::is_integral_v<T> && !cuda::std::is_same_v<const T, const bool> && sizeof(T) <= 8;

template <class T>
inline constexpr bool is_number = is_integer<T> || is_real<T>;

/// The narrower of float and double that holds a `T` exactly. Only 64-bit integers are rounded.
template <class T>
using real_for =
    cuda::std::conditional_t<sizeof(T) <= 2 || cuda::std::is_same_v<T, float>, float, double>;

/// Adding this to a number below 2^22 rounds it to an integer, and leaves that in the low bits. A
/// conversion instruction has an eighth of the throughput.
template <class Real>
inline constexpr Real rounding_addend = sizeof(Real) == 4 ? 0x1.8p23 : 0x1.8p52;

template <class Number>
__host__ __device__ __forceinline__ bool is_nan(Number value) {
  return value != value;  // NOLINT(misc-redundant-expression)
}

/// Converts a 16-bit float to a float, and leaves any other number as it is. It calls the
/// intrinsics because PyTorch's extensions are built without the conversion operators.
template <class T>
__host__ __device__ __forceinline__ cuda::std::conditional_t<is_short_float<T>, float, T> widened(
    T value) {
  if constexpr (is_half<T>) return __half2float(value);
  if constexpr (is_short_float<T> && !is_half<T>) return __bfloat162float(value);
  if constexpr (!is_short_float<T>) return value;
}

}  // namespace onchip::detail
