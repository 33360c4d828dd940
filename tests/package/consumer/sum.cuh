// The program and its plugin each have a CUDA runtime of their own, and both include this.
#pragma once

#include <onchip/stencil.cuh>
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

struct add_one {
  __device__ int operator()(onchip::neighbourhood<int> u) const { return u(0, 0) + 1; }
};

static int sum_by_stencil(int first) {
  int* cells = nullptr;
  cudaMallocManaged(&cells, 2 * sizeof(int));
  cells[0] = first;
  onchip::stencil counter(onchip::field(cells, 1, 1), onchip::star<0>, onchip::boundary::fixed,
                          cudaStreamPerThread, add_one{});
  counter.apply(onchip::field(cells + 1, 1, 1), cudaStreamPerThread);
  counter.check();
  const int sum = cells[1];
  cudaFree(cells);
  return sum;
}

int sum_in_plugin(int first, int last);
