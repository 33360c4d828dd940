// The samples of docs/shared-memory.md.
#include <onchip/budget.cuh>
#include <onchip/layout.cuh>

__global__ void kernel(onchip::layout<short, double, int> arrays) {
  const auto [order, values, weights] = arrays.carve();
  values[threadIdx.x] = order[0] * weights[0];
}

void carve(unsigned n, dim3 grid, dim3 block, cudaStream_t stream) {
  const onchip::layout arrays{onchip::array<short>(127), onchip::array<double>(n),
                              onchip::array<int>(256)};
  onchip::allow_shared(kernel, arrays.shared_bytes());
  kernel<<<grid, block, arrays.shared_bytes(), stream>>>(arrays);

  const onchip::budget budget(kernel);
  budget.require(arrays.shared_bytes());
}
