// One array of a state, between its backing copy and a block's shared memory.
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
  backing<T> home;
  unsigned offset;
  bool is_transient;

  /// Aligned for the widest copies.
  __host__ __device__ static constexpr footprint footprint_of(size_t size) {
    return {size * sizeof(T), alignof(T) > widest_load ? alignof(T) : widest_load};
  }

  [[nodiscard]] __host__ __device__ tile shifted(unsigned bytes) const {
    return {home, offset + bytes, is_transient};
  }

  /// The offset is aligned already. Showing that lets the compiler merge accesses to neighbours.
  [[nodiscard]] __device__ __forceinline__ cuda::std::span<T> on_chip() const {
    return {shared_at<T>(offset / widest_load * widest_load), home.size};
  }

  __device__ __forceinline__ void restore() const { copy(on_chip().data(), off_chip()); }
  __device__ __forceinline__ void save() const { copy(off_chip(), on_chip().data()); }

 private:
  [[nodiscard]] __device__ T* off_chip() const { return home.of(block_index(), 1).data(); }

  /// Never by the read-only path, since the same kernel writes the backing copy.
  __device__ __forceinline__ void copy(void* to, const T* from) const {
    const pointer_reader<T, sizeof(T), false> reader{from};
    const unsigned bytes = home.size * unsigned{sizeof(T)};
    using narrow = word<sizeof(T)>;
    if (bytes % widest_load == 0) {
      copy_words<word<widest_load>>(whole_block(), to, reader, 0, bytes / widest_load);
    } else if constexpr (sizeof(narrow) < widest_load) {
      copy_words<narrow>(whole_block(), to, reader, 0, bytes / unsigned{sizeof(narrow)});
    }
  }
};

}  // namespace onchip::detail
