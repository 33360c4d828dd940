// What a test must put differently to a GPU and to the simulator.
#pragma once

#include <gtest/gtest.h>

#include <cstddef>
#include <cstdlib>

#ifndef __CUDACC__
#include <simulator.hpp>
#endif

/// The simulator is a thousand times slower, and shows a race in far fewer rounds.
__host__ __device__ constexpr unsigned on_gpu_or_simulator([[maybe_unused]] unsigned gpu,
                                                           [[maybe_unused]] unsigned simulated) {
#ifdef __CUDACC__
  return gpu;
#else
  return simulated;
#endif
}

/// `ONCHIP_BRIEF` is for compute-sanitizer, which is as slow.
inline unsigned unless_brief(unsigned full, unsigned brief) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no test sets it
  return std::getenv("ONCHIP_BRIEF") == nullptr ? full : brief;
}

/// How often a test repeats itself.
inline unsigned repetitions(unsigned many, unsigned few) {
  return on_gpu_or_simulator(unless_brief(many, few), few);
}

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
