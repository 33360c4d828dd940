// Counters are privatised: each block clears its own copies in shared memory, adds to them with
// shared memory atomics, and at its end flushes them, adding each to the totals in global memory.
//
// The flush must follow every thread's last addition, but cannot follow a barrier. A thread that
// has returned early would arrive there while the others are at a `__syncthreads()` of the user's,
// and the two would pair. So each thread instead counts itself as finished, and the last one to do
// so flushes. The others wait a few microseconds for that moment, in order to help, and then leave.
//
// This relies on independent thread scheduling: lanes that have returned run on while the rest of
// their warp waits at a barrier, which completes once they have exited.
//
// This file has the clearing and the flush. sums.cuh represents one counter, stores.cuh lays them
// out, ref.cuh is what a kernel adds through, and placed.cuh specialises the argument trait.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>
#include <onchip/detail/shared/staging.cuh>

namespace onchip::detail {

/// The words that coordinate a flush.
struct alignas(widest_load) flush_header {
  unsigned canary;    // shows that nothing else has been loaded over the counters
  unsigned finished;  // threads
  unsigned next_slot;
};

/// A store's range of dynamic shared memory: a `flush_header`, then the store.
template <class Store>
struct private_counters {
  static constexpr unsigned header_bytes = sizeof(flush_header);

  Store store;
  unsigned offset;

  __host__ __device__ static constexpr footprint footprint_of(const Store& store) {
    return {header_bytes + ceil_div<size_t>(store.bytes(), widest_load) * widest_load, widest_load};
  }

  [[nodiscard]] __device__ unsigned store_offset() const { return offset + header_bytes; }

  /// The caller supplies the barrier that follows.
  __device__ __forceinline__ void clear(thread_group clearers) const {
    const auto vectors = static_cast<unsigned>(footprint_of(store).bytes / widest_load);
    auto* const to = reinterpret_cast<uint4*>(dynamic_shared() + offset);
    for (unsigned k = clearers.index; k < vectors; k += clearers.size) {
      to[k] = {k == 0 ? canary::word : 0, 0, 0, 0};
    }
  }

  /// Every thread of the block calls this after a barrier. It leaves the counters clear.
  __device__ __forceinline__ void flush_after_barrier() const {
#pragma unroll 1
    for (unsigned slot = thread_index(); slot < store.slots(); slot += thread_count()) flush(slot);
  }

  /// Each of the block's `threads` calls this once, after its last addition. `Checks` is for a
  /// user's own kernel, which may have loaded the same memory again meanwhile.
  template <bool Checks>
  __device__ __forceinline__ void flush_when_last(unsigned threads) const {
    auto* const header = reinterpret_cast<flush_header*>(dynamic_shared() + offset);
    unsigned* const finished = &header->finished;
    __threadfence_block();
    [[maybe_unused]] const unsigned earlier = atomicAdd(finished, 1U);
    if constexpr (Checks) {
      if (earlier >= threads || !canary::is_intact(offset)) {
        fail(
            "counters were overwritten before their flush. End the scope of what load() returned "
            "before loading anything else into their memory");
      }
    }
    for (unsigned polls = 0; atomicAdd(finished, 0U) != threads; ++polls) {
      if (polls == max_polls) return;
      __nanosleep(poll_nanoseconds);
    }
    __threadfence_block();
    // The compiler merges a warp's increments into one, so its lanes get adjacent slots.
#pragma unroll 1
    for (unsigned slot = 0; (slot = atomicAdd(&header->next_slot, 1U)) < store.slots();)
      flush(slot);
  }

 private:
  static constexpr unsigned max_polls = 32;
  static constexpr unsigned poll_nanoseconds = 200;

  __device__ __forceinline__ void flush(unsigned slot) const {
    store.flush(slot, dynamic_shared() + store_offset());
  }
};

}  // namespace onchip::detail
