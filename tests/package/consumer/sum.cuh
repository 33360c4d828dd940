// The program and its plugin each have a CUDA runtime of their own, and both include this.
#pragma once

#include <onchip/table.cuh>

struct add_ends {
  template <class Table>
  __device__ void operator()(Table table, int* out) const {
    *out = table[0] + table[table.size() - 1];
  }
};

template <class Place>
static int sum_of_ends(int first, int last) {
  const int values[] = {first, 0, last};
  int* out = nullptr;
  cudaMallocManaged(&out, sizeof(int));
  const onchip::table<int, 3> table(values, cudaStreamPerThread);
  onchip::launch({1, 1, cudaStreamPerThread}, add_ends{}, table.in<Place>(), out);
  cudaStreamSynchronize(cudaStreamPerThread);
  const int sum = *out;
  cudaFree(out);
  return sum;
}

int sum_in_plugin(int first, int last);
