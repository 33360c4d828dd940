// A bump allocator for dynamic shared memory, which gives the same offsets on host and device.
#pragma once

#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>

#ifndef __CUDACC_RTC__
#include <onchip/detail/core/errors.hpp>
#endif

namespace onchip::detail {

/// The only alignment that the start of dynamic shared memory is guaranteed to have.
inline constexpr size_t base_alignment = 16;

struct footprint {
  size_t bytes = 0;
  size_t alignment = 1;
};

/// Validates a user's offset into shared memory. A negative one would wrap to a plausible size.
__host__ __device__ constexpr size_t checked_offset(size_t offset) {
#ifndef __CUDA_ARCH__
  checked_size(offset, 0, 0x7fffffff, "the offset into shared memory");
#endif
  return offset;
}

class bump_allocator {
 public:
  __host__ __device__ constexpr explicit bump_allocator(size_t start) : end_(start) {}

  /// Reserves a range and returns its offset. A range that needs more than `base_alignment` gets
  /// extra bytes, so that `shared_at` can align it once the real address is known.
  __host__ __device__ constexpr unsigned take(footprint request) {
    const size_t step = request.alignment < base_alignment ? request.alignment : base_alignment;
    const size_t offset = (end_ + step - 1) / step * step;
    end_ = offset + (request.alignment - step) + request.bytes;
    return static_cast<unsigned>(offset);
  }

  [[nodiscard]] __host__ __device__ constexpr size_t end() const { return end_; }

  /// Fails the kernel if the launch gave too few bytes. The host cannot check a user's own launch.
  __device__ void require_room() const {
    if (end_ > dynamic_shared_bytes()) {
      fail("the launch has too little dynamic shared memory; give it shared_bytes()");
    }
  }

 private:
  size_t end_;
};

/// Returns the array at `offset`. It aligns the offset and not the pointer, because a pointer that
/// is cast to an integer and back loses its address space, and its loads become generic.
template <class T>
__device__ __forceinline__ T* shared_at(unsigned offset) {
  if constexpr (alignof(T) > base_alignment) {
    offset += (0U - dynamic_shared_address() - offset) % unsigned{alignof(T)};
  }
  return reinterpret_cast<T*>(dynamic_shared() + offset);
}

}  // namespace onchip::detail
