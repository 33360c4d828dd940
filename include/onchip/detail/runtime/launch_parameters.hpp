// Describes one kernel launch.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

namespace onchip::detail {

/// What `<<<>>>` takes, and two optional members.
struct launch_parameters {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  cudaStream_t stream;
  /// All blocks are resident at once, or the launch fails.
  bool cooperative = false;
  /// The kernel's handle in the current context, if known. Must be null for a cooperative launch.
  cudaFunction_t handle = nullptr;
};

}  // namespace onchip::detail
