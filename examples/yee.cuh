// Maxwell's equations by FDTD on a Yee grid, with Ez, Hx and Hy, for the example and its benchmark.
// Hx lies half a cell below Ez, and Hy half a cell to its right.
#pragma once

#include <onchip/neighbourhood.cuh>

namespace yee {

/// The time step, in the time that light takes to cross a cell. It must be below 1 / sqrt(2).
inline constexpr float courant = 0.5F;

__device__ inline float2 next_h(float hx, float hy, float ez, float ez_below, float ez_right) {
  return {fmaf(-courant, ez_below - ez, hx), fmaf(courant, ez_right - ez, hy)};
}

/// `rate` is `courant` over the cell's permittivity, or 0 in a conductor.
__device__ inline float next_e(float ez, float rate, float hx, float hx_above, float hy,
                               float hy_left) {
  return fmaf(rate, (hy - hy_left) - (hx - hx_above), ez);
}

// A field that an update takes by value needs no halo.

struct update_h {
  __device__ float2 operator()(onchip::neighbourhood<float> ez, float hx, float hy) const {
    return next_h(hx, hy, ez(0, 0), ez(0, 1), ez(1, 0));
  }
};

struct update_e {
  __device__ float operator()(float ez, onchip::neighbourhood<float> hx,
                              onchip::neighbourhood<float> hy, float rate) const {
    return next_e(ez, rate, hx(0, 0), hx(0, -1), hy(0, 0), hy(-1, 0));
  }
};

}  // namespace yee
