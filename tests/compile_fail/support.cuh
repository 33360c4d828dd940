// Each .cu file here has code that must not compile. Each `#ifdef` is a case, and its comment is a
// regular expression for the one error that it must give. With none defined, the file must compile.
#pragma once

#include <array>
#include <onchip/onchip.cuh>
#include <string>
#include <vector>

namespace place = onchip::place;  // NOLINT(misc-unused-alias-decls): the cases use it

struct ignore {
  template <class... Arguments>
  __device__ void operator()(Arguments... /*arguments*/) const {}
};
