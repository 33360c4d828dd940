// Device-side checks. They exist only where the user defines ONCHIP_CHECK_BOUNDS.
#pragma once

#include <onchip/detail/hardware.cuh>

namespace onchip::detail {

__device__ __forceinline__ void expect([[maybe_unused]] bool holds,
                                       [[maybe_unused]] const char* otherwise) {
#ifdef ONCHIP_CHECK_BOUNDS
  if (!holds) fail(otherwise);
#endif
}

/// Addresses are computed in 32 bits, whatever the index's type.
template <class Index>
__device__ __forceinline__ unsigned checked_index(Index index, unsigned size) {
  // The unary plus admits unscoped enumerations, and the `|` rejects floating point.
  expect(static_cast<unsigned long long>(+index | 0) < size, "an index is outside its table");
  return static_cast<unsigned>(index);
}

}  // namespace onchip::detail
