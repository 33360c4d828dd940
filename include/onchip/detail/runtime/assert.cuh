// Device-side checks. They exist only where the user defines ONCHIP_CHECK_BOUNDS.
#pragma once

#include <cuda/std/cstddef>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

using cuda::std::size_t;

#ifdef ONCHIP_CHECK_BOUNDS
constexpr bool checked_build = true;  // not inline, so that each file has its own
#else
constexpr bool checked_build = false;
#endif

/// Does nothing in nvcc's pass for the host.
__host__ __device__ __forceinline__ void expect([[maybe_unused]] bool holds,
                                                [[maybe_unused]] const char* otherwise) {
#if defined(ONCHIP_CHECK_BOUNDS) && (defined(__CUDA_ARCH__) || !defined(__CUDACC__))
  if (!holds) fail(otherwise);
#endif
}

/// Addresses are computed in 32 bits, whatever the index's type.
template <class Index>
__host__ __device__ __forceinline__ unsigned checked_index(Index index, unsigned size) {
  // The unary plus admits unscoped enumerations, and the `|` rejects floating point.
  expect(static_cast<unsigned long long>(+index | 0) < size, "an index is outside its table");
  return static_cast<unsigned>(index);
}

}  // namespace onchip::detail
