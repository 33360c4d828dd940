// How the examples time a kernel.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>

#include "device_array.cuh"

/// Prints the median microseconds of what `work` enqueues, after a warm-up.
template <class Work>
void print_time(const char* name, cudaStream_t stream, const Work& work) {
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cuda_check(cudaEventCreate(&start));
  cuda_check(cudaEventCreate(&stop));
  work();
  std::array<float, 15> milliseconds{};
  for (float& time : milliseconds) {
    cuda_check(cudaEventRecord(start, stream));
    work();
    cuda_check(cudaGetLastError());
    cuda_check(cudaEventRecord(stop, stream));
    cuda_check(cudaEventSynchronize(stop));
    cuda_check(cudaEventElapsedTime(&time, start, stop));
  }
  cuda_check(cudaEventDestroy(start));
  cuda_check(cudaEventDestroy(stop));
  std::sort(milliseconds.begin(), milliseconds.end());
  std::printf("%-28s %10.2f us\n", name, milliseconds[milliseconds.size() / 2] * 1e3);
}
