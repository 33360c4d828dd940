// Describes one kernel launch.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

namespace onchip::detail {

/// What `<<<>>>` takes, and three optional members.
struct launch_parameters {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
  /// All blocks are resident at once, or the launch fails.
  bool cooperative = false;
  /// The kernel's handle in the current context, if known. Must be null for a cooperative launch.
  cudaFunction_t handle = nullptr;
  /// The kernel may start before the previous one ends. It must call `wait_for_previous_kernel`.
  bool is_dependent = false;
};

}  // namespace onchip::detail
