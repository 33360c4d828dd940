// The block barrier at the end of a stage, which also catches two slips from plain kernels.
//
// A thread that returns from a plain kernel stops counting at its block's barriers. One that
// returns from a stage is still needed, so its next barrier would pair with a `__syncthreads()`
// that the others are yet to pass. CUDA cannot take a thread out of a barrier and put it back, so
// the launch ends with an error. The other slip is an `extern __shared__` array, which starts where
// the state does.
#pragma once

#include <onchip/detail/mail.cuh>
#include <onchip/detail/shared_checks.cuh>

namespace onchip::detail {

/// Uses the start of dynamic shared memory: a canary, then a byte for each warp, which counts the
/// stages that the warp has ended.
class stage_end {
 public:
  static constexpr unsigned bytes = canary::bytes + 32;

  /// Without room for those bytes it is a plain barrier. A barrier must follow.
  __device__ __forceinline__ explicit stage_end(bool has_room) : has_room_(has_room) {
    if (!has_room_) return;
    if (thread_rank() == 0) canary::set(0);
    if (thread_rank() % 32 == 0) counts()[thread_rank() / 32] = 0;
  }

  __device__ __forceinline__ void sync(const mailroom& mail) {
    if (!has_room_) return __syncthreads();
    const unsigned warp = thread_rank() / 32;
    const unsigned lane = thread_rank() % 32;
    const unsigned lanes = thread_count() - 32 * warp;
    bool right = warp_converges(lanes < 32 ? (1U << lanes) - 1 : ~0U);
    const auto before = static_cast<unsigned char>(ended_++);
    if (right) {
      if (lane == 0) counts()[warp] = static_cast<unsigned char>(ended_);
      sync_with_any_barrier();
      // A warp may have ended the next stage too, but none may be behind. A last warp with few
      // lanes looks only at the first warps, which a guard such as `i >= n` leaves running.
      const bool behind = 32 * lane < thread_count() && counts()[lane] == before;
      const bool whole = canary::is_whole(0);
      right = __any_sync(~0U, behind || !whole ? 1 : 0) == 0;
    }
    if (right) return;
    counts()[warp] = before;  // so that the warps which are still in the stage leave too
    mail.report(wait::barrier, canary::is_whole(0) ? cause::early_return : cause::overwritten);
    leave_kernel();
  }

 private:
  __device__ static volatile unsigned char* counts() { return dynamic_shared() + canary::bytes; }

  bool has_room_;
  unsigned ended_ = 0;
};

}  // namespace onchip::detail
