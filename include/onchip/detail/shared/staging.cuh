// The cooperative copy of a table from a reader (readers.cuh) to shared memory. Any block shape
// works, and the caller supplies the barrier that follows.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/shared/banks.cuh>

namespace onchip::detail {

/// The threads that perform a copy together, and this thread's index among them.
struct thread_group {
  unsigned index;
  unsigned size;
};

__device__ __forceinline__ thread_group whole_block() { return {thread_index(), thread_count()}; }

/// Synchronises the block and returns the group for a copy in a user's kernel, where some threads
/// may have returned. If any have, the remaining lanes of each warp copy the whole table. That is
/// slow, but usually affects only a grid's last block, and the warps all write the same values.
__device__ __forceinline__ thread_group running_threads() {
  // Threads that returned early from a chain's stage wait at a plain barrier, which would make the
  // counting barrier fault. This plain barrier releases them first, and they then exit.
  sync_running_threads();
  if (count_running_threads() == thread_count()) return whole_block();
  const unsigned lanes = active_lanes();
  return {static_cast<unsigned>(__popc(lanes & ((1U << lane_id()) - 1))),
          static_cast<unsigned>(__popc(lanes))};
}

/// Sets `to[k] = make(k)` for `first <= k < end`. Neighbouring threads write neighbouring words,
/// which is free of bank conflicts, and each has several loads in flight.
template <class Word, class Make>
__device__ __forceinline__ void fill(thread_group group, Word* to, unsigned first, unsigned end,
                                     Make make) {
  constexpr unsigned depth = 4;  // at most 16 registers, so a small kernel stays within 32
  const unsigned threads = group.size;
  unsigned k = first + group.index;
  if (k >= end) return;  // with a small table, idle warps skip the set-up of both loops
#pragma unroll 1
  for (; k + (depth - 1) * threads < end; k += depth * threads) {
    Word loaded[depth];
#pragma unroll
    for (unsigned d = 0; d < depth; ++d) loaded[d] = make(k + d * threads);
#pragma unroll
    for (unsigned d = 0; d < depth; ++d) to[k + d * threads] = loaded[d];
  }
#pragma unroll 1
  for (; k < end; k += threads) to[k] = make(k);
}

template <class Word, class Reader>
__device__ __forceinline__ void copy_words(thread_group group, void* to, Reader from,
                                           unsigned first, unsigned end) {
  detail::fill(group, static_cast<Word*>(to), first, end,
               [from](unsigned k) { return from.template word_at<Word>(k); });
}

/// Stages a single copy of a table. `to` must be aligned to 16 bytes.
template <class Reader>
__device__ __forceinline__ void stage_once(thread_group group, void* to, Reader from,
                                           unsigned entries) {
  using narrow = typename Reader::narrow;
  constexpr unsigned per_wide = widest_load / sizeof(narrow);
  const unsigned words = entries * Reader::words_per_entry;
  unsigned done = 0;
  if constexpr (per_wide > 1) {
    if (reinterpret_cast<size_t>(from.data) % widest_load == 0) done = words / per_wide * per_wide;
    copy_words<word<widest_load>>(group, to, from, 0, done / per_wide);
  }
  copy_words<narrow>(group, to, from, done, words);
}

/// Returns the value that all slots in one row of a replicated table hold.
template <class Slot, class Reader>
__device__ __forceinline__ Slot row_contents(Reader from, unsigned entries, replicas shape,
                                             unsigned row) {
  using narrow = typename Reader::narrow;
  constexpr unsigned entry_bytes = sizeof(typename Reader::value_type);
  if constexpr (entry_bytes <= 2) {
    using bits = word<entry_bytes>;
    if (!shape.packed()) return from.template entry<bits>(row);
    // An entry that belongs to the next row lands on a byte that this row leaves unused.
    const unsigned first = (row * shape.row_bytes() + shape.stride() - 1) / shape.stride();
    unsigned slot = 0;
#pragma unroll
    for (unsigned k = 0; k < bank_bytes / entry_bytes; ++k) {
      const unsigned i = first + k;
      const unsigned entry = i < entries ? from.template entry<bits>(i) : 0U;
      slot |= entry << (i * shape.stride() % bank_bytes * 8);
    }
    return slot;
  } else {
    const unsigned entry = row / shape.rows_per_entry();
    const unsigned first = row % shape.rows_per_entry() * unsigned{sizeof(Slot) / sizeof(narrow)};
    return assemble<Slot>([&](unsigned k) {
      return first + k < Reader::words_per_entry ? from.word_at(first + k, entry) : narrow{};
    });
  }
}

/// Stages all copies of a replicated table, with stores of up to 16 bytes. `to` is aligned to 16.
template <unsigned Copies, class Reader>
__device__ __forceinline__ void stage_replicas(thread_group group, void* to, Reader from,
                                               unsigned entries) {
  using T = typename Reader::value_type;
  constexpr unsigned row_bytes = replicas(sizeof(T), 1, Copies).row_bytes();
  using slot = word<replicas(sizeof(T), 1, Copies).slot_bytes()>;
  using chunk = word<row_bytes>;
  const replicas shape(sizeof(T), entries, Copies);
  const auto chunks = static_cast<unsigned>(shape.bytes() / sizeof(chunk));
  detail::fill(group, static_cast<chunk*>(to), 0, chunks, [&](unsigned k) {
    const auto contents =
        row_contents<slot>(from, entries, shape, k / unsigned{row_bytes / sizeof(chunk)});
    return assemble<chunk>([&](unsigned) { return contents; });
  });
}

}  // namespace onchip::detail
