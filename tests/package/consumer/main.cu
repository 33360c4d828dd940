#include <cstdio>
#include <onchip/version.cuh>

#include "sum.cuh"

#if ONCHIP_VERSION < 100 || (defined(PACKAGE_VERSION) && ONCHIP_VERSION != PACKAGE_VERSION)
#error "the headers and the package differ in their versions"
#endif

int main() try {
  const onchip::device a100{80, 108, 2048, 32, 167936, 166912, 1024};
  if (onchip::budget(a100, 16).max_dynamic_bytes() != 166896) return 1;

  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 0;
  return sum_of_ends<onchip::place::shared>(1, sum_by_stencil(1)) == 3 && sum_in_plugin(3, 4) == 7
             ? 0
             : 1;
} catch (const std::exception& problem) {
  std::puts(problem.what());
  return 1;
}
