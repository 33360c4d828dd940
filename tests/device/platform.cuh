// The two things that a test must put differently to a GPU and to the simulator.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>

#ifndef __CUDACC__
#include <simulator.hpp>
#endif

/// States what only nvcc can know of a kernel. On a GPU that is checked, and the simulator takes it
/// on trust. Without it, a simulated kernel has no static shared memory and no launch bounds.
template <class... Parameters>
void expect_compiled_with(void (*kernel)(Parameters...), std::size_t static_bytes,
                          int max_threads = 1024) {
#ifdef __CUDACC__
  cudaFuncAttributes attributes{};
  ASSERT_EQ(cudaFuncGetAttributes(&attributes, kernel), cudaSuccess);
  EXPECT_EQ(attributes.sharedSizeBytes, static_bytes);
  EXPECT_EQ(attributes.maxThreadsPerBlock, max_threads);
#else
  simulator::declare(reinterpret_cast<const void*>(kernel), {static_bytes, max_threads});
#endif
}

/// Launches a kernel whose blocks are all resident at once.
template <class... Parameters>
cudaError_t launch_together(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                            cudaStream_t stream, Parameters... arguments) {
#ifdef __CUDACC__
  void* addresses[] = {&arguments..., nullptr};
  (void)cudaLaunchCooperativeKernel(kernel, grid, block, addresses, 0, stream);
#else
  simulator::enqueue(
      {reinterpret_cast<const void*>(kernel), grid, block, 0, true, [=] { kernel(arguments...); }},
      stream);
#endif
  return cudaGetLastError();
}
