// What the samples take for granted.
#pragma once

#include <cstdint>

struct apply_curve {
  template <class Table>
  __device__ void operator()(Table curve, const std::uint8_t* in, float* out, unsigned n) const {
    for (auto i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
      out[i] = curve[in[i]];
    }
  }
};
