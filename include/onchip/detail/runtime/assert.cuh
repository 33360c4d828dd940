// Device assertions, compiled in only in a checked build, which defines ONCHIP_CHECK_BOUNDS.
#pragma once

#include <cuda/std/cstddef>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

using cuda::std::size_t;

#ifdef ONCHIP_CHECK_BOUNDS
constexpr bool checked_build = true;  // not inline, since translation units may differ
#else
constexpr bool checked_build = false;
#endif

/// Fails the kernel with `message` unless `condition` holds. It does nothing in nvcc's host pass.
__host__ __device__ __forceinline__ void expect([[maybe_unused]] bool condition,
                                                [[maybe_unused]] const char* message) {
#if defined(ONCHIP_CHECK_BOUNDS) && (defined(__CUDA_ARCH__) || !defined(__CUDACC__))
  if (!condition) fail(message);
#endif
}

/// Checks the bounds of an index of any integer type, and narrows it for 32-bit address arithmetic.
template <class Index>
__host__ __device__ __forceinline__ unsigned checked_index(Index index, unsigned size) {
  // The unary plus admits unscoped enumerations, and the `|` rejects floating point.
  expect(static_cast<unsigned long long>(+index | 0) < size, "an index is outside its table");
  return static_cast<unsigned>(index);
}

}  // namespace onchip::detail
