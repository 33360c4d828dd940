// Recognises and converts the 16-bit floating-point types, without including their headers.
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
