// Queries how much shared memory a block can have, uses all of it, then asks for one byte more.
#include <iostream>
#include <onchip/launch.cuh>
#include <onchip/layout.cuh>

#include "device_array.cuh"

struct count_bytes {
  __device__ void operator()(cuda::std::span<unsigned char> all, unsigned* out) const {
    __shared__ unsigned total;  // static shared memory comes out of the same budget
    if (threadIdx.x == 0) total = 0;
    for (unsigned i = threadIdx.x; i < all.size(); i += blockDim.x) all[i] = 1;
    __syncthreads();
    unsigned mine = 0;
    for (unsigned i = threadIdx.x; i < all.size(); i += blockDim.x) mine += all[all.size() - 1 - i];
    atomicAdd(&total, mine);
    __syncthreads();
    if (threadIdx.x == 0) *out = total;
  }
};

int main() try {
  using bytes = onchip::array<unsigned char>;
  cudaStream_t stream = cudaStreamPerThread;
  const device_array<unsigned> out(1);

  const onchip::budget budget(onchip::kernel_of(count_bytes{}, bytes(0), out.data()));
  const std::size_t most = budget.max_dynamic_bytes();
  std::cout << "Static bytes: " << budget.static_bytes() << '\n'
            << "Reserved bytes: " << budget.reserved_bytes() << '\n'
            << "Dynamic bytes with one block on an SM: " << most << '\n'
            << "Dynamic bytes with two: " << budget.max_dynamic_bytes(2) << '\n';

  onchip::launch({1, 1024, stream}, count_bytes{}, bytes(most), out.data());
  const unsigned counted = out.read()[0];
  std::cout << "The kernel counted " << counted << ".\n";

  try {
    onchip::launch({1, 1024, stream}, count_bytes{}, bytes(most + 1), out.data());
  } catch (const onchip::refusal& refused) {
    std::cout << "One byte more: " << refused.what() << '\n';
    return counted == most ? 0 : 1;
  }
  return 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
