// One step of the wave equation, for the example and its benchmark.
#pragma once

#include <algorithm>
#include <cmath>
#include <onchip/neighbourhood.cuh>
#include <vector>

namespace waves {

/// A step needs the last two values, so a cell holds both.
struct cell {
  float now;
  float before;
};

/// `reach` is the squared Courant number, (c dt / dx)^2, and must be at most 0.5.
__host__ __device__ inline float next(float now, float before, float around, float reach) {
  return fmaf(reach, fmaf(-4, now, around), fmaf(2, now, -before));
}

struct propagate {
  int source_x;
  int source_y;

  template <class Table>
  __device__ cell operator()(onchip::neighbourhood<cell> u, onchip::neighbourhood<float> reach,
                             Table pulse) const {
    const float around = (u(0, -1).now + u(0, 1).now) + (u(-1, 0).now + u(1, 0).now);
    const float kick = pulse[u.step < pulse.size() ? u.step : pulse.size() - 1];
    const float free = next(u(0, 0).now, u(0, 0).before, around, reach(0, 0));
    return {u.x == source_x && u.y == source_y ? free + kick : free, u(0, 0).now};
  }
};

/// A Ricker wavelet whose last sample is zero.
inline std::vector<float> ricker_pulse() {
  std::vector<float> pulse(129);
  for (unsigned k = 0; k + 1 < pulse.size(); ++k) {
    const double square = std::pow((k - 64.0) / 16, 2);
    pulse[k] = static_cast<float>((1 - 2 * square) * std::exp(-square));
  }
  return pulse;
}

/// A slow layer on top of a fast one.
inline std::vector<float> two_layers(int width, int height) {
  std::vector<float> reach(static_cast<std::size_t>(width) * static_cast<std::size_t>(height),
                           0.45F);
  std::fill_n(reach.begin(), width * (height / 2), 0.2F);
  return reach;
}

}  // namespace waves
