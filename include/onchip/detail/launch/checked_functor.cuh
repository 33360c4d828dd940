// Wraps the functor in a build with ONCHIP_CHECK_BOUNDS. A canary after the user's bytes of dynamic
// shared memory detects an `extern __shared__` array that overruns into the staged arguments.
#pragma once

#include <onchip/detail/launch/kernel.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>

namespace onchip::detail {

template <class Functor>
struct checked_functor {
  static constexpr int max_threads_per_block = max_threads_of<Functor>;
  static constexpr int min_blocks_per_sm = min_blocks_of<Functor>;
  static constexpr int blocks_per_cluster = cluster_blocks_of<Functor>;

  Functor functor;
  bool has_canary;
  unsigned offset;  // of the canary in dynamic shared memory

  template <class... Bound>
  __device__ __forceinline__ void operator()(Bound&&... arguments) {
    if (has_canary) {
      if (thread_index() == 0) canary::set(offset);
      __syncthreads();
    }
    functor(static_cast<Bound&&>(arguments)...);
    expect(!has_canary || canary::is_intact(offset),
           "the functor's extern __shared__ array overlaps its tables or arrays. Give its size as "
           "user_bytes: {grid, block, stream, user_bytes}");
  }
};

}  // namespace onchip::detail
