// The grid barrier, and the block barrier at which a block exits after a failure.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// A block barrier at which all threads exit the kernel if any has failed or has already exited.
/// The result of a failed wait therefore never reaches the user's code.
__device__ __forceinline__ void sync_or_exit(const message_buffers& buffers, bool succeeded) {
  const bool failed =
      buffers.is_trusted
          ? __syncthreads_or(succeeded ? 0 : 1) != 0
          : static_cast<unsigned>(__syncthreads_count(succeeded ? 1 : 0)) != thread_count();
  if (failed) exit_thread();
}

/// A sense-reversing barrier on one counter. The blocks' increments add up to 2^63, so the last
/// arrival flips the top bit and restores the other bits, and the counter needs no reset.
__device__ __forceinline__ void grid_barrier(const message_buffers& buffers, wait_kind where) {
  constexpr unsigned long long top = 1ULL << 63;
  auto* const counter =
      where == wait_kind::commit ? &buffers.header->commits : &buffers.header->arrivals;
  __syncthreads();
  bool succeeded = true;
  if (thread_index() == 0) {
    const auto old = add_release(counter, block_index() == 0 ? top - (block_count() - 1) : 1);
    succeeded = buffers.spin_until(
        where, [&] { return ((load_acquire(counter) ^ old) & top) != 0; }, [] { return false; });
  }
  sync_or_exit(buffers, succeeded);
}

}  // namespace onchip::detail
