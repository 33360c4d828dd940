// The kernel that raises a device assertion if a state is destroyed with an unreported failure.
#pragma once

#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

template <class Header>
__global__ void assert_no_failure(const Header* header) {
  if (header->failure_bits == 0) return;
  fail(
      "a state is destroyed, and nothing has reported that one of its chains failed. Call check()");
}

}  // namespace onchip::detail
