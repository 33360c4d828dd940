// Stands in for examples/timing.cuh on the simulator, where times mean nothing.
#pragma once

template <class Work>
void print_time(const char* /*name*/, cudaStream_t /*stream*/, const Work& work) {
  work();
}
