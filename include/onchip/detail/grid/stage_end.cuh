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

#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>

namespace onchip::detail {

/// Uses the start of dynamic shared memory, which holds a canary and two bytes for each warp.
class stage_end {
 public:
  static constexpr unsigned bytes = canary::bytes + 2 * 32;

  /// Without room for those bytes, `sync` is a plain barrier. The caller must place a block barrier
  /// between this constructor and the first `sync`.
  __device__ __forceinline__ explicit stage_end(bool has_room) : has_room_(has_room) {
    if (!has_room_) return;
    if (thread_index() == 0) canary::set(0);
    if (thread_index() % 32 != 0) return;
    stages_ended()[thread_index() / 32] = 0;
    lanes_arrived()[thread_index() / 32] = 0;
  }

  __device__ __forceinline__ void sync(const message_buffers& buffers) {
    if (!has_room_) {
      __syncthreads();
      return;
    }
    const unsigned warp = thread_index() / 32;
    const unsigned lane = thread_index() % 32;
    const auto before = static_cast<unsigned char>(ended_++);
    bool ok = warp_is_converged(lanes_of_warp()) || wait_for_warp(buffers);
    if (ok) {
      if (lane == 0) stages_ended()[warp] = static_cast<unsigned char>(ended_);
      sync_with_any_barrier();
      // Lane w checks that warp w has ended this stage; it may have ended the next one too. A
      // partial last warp checks only the first warps, which are those that a guard such as
      // `i >= n` leaves running. If the other warps end the stage before this check, this warp
      // stays one barrier ahead, and the kernel faults at its next reducing barrier, before it
      // saves.
      const bool behind = 32 * lane < thread_count() && stages_ended()[lane] == before;
      const bool intact = canary::is_whole(0);
      ok = __any_sync(~0U, behind || !intact ? 1 : 0) == 0;
    }
    if (ok) return;
    stages_ended()[warp] = before;  // makes the warps that are still in the stage exit too
    buffers.report(wait_kind::barrier,
                   canary::is_whole(0) ? cause::early_return : cause::overwritten);
    exit_thread();
  }

 private:
  /// Without a timeout, lanes that have returned wait 5 seconds for the rest of their warp.
  static constexpr unsigned default_ticks = 5'000'000'000 / 1024;

  __device__ static volatile unsigned char* stages_ended() {
    return dynamic_shared() + canary::bytes;
  }
  __device__ static volatile unsigned char* lanes_arrived() { return stages_ended() + 32; }

  __device__ static unsigned lanes_of_warp() {
    const unsigned left = thread_count() - thread_index() / 32 * 32;
    return left < 32 ? (1U << left) - 1 : ~0U;
  }

  /// Called by lanes that arrive without the rest of their warp. The other lanes are either still
  /// working or blocked in a barrier or shuffle, where `__syncwarp` would hang; only a time limit
  /// tells which. It is half the timeout, so this failure is reported before other blocks time out.
  __device__ __forceinline__ static bool wait_for_warp(const message_buffers& buffers) {
    const unsigned warp = thread_index() / 32;
    auto* const words = reinterpret_cast<unsigned*>(dynamic_shared() + canary::bytes + 32);
    atomicAdd(words + warp / 4, 1U << warp % 4 * 8);
    const unsigned limit = buffers.timeout_ticks == ~0U ? default_ticks : buffers.timeout_ticks / 2;
    for (const unsigned start = ticks(); lanes_arrived()[warp] < __popc(lanes_of_warp());) {
      if (ticks() - start > limit) return false;
      __nanosleep(32);
    }
    __syncwarp();
    lanes_arrived()[warp] = 0;
    return warp_is_converged(lanes_of_warp());  // false if the first lanes timed out and exited
  }

  bool has_room_;
  unsigned ended_ = 0;
};

}  // namespace onchip::detail
