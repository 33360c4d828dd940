// Does a constant belong in shared memory? No. A literal or a parameter is an operand of the
// instruction that uses it, while a shared value first costs a store, a barrier and a load.
#include <algorithm>
#include <iostream>

#include "device_array.cuh"
#include "scalar.cuh"
#include "timing.cuh"

int main() try {
  const unsigned n = 1 << 26;
  cudaStream_t stream = cudaStreamPerThread;
  const device_array<float> in(std::vector<float>(n, 3));
  const device_array<float> out(n);

  bool right = true;
  const auto time = [&](const char* name, auto kernel, auto... factor) {
    out.poison();
    print_time(name, stream, [&] {
      kernel<<<(n + 255) / 256, 256, 0, stream>>>(in.data(), out.data(), n, factor...);
    });
    const std::vector<float> scaled = out.read();
    right &= std::all_of(scaled.begin(), scaled.end(), [](float x) { return x == 7.5F; });
  };
  time("literal", scale_by_literal);
  time("parameter", scale_by_parameter, 2.5F);
  time("shared", scale_by_shared, 2.5F);
  std::cout << (right ? "The products are right.\n" : "The products are wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
