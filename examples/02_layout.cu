// Three typed arrays in one block of dynamic shared memory, in a kernel of your own. One
// declaration gives the host the byte count and the kernel its aligned arrays.
#include <iostream>
#include <onchip/budget.cuh>
#include <onchip/layout.cuh>

#include "device_array.cuh"

__global__ void weighted_sums(onchip::layout<short, double, int> arrays, double* out) {
  const auto [order, values, weights] = arrays.carve();
  const unsigned me = threadIdx.x;

  for (unsigned i = me; i < values.size(); i += blockDim.x) values[i] = i;
  for (unsigned i = me; i < weights.size(); i += blockDim.x) weights[i] = static_cast<int>(i % 3);
  order[me] = static_cast<short>(blockDim.x - 1 - me);
  __syncthreads();

  double sum = 0;
  for (auto i = static_cast<unsigned>(order[(me + 1) % blockDim.x]); i < values.size(); i += 100) {
    sum += values[i] * weights[i % weights.size()];
  }
  out[me] = sum;
}

int main() try {
  const unsigned threads = 127;  // 254 bytes of shorts, so the doubles need padding
  const unsigned n = 7000;       // more than 48 KB, so the kernel must opt in
  const device_array<double> out(threads);

  const onchip::layout arrays{onchip::array<short>(threads), onchip::array<double>(n),
                              onchip::array<int>(256)};
  onchip::allow_shared(weighted_sums, arrays.shared_bytes());
  weighted_sums<<<1, threads, arrays.shared_bytes()>>>(arrays, out.data());

  const std::vector<double> sums = out.read();
  bool right = true;
  for (unsigned me = 0; me < threads; ++me) {
    double expected = 0;
    for (unsigned i = threads - 1 - (me + 1) % threads; i < n; i += 100)
      expected += i * (i % 256 % 3);
    right &= sums[me] == expected;
  }
  std::cout << "Three arrays take " << arrays.shared_bytes() << " bytes, and the sums are "
            << (right ? "right.\n" : "wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
