// Hands out aligned pieces of dynamic shared memory, the same way on the host and on the device.
#pragma once

#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>

#ifndef __CUDACC_RTC__
#include <onchip/detail/core/checks.hpp>
#endif

namespace onchip::detail {

/// All that is known of the start of dynamic shared memory before a kernel runs.
inline constexpr size_t base_alignment = 16;

struct footprint {
  size_t bytes = 0;
  size_t alignment = 1;
};

/// The bytes that a caller keeps for itself. A negative number would wrap to a plausible size.
__host__ __device__ constexpr size_t checked_offset(size_t offset) {
#ifndef __CUDA_ARCH__
  checked_size(offset, 0, 0x7fffffff, "the offset into shared memory");
#endif
  return offset;
}

class bump_allocator {
 public:
  __host__ __device__ constexpr explicit bump_allocator(size_t start) : end_(start) {}

  /// Returns the piece's offset. A piece that needs more than `base_alignment` gets slack, which
  /// `shared_at` takes up once the real address is known.
  __host__ __device__ constexpr unsigned take(footprint piece) {
    const size_t step = piece.alignment < base_alignment ? piece.alignment : base_alignment;
    const size_t offset = (end_ + step - 1) / step * step;
    end_ = offset + (piece.alignment - step) + piece.bytes;
    return static_cast<unsigned>(offset);
  }

  [[nodiscard]] __host__ __device__ constexpr size_t end() const { return end_; }

  /// For kernels that the user launches, where the host cannot check.
  __device__ void require_room() const {
    if (end_ > dynamic_shared_bytes()) {
      fail("the launch has too little dynamic shared memory; give it shared_bytes()");
    }
  }

 private:
  size_t end_;
};

/// The offset is aligned, never the pointer: a pointer that has been through an integer loses its
/// memory space, and loads from it become generic ones.
template <class T>
__device__ __forceinline__ T* shared_at(unsigned offset) {
  if constexpr (alignof(T) > base_alignment) {
    offset += (0U - dynamic_shared_address() - offset) % unsigned{alignof(T)};
  }
  return reinterpret_cast<T*>(dynamic_shared() + offset);
}

}  // namespace onchip::detail
