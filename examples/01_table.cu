// A kernel reads 100 floats at random. Where should they live? Time every place, and use the best.
//
//     nvcc -std=c++17 -Iinclude examples/01_table.cu      (with CUDA 12, add -arch=native)
#include <iostream>
#include <onchip/tune.cuh>
#include <vector>

// A random walk over the entries, so that each lane reads a different one.
template <class Table>
__host__ __device__ float walk(const Table& table, unsigned seed) {
  float sum = 0;
  for (int step = 0; step < 256; ++step) {
    seed = seed * 1664525 + 1013904223;
    sum += table[(seed >> 16) * 100 >> 16];
  }
  return sum;
}

struct walk_all {
  template <class Table>
  __device__ void operator()(Table table, float* out, unsigned n) const {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      out[i] = walk(table, i);
    }
  }
};

int main() try {
  std::vector<float> values(100);
  for (unsigned i = 0; i < 100; ++i) values[i] = static_cast<float>(i * i);
  const unsigned n = 1 << 22;
  cudaStream_t stream = cudaStreamPerThread;
  float* out = nullptr;
  cudaMalloc(&out, n * sizeof(float));

  const onchip::table<float, 100> table(values, stream);
  const auto run = [&](auto placed) {
    onchip::launch({onchip::one_wave, 512, stream}, walk_all{}, placed, out, n);
  };
  const auto report = onchip::tune(table, stream, run, onchip::repeatable);
  std::cout << report;

  cudaMemsetAsync(out, 0, n * sizeof(float), stream);
  table.visit(report.best(), stream, run);

  std::vector<float> sums(n);
  cudaMemcpy(sums.data(), out, n * sizeof(float), cudaMemcpyDeviceToHost);
  cudaFree(out);
  bool right = true;
  for (unsigned i = 0; i < n; i += 997) right &= sums[i] == walk(values.data(), i);
  std::cout << (right ? "The sums are right.\n" : "The sums are wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
