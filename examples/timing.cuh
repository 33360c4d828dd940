// How the examples time a kernel.
#pragma once

#include <cstdio>
#include <onchip/detail/runtime/stopwatch.hpp>

/// Prints the median microseconds of what `work` enqueues, after a warm-up.
template <class Work>
void print_time(const char* name, cudaStream_t stream, const Work& work) {
  const onchip::detail::stopwatch watch(stream);
  onchip::detail::samples times;
  work();
  while (times.count() < 15) times.add(watch.seconds(work) * 1e6);
  std::printf("%-28s %10.2f us\n", name, times.median());
}
