// The grid barrier, and the block barrier at which a launch ends after a failure.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// A block barrier, at which all threads leave the kernel if any has given up or has left already.
/// So no made-up value ever reaches the user's code.
__device__ __forceinline__ void sync_or_exit(const message_buffers& buffers, bool succeeded) {
  const bool failed =
      buffers.is_builtin
          ? __syncthreads_or(succeeded ? 0 : 1) != 0
          : static_cast<unsigned>(__syncthreads_count(succeeded ? 1 : 0)) != thread_count();
  if (failed) exit_thread();
}

/// A barrier for the grid. The blocks add up to 2^63 between them, so the last flips the counter's
/// top bit and leaves the rest as it was. Nothing is ever reset.
__device__ __forceinline__ void grid_barrier(const message_buffers& buffers, wait_kind where) {
  constexpr unsigned long long top = 1ULL << 63;
  auto* const counter =
      where == wait_kind::commit ? &buffers.header->commits : &buffers.header->arrivals;
  __syncthreads();
  bool met = true;
  if (thread_index() == 0) {
    const auto old = add_release(counter, block_index() == 0 ? top - (block_count() - 1) : 1);
    met = buffers.spin_until(
        where, [&] { return ((load_acquire(counter) ^ old) & top) != 0; }, [] { return false; });
  }
  sync_or_exit(buffers, met);
}

}  // namespace onchip::detail
