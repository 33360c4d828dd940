// The block barrier at the end of a stage, which also catches two slips from plain kernels.
//
// A thread that returns from a plain kernel stops counting at its block's barriers. One that
// returns from a stage is still needed, so its next barrier would pair with a `__syncthreads()`
// that the others are yet to pass. CUDA cannot take a thread out of a barrier and put it back, so
// the launch ends with an error. The other slip is an `extern __shared__` array, which starts where
// the state does.
#pragma once

#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>

namespace onchip::detail {

/// Uses the start of dynamic shared memory, which holds a canary and two bytes for each warp.
class stage_end {
 public:
  static constexpr unsigned bytes = canary::bytes + 2 * 32;

  /// Without room for those bytes it is a plain barrier. A barrier must follow.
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
    bool right = warp_is_converged(lanes_of_warp()) || wait_for_warp(buffers);
    if (right) {
      if (lane == 0) stages_ended()[warp] = static_cast<unsigned char>(ended_);
      sync_with_any_barrier();
      // A warp may have ended the next stage too, but none may be behind. A last warp with few
      // lanes looks only at the first warps, which a guard such as `i >= n` leaves running.
      // Should the others end the stage before this look, these threads stay a barrier ahead, and
      // the kernel faults at its next reducing barrier, before it saves anything.
      const bool behind = 32 * lane < thread_count() && stages_ended()[lane] == before;
      const bool whole = canary::is_whole(0);
      right = __any_sync(~0U, behind || !whole ? 1 : 0) == 0;
    }
    if (right) return;
    stages_ended()[warp] = before;  // so that the warps which are still in the stage leave too
    buffers.report(wait_kind::barrier,
                   canary::is_whole(0) ? cause::early_return : cause::overwritten);
    exit_thread();
  }

 private:
  /// How long returned lanes wait for the rest of their warp if there is no timeout: 5 seconds.
  static constexpr unsigned default_ticks = 5'000'000'000 / 1024;

  __device__ static volatile unsigned char* stages_ended() {
    return dynamic_shared() + canary::bytes;
  }
  __device__ static volatile unsigned char* lanes_arrived() { return stages_ended() + 32; }

  __device__ static unsigned lanes_of_warp() {
    const unsigned left = thread_count() - thread_index() / 32 * 32;
    return left < 32 ? (1U << left) - 1 : ~0U;
  }

  /// For lanes that come without the rest of their warp, which is either still at work or waits at
  /// a barrier or shuffle for these. Only time tells which, and `__syncwarp` would wait for ever.
  /// The limit is half the timeout, so that this report comes before those of other blocks.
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
    return warp_is_converged(lanes_of_warp());  // not if the lanes that came first gave up
  }

  bool has_room_;
  unsigned ended_ = 0;
};

}  // namespace onchip::detail
