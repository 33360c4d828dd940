// Messages from every block to all: each posts its value on a board, and reads everyone's.
#pragma once

#include <onchip/detail/grid/block_reduce.cuh>
#include <onchip/detail/grid/messages.cuh>

namespace onchip::detail {

/// One round of them. The addresses are worked out first, while the thread has time to spare.
class board {
 public:
  __device__ __forceinline__ board(const mailroom& mail, unsigned round, unsigned bytes)
      : mail_(mail),
        stamp_(round, bytes),
        posted_(start_of(thread_rank() & mail.board_mask, round) + block_rank()),
        read_(start_of(block_rank() & mail.board_mask, round)) {}

  [[nodiscard]] __device__ bool is_poster() const { return thread_rank() <= mail_.board_mask; }

  /// By an atomic, which a reader that is already polling sees sooner than a store: an H100 sums in
  /// 0.95 us instead of 1.07.
  template <class T>
  __device__ __forceinline__ void post(const spelling<T>& value) const {
#pragma unroll
    for (unsigned k = 0; k < spelling<T>::size; ++k) {
      atomicExch(posted_ + size_t{k} * mail_.board_pitch, stamp_.on(value.words[k]));
    }
    if (!stamp_.fills_all_slots()) return;
#pragma unroll 1
    for (unsigned k = spelling<T>::size; k < mailroom::board_words; ++k) {
      store_relaxed(posted_ + size_t{k} * mail_.board_pitch, stamp_.on(0));
    }
  }

  /// Whole warps call it. Each thread combines the values of blocks `rank`, `rank + threads` and so
  /// on, or, if there is none of those, takes that of the last block. False on failure.
  template <wait Where, class T, class Op>
  [[nodiscard]] __device__ __forceinline__ bool gather(T& value, Op op) const {
    const auto within = [](unsigned writer) {
      return writer < block_count() ? writer : block_count() - 1;
    };
    bool succeeded = read<Where>(within(thread_rank()), value);
#pragma unroll 1
    for (unsigned first = thread_count(); first < block_count(); first += thread_count()) {
      const unsigned writer = first + thread_rank();
      T next = value;
      succeeded &= read<Where>(within(writer), next);
      if (writer < block_count()) value = op(value, next);
    }
    return succeeded;
  }

  [[nodiscard]] __device__ static bool is_in_a_reading_warp() {
    return thread_rank() / 32 * 32 < block_count();
  }

 private:
  /// On failure `value` stays as it was, so that `op` never meets made-up bits.
  template <wait Where, class T>
  [[nodiscard]] __device__ __forceinline__ bool read(unsigned writer, T& value) const {
    letter got[spelling<T>::size];
    const auto arrived = [&] {
      bool all = true;
#pragma unroll
      for (unsigned k = 0; k < spelling<T>::size; ++k) {
        const letter* const slot = read_ + (k * mail_.board_pitch + writer);
        got[k] = Where == wait::vote ? load_acquire(slot) : load_relaxed(slot);
      }
#pragma unroll
      for (const letter one : got) all &= stamp_.is_on(one);
      return all;
    };
    const bool succeeded =
        mail_.await<true>(Where, arrived, [&] { return stamp_.clashes_with(got[0]); });
    if (succeeded) value = assemble<T>([&](unsigned k) { return static_cast<unsigned>(got[k]); });
    return succeeded;
  }

  [[nodiscard]] __device__ letter* start_of(unsigned which, unsigned round) const {
    const unsigned start = (which * 2 + round % 2) * mailroom::board_words * mail_.board_pitch;
    return mail_.boards + start;
  }

  const mailroom& mail_;
  stamp stamp_;
  letter* posted_;
  const letter* read_;
};

/// The shared memory that `reduce_grid` needs: two partial results for each warp.
__host__ __device__ constexpr unsigned partials_bytes(unsigned threads) {
  const unsigned groups = (threads - 1) / (32 * most_at_once) + 1;
  return 2 * groups * most_at_once * mailroom::board_words * 4;
}

template <class T, class Op>
__device__ __forceinline__ T reduce_grid(const mailroom& mail, unsigned round,
                                         unsigned char* partials, T value, Op op) {
  const unsigned threads = thread_count();
  const unsigned readers = block_count() < threads ? block_count() : threads;
  auto* const of_threads = reinterpret_cast<spelling<T>*>(partials);
  auto* const of_blocks = reinterpret_cast<spelling<T>*>(partials + partials_bytes(threads) / 2);
  const board all(mail, round, sizeof(T));

  fold_warps(value, op, threads, of_threads);
  __syncthreads();
  if (all.is_poster()) all.post(spelling<T>::of(fold_partials(op, threads, of_threads)));
  __syncwarp();
  bool succeeded = true;
  if (board::is_in_a_reading_warp()) {
    succeeded = all.gather<wait::reduce>(value, op);
    fold_warps(value, op, readers, of_blocks);
  }
  go_on_if(mail, succeeded);
  return fold_partials(op, readers, of_blocks);
}

/// A barrier for the grid that tells whether all threads agree. It needs no shared memory.
__device__ __forceinline__ bool vote(const mailroom& mail, unsigned round, bool agrees) {
  const board all(mail, round, 0);  // a size that no value has
  const bool block_objects = __syncthreads_or(agrees ? 0 : 1) != 0;
  if (all.is_poster()) {
    __threadfence();
    all.post(spelling<bool>::of(block_objects));
  }
  bool objected = false;
  const auto either = [](bool a, bool b) { return a || b; };
  go_on_if(mail, !board::is_in_a_reading_warp() || all.gather<wait::vote>(objected, either));
  return __syncthreads_or(objected ? 1 : 0) == 0;
}

}  // namespace onchip::detail
