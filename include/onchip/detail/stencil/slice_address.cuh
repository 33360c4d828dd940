// The address of a thread's patch in a volume, in two forms with the same members. No plan has
// slices that start 4 GB or more apart.
#pragma once

#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/arrays.cuh>

namespace onchip::detail {

/// `y` is opaque, or the compiler would keep the address of each row in registers.
template <class T>
[[nodiscard]] __device__ __forceinline__ T* row_address(unsigned char* first, unsigned pitch,
                                                        unsigned slice_pitch, int y, int z) {
  unsigned char* const slice = first + size_t{slice_pitch} * static_cast<unsigned>(z);
  return reinterpret_cast<T*>(slice + size_t{pitch} * opaque(static_cast<unsigned>(y), z));
}

class address_in_registers {
 public:
  address_in_registers() = default;

  /// `offset` is that of the patch in its row. The members are opaque, so they stay in registers.
  __device__ __forceinline__ address_in_registers(const plane_arrays& plane, int buffer,
                                                  size_t offset)
      : first_(as_global(plane.buffers[buffer].data + offset)),
        pitch_(opaque(static_cast<unsigned>(plane.buffers[buffer].pitch_bytes), 0)),
        slice_pitch_(opaque(static_cast<unsigned>(plane.buffers[buffer].slice_bytes), 0)) {}

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* row(int y, int z) const {
    return row_address<T>(first_, pitch_, slice_pitch_, y, z);
  }

 private:
  unsigned char* first_;
  unsigned pitch_;
  unsigned slice_pitch_;
};

/// Reads the array from the kernel's parameters for each slice. Planes share most of its members.
class address_in_parameters {
 public:
  address_in_parameters() = default;

  __device__ __forceinline__ address_in_parameters(const plane_arrays& plane, int buffer,
                                                   size_t offset)
      : plane_(&plane),
        buffer_(static_cast<unsigned>(buffer)),
        offset_(static_cast<unsigned>(offset)) {}

  /// The index is opaque, or the compiler would move the reads out of the loop.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* row(int y, int z) const {
    const pitched_array& array = plane_->buffers[opaque(buffer_, z)];
    return row_address<T>(as_global(array.data) + offset_, static_cast<unsigned>(array.pitch_bytes),
                          static_cast<unsigned>(array.slice_bytes), y, z);
  }

 private:
  const plane_arrays* plane_;
  unsigned buffer_;
  unsigned offset_;
};

}  // namespace onchip::detail
