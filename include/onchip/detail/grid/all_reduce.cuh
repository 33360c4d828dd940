// The grid-wide all-reduce and vote. Each block reduces its threads' values, publishes the result,
// and reduces the results of all blocks in the same fixed order.
#pragma once

#include <onchip/detail/grid/barrier.cuh>
#include <onchip/detail/grid/block_reduce.cuh>
#include <onchip/detail/grid/messages.cuh>

namespace onchip::detail {

/// One epoch of an all-gather, in which each block writes one value and reads those of all blocks.
/// The constructor computes the addresses early, off the critical path.
class all_gather {
 public:
  __device__ __forceinline__ all_gather(const message_buffers& buffers, unsigned epoch,
                                        unsigned bytes)
      : buffers_(buffers),
        tag_(epoch, bytes),
        written_(start_of(thread_index() & buffers.copy_mask, epoch) + block_index()),
        read_(start_of(block_index() & buffers.copy_mask, epoch)) {}

  /// Whether this thread writes one of the copies of its block's slot.
  [[nodiscard]] __device__ bool is_writer() const { return thread_index() <= buffers_.copy_mask; }

  /// Writes with an atomic, which a polling reader sees sooner than a store: a sum takes an H100
  /// 0.95 us instead of 1.07.
  template <class T>
  __device__ __forceinline__ void publish(const word_array<T>& value) const {
#pragma unroll
    for (unsigned k = 0; k < word_array<T>::size; ++k) {
      atomicExch(written_ + size_t{k} * buffers_.slot_pitch, tag_.attach(value.words[k]));
    }
    if (!tag_.clears_unused_slots()) return;
#pragma unroll 1
    for (unsigned k = word_array<T>::size; k < message_buffers::max_reduce_words; ++k) {
      store_relaxed(written_ + size_t{k} * buffers_.slot_pitch, tag_.attach(0));
    }
  }

  /// Thread t combines the values of blocks t, t + threads and so on; if there is no block t, it
  /// takes the last block's value. Whole warps must call this. Returns false on failure.
  template <wait_kind Where, class T, class Op>
  [[nodiscard]] __device__ __forceinline__ bool gather(T& value, Op op) const {
    const auto clamped = [](unsigned writer) {
      return writer < block_count() ? writer : block_count() - 1;
    };
    bool succeeded = read<Where>(clamped(thread_index()), value);
#pragma unroll 1
    for (unsigned first = thread_count(); first < block_count(); first += thread_count()) {
      const unsigned writer = first + thread_index();
      T next = value;
      succeeded &= read<Where>(clamped(writer), next);
      if (writer < block_count()) value = op(value, next);
    }
    return succeeded;
  }

  [[nodiscard]] __device__ static bool is_in_a_reading_warp() {
    return thread_index() / 32 * 32 < block_count();
  }

 private:
  /// On failure `value` is left unchanged, so that the user's `op` never receives garbage.
  template <wait_kind Where, class T>
  [[nodiscard]] __device__ __forceinline__ bool read(unsigned writer, T& value) const {
    flagged_word got[word_array<T>::size];
    const auto arrived = [&] {
      bool all = true;
#pragma unroll
      for (unsigned k = 0; k < word_array<T>::size; ++k) {
        const flagged_word* const slot = read_ + (k * buffers_.slot_pitch + writer);
        got[k] = Where == wait_kind::vote ? load_acquire(slot) : load_relaxed(slot);
      }
#pragma unroll
      for (const flagged_word one : got) all &= tag_.matches(one);
      return all;
    };
    const bool succeeded =
        buffers_.spin_until<true>(Where, arrived, [&] { return tag_.differs_in_size(got[0]); });
    if (succeeded) value = assemble<T>([&](unsigned k) { return static_cast<unsigned>(got[k]); });
    return succeeded;
  }

  [[nodiscard]] __device__ flagged_word* start_of(unsigned copy, unsigned epoch) const {
    const unsigned start =
        (copy * 2 + epoch % 2) * message_buffers::max_reduce_words * buffers_.slot_pitch;
    return buffers_.reduce_slots + start;
  }

  const message_buffers& buffers_;
  message_tag tag_;
  flagged_word* written_;
  const flagged_word* read_;
};

/// The shared memory that `all_reduce` needs: two partial results for each warp.
__host__ __device__ constexpr unsigned partials_bytes(unsigned threads) {
  const unsigned groups = (threads - 1) / (32 * max_partials_batch) + 1;
  return 2 * groups * max_partials_batch * message_buffers::max_reduce_words * 4;
}

template <class T, class Op>
__device__ __forceinline__ T all_reduce(const message_buffers& buffers, unsigned epoch,
                                        unsigned char* partials, T value, Op op) {
  const unsigned threads = thread_count();
  const unsigned readers = block_count() < threads ? block_count() : threads;
  auto* const of_threads = reinterpret_cast<word_array<T>*>(partials);
  auto* const of_blocks = reinterpret_cast<word_array<T>*>(partials + partials_bytes(threads) / 2);
  const all_gather all(buffers, epoch, sizeof(T));

  reduce_warps(value, op, threads, of_threads);
  __syncthreads();
  if (all.is_writer()) all.publish(word_array<T>::of(reduce_partials(op, threads, of_threads)));
  __syncwarp();
  bool succeeded = true;
  if (all_gather::is_in_a_reading_warp()) {
    succeeded = all.gather<wait_kind::reduce>(value, op);
    reduce_warps(value, op, readers, of_blocks);
  }
  sync_or_exit(buffers, succeeded);
  return reduce_partials(op, readers, of_blocks);
}

/// A grid barrier that returns whether `predicate` holds in all threads. It uses no shared memory.
__device__ __forceinline__ bool vote(const message_buffers& buffers, unsigned epoch,
                                     bool predicate) {
  const all_gather all(buffers, epoch, 0);  // no reduction has size 0, so a mix-up is detected
  const bool false_in_block = __syncthreads_or(predicate ? 0 : 1) != 0;
  if (all.is_writer()) {
    __threadfence();
    all.publish(word_array<bool>::of(false_in_block));
  }
  bool any_false = false;
  const auto either = [](bool a, bool b) { return a || b; };
  sync_or_exit(buffers, !all_gather::is_in_a_reading_warp() ||
                            all.gather<wait_kind::vote>(any_false, either));
  return __syncthreads_or(any_false ? 1 : 0) == 0;
}

}  // namespace onchip::detail
