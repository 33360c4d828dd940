// Validates the arrays that a user passes by pointer, and tests them for overlap.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/detail/core/errors.hpp>

namespace onchip::detail {

/// The bytes of a device array. Throws if the array is null or misaligned, or its end overflows.
struct address_range {
  std::uintptr_t first;
  std::uintptr_t end;

  template <class T>
  address_range(const T* data, std::size_t size, const char* name)
      : address_range(data, size, sizeof(T), alignof(T), name) {}

  address_range(const void* data, std::size_t size, std::size_t element_bytes,
                std::size_t alignment, const char* name)
      : first(reinterpret_cast<std::uintptr_t>(data)), end(first + size * element_bytes) {
    if (data == nullptr) {
      throw error(cudaErrorInvalidValue, text("the pointer to the ", name, " is null"));
    }
    if (size > (UINTPTR_MAX - first) / element_bytes) {
      throw error(cudaErrorInvalidValue,
                  text("there can be no ", size, " ", name, " at the address ", first));
    }
    if (first % alignment != 0) {
      throw error(cudaErrorMisalignedAddress, text("the ", name, " must be aligned to ", alignment,
                                                   " bytes, as their type is"));
    }
  }

  [[nodiscard]] bool overlaps(address_range other) const {
    return first < other.end && other.first < end;
  }
};

}  // namespace onchip::detail
