// A block copies a table from one of the readers in readers.cuh to shared memory. Any block shape
// works, and the caller supplies the barrier.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/shared/banks.cuh>

namespace onchip::detail {

/// Threads that share a copy between them.
struct thread_group {
  unsigned index;
  unsigned size;
};

__device__ __forceinline__ thread_group whole_block() { return {thread_index(), thread_count()}; }

/// A barrier, for a copy in the user's kernel, where some threads may have returned already. If so,
/// the remaining lanes of each warp copy everything. That is slow, but only a grid's last block is
/// usually like that, and warps that overlap write the same values.
__device__ __forceinline__ thread_group running_threads() {
  sync_running_threads();  // threads that have returned from a chain's stage leave at this one
  if (count_running_threads() == thread_count()) return whole_block();
  const unsigned lanes = active_lanes();
  return {static_cast<unsigned>(__popc(lanes & ((1U << lane_id()) - 1))),
          static_cast<unsigned>(__popc(lanes))};
}

/// Sets `to[k] = make(k)` for `first <= k < end`. Neighbouring threads write neighbouring words,
/// which is free of bank conflicts, and each has several loads in flight.
template <class Word, class Make>
__device__ __forceinline__ void fill(thread_group copiers, Word* to, unsigned first, unsigned end,
                                     Make make) {
  constexpr unsigned depth = 4;  // 16 registers at most, so a small kernel still needs only 32
  const unsigned threads = copiers.size;
  unsigned k = first + copiers.index;
  if (k >= end) return;  // spares the idle warps of a small table the set-up of both loops
#pragma unroll 1
  for (; k + (depth - 1) * threads < end; k += depth * threads) {
    Word held[depth];
#pragma unroll
    for (unsigned d = 0; d < depth; ++d) held[d] = make(k + d * threads);
#pragma unroll
    for (unsigned d = 0; d < depth; ++d) to[k + d * threads] = held[d];
  }
#pragma unroll 1
  for (; k < end; k += threads) to[k] = make(k);
}

template <class Word, class Reader>
__device__ __forceinline__ void copy_words(thread_group copiers, void* to, Reader from,
                                           unsigned first, unsigned end) {
  detail::fill(copiers, static_cast<Word*>(to), first, end,
               [from](unsigned k) { return from.template word_at<Word>(k); });
}

/// One copy. `to` is aligned to 16 bytes.
template <class Reader>
__device__ __forceinline__ void stage_once(thread_group copiers, void* to, Reader from,
                                           unsigned entries) {
  using narrow = typename Reader::narrow;
  constexpr unsigned per_wide = widest_load / sizeof(narrow);
  const unsigned words = entries * Reader::words_per_entry;
  unsigned done = 0;
  if constexpr (per_wide > 1) {
    if (reinterpret_cast<size_t>(from.data) % widest_load == 0) done = words / per_wide * per_wide;
    copy_words<word<widest_load>>(copiers, to, from, 0, done / per_wide);
  }
  copy_words<narrow>(copiers, to, from, done, words);
}

/// What every slot of one row of a replicated table holds.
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

/// All copies, written 16 bytes at a time. `to` is aligned to 16 bytes.
template <unsigned Copies, class Reader>
__device__ __forceinline__ void stage_replicas(thread_group copiers, void* to, Reader from,
                                               unsigned entries) {
  using T = typename Reader::value_type;
  constexpr unsigned row_bytes = replicas(sizeof(T), 1, Copies).row_bytes();
  using slot = word<replicas(sizeof(T), 1, Copies).slot_bytes()>;
  using chunk = word<row_bytes>;
  const replicas shape(sizeof(T), entries, Copies);
  const auto chunks = static_cast<unsigned>(shape.bytes() / sizeof(chunk));
  detail::fill(copiers, static_cast<chunk*>(to), 0, chunks, [&](unsigned k) {
    const auto contents =
        row_contents<slot>(from, entries, shape, k / unsigned{row_bytes / sizeof(chunk)});
    return assemble<chunk>([&](unsigned) { return contents; });
  });
}

}  // namespace onchip::detail
