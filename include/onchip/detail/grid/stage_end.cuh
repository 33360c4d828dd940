// The block barrier at the end of a stage. It also detects two habits that are valid in a plain
// kernel but not in a stage: an early return before a barrier, and an `extern __shared__` array,
// which overlaps the state.
//
// A thread that returns from a plain kernel no longer counts at its block's barriers. One that
// returns from a stage runs on, so its next barrier would pair with a `__syncthreads()` that the
// other threads have yet to pass. CUDA cannot take a thread out of a barrier and put it back, so
// the launch ends with an error. Letting returned threads keep arriving at the others' barriers
// works for whole warps, at 400 to 570 cycles a stage on an H100, but hangs for part of a warp.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>

namespace onchip::detail {

/// Each thread adds 1 to a counter in shared memory before the barrier, and reads it afterwards. If
/// some threads have not added theirs, the barrier paired with one inside the stage. Even and odd
/// stages have a counter each, so that a fast warp's next addition cannot race with a slow warp's
/// read. The counters are never reset.
///
/// It uses the start of dynamic shared memory: a canary (a known word, which a write through an
/// `extern __shared__` array destroys), 16 bytes for the two counters, and a byte for each of 32
/// warps.
class stage_end {
 public:
  static constexpr unsigned bytes = canary::bytes + 16 + 32;

  /// Without room for those bytes, `sync` is a plain barrier. The caller must place a block barrier
  /// between this constructor and the first `sync`.
  __device__ __forceinline__ explicit stage_end(bool has_room) : has_room_(has_room) {
    if (!has_room_ || thread_index() != 0) return;
    canary::set(0);
#pragma unroll
    for (unsigned k = 0; k < (bytes - canary::bytes) / sizeof(unsigned); ++k) counters()[k] = 0;
  }

  /// Every warp runs this after every stage, so a full, converged warp must not need its thread
  /// index: computing that costs a short stage on an H100 several percent.
  __device__ __forceinline__ void sync(const message_buffers& buffers) {
    if (!has_room_) {
      __syncthreads();
      return;
    }
    unsigned* const counter = counters() + stages_ % 2;
    const unsigned expected = (stages_++ / 2 + 1) * thread_count();
    if (warp_is_converged(~0U) || wait_for_warp(buffers)) {
      atomicAdd(counter, 1U);  // one instruction for the whole warp
      sync_with_any_barrier();
      // An early return goes unseen here if the other warps add theirs before this read. This warp
      // then stays one barrier ahead. Either a later stage's count is too low, or the kernel faults
      // before this block saves, when a `__syncthreads_or` or `__syncthreads_count` of this warp
      // pairs with the others' plain barrier.
      const unsigned count = *static_cast<volatile unsigned*>(counter);
      if ((count ^ expected) << 1 == 0)
        return;                 // the top bits can differ once `stages_` has wrapped
      atomicAdd(counter, ~0U);  // takes the 1 back, so that the warps still in the stage exit too
    }
    report_and_exit(buffers);
  }

  /// Call this after `sync`, before the block saves its state or replies to the host. An
  /// overwritten canary stays so, and therefore need not be read after every stage.
  __device__ __forceinline__ void check_canary(const message_buffers& buffers) const {
    if (has_room_ && !canary::is_intact(0)) report_and_exit(buffers);
  }

 private:
  /// Without a timeout, lanes that have returned wait 5 seconds for the rest of their warp.
  static constexpr unsigned default_ticks = 5'000'000'000 / 1024;

  __device__ static unsigned* counters() {
    return reinterpret_cast<unsigned*>(dynamic_shared() + canary::bytes);
  }

  __device__ __forceinline__ static void report_and_exit(const message_buffers& buffers) {
    buffers.report(wait_kind::barrier,
                   canary::is_intact(0) ? cause::early_return : cause::overwritten);
    exit_thread();
  }

  /// Reconverges the warp, and returns false if that fails. It is called by a block's partial last
  /// warp, and by lanes that arrive without the rest of theirs. The other lanes are then either
  /// still working or blocked in a barrier or shuffle, where `__syncwarp` would hang; only a time
  /// limit tells which. It is half the timeout, so this failure is reported before blocks that
  /// began to wait at about the same time give up.
  __device__ __forceinline__ static bool wait_for_warp(const message_buffers& buffers) {
    const unsigned warp = thread_index() / 32;
    const unsigned lanes = min_of(thread_count() - warp * 32, 32U);
    const unsigned mask = ~0U >> (32 - lanes);
    if (lanes < 32 && warp_is_converged(mask)) return true;

    // Four warps count their lanes in the bytes of one word, so every access is atomic.
    unsigned* const word = counters() + 4 + warp / 4;
    const unsigned shift = warp % 4 * 8;
    atomicAdd(word, 1U << shift);
    const unsigned limit = buffers.timeout_ticks == ~0U ? default_ticks : buffers.timeout_ticks / 2;
    for (const unsigned start = ticks(); (atomicOr(word, 0U) >> shift & 255) < lanes;) {
      if (ticks() - start > limit) return false;
      __nanosleep(32);
    }
    __syncwarp();
    atomicAdd(word, ~0U << shift);  // subtracts this lane's 1, now that all lanes have seen the sum
    __syncwarp();
    return warp_is_converged(mask);  // false if the first lanes timed out and exited
  }

  bool has_room_;
  unsigned stages_ = 0;  // the number of stages that this thread has ended
};

}  // namespace onchip::detail
