// Makes nvcc emit the kernel that `launch` runs for a functor.
#pragma once

#include <onchip/launch.cuh>
#include <onchip/layout.cuh>
#include <onchip/load.cuh>

namespace place = onchip::place;

template <class Functor, class... Arguments>
void instantiate(const Arguments&... arguments) {
  onchip::launch({1, 32, nullptr}, Functor{}, arguments...);
}
