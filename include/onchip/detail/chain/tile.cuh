// One array of a state, and a block's copies of it between global and shared memory.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/chain/state_ref.cuh>
#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/readers.cuh>
#include <onchip/detail/shared/staging.cuh>

namespace onchip::detail {

template <class T>
struct tile {
  backing<T> in_global;
  unsigned offset;
  bool is_transient;

  /// The array is aligned for the widest vector loads and stores.
  __host__ __device__ static constexpr footprint footprint_of(size_t size) {
    return {size * sizeof(T), alignof(T) > widest_load ? alignof(T) : widest_load};
  }

  [[nodiscard]] __host__ __device__ tile shifted(unsigned bytes) const {
    return {in_global, offset + bytes, is_transient};
  }

  /// The rounding changes nothing, but proves the alignment, so the compiler can vectorise
  /// accesses.
  [[nodiscard]] __device__ __forceinline__ cuda::std::span<T> on_chip() const {
    return {shared_at<T>(offset / widest_load * widest_load), in_global.size};
  }

  __device__ __forceinline__ void restore() const { copy(on_chip().data(), off_chip()); }
  __device__ __forceinline__ void save() const { copy(off_chip(), on_chip().data()); }

 private:
  [[nodiscard]] __device__ T* off_chip() const { return in_global.of(block_index(), 1).data(); }

  /// Avoids the read-only data cache, since the same kernel also writes the array in global memory.
  __device__ __forceinline__ void copy(void* to, const T* from) const {
    const pointer_reader<T, sizeof(T), false> reader{from};
    const unsigned bytes = in_global.size * unsigned{sizeof(T)};
    using narrow = word<sizeof(T)>;
    if (bytes % widest_load == 0) {
      copy_words<word<widest_load>>(whole_block(), to, reader, 0, bytes / widest_load);
    } else if constexpr (sizeof(narrow) < widest_load) {
      copy_words<narrow>(whole_block(), to, reader, 0, bytes / unsigned{sizeof(narrow)});
    }
  }
};

}  // namespace onchip::detail
