// The Gray-Scott reaction and diffusion of two chemicals, for the example and its benchmark.
#pragma once

#include <onchip/neighbourhood.cuh>

namespace gray_scott {

inline constexpr float u_diffusion = 0.16F;
inline constexpr float v_diffusion = 0.08F;
inline constexpr float kill = 0.06F;

template <class Cells>
__host__ __device__ float laplacian(Cells c) {
  return fmaf(-4, c(0, 0), (c(0, -1) + c(0, 1)) + (c(-1, 0) + c(1, 0)));
}

/// U is fed in, V is removed, and U + 2 V turns into 3 V.
struct react {
  template <class Cells>
  __host__ __device__ float2 operator()(Cells u, Cells v, float feed) const {
    const float square = v(0, 0) * v(0, 0);
    const float fed = fmaf(feed, 1 - u(0, 0), u(0, 0));
    const float left = fmaf(-(feed + kill), v(0, 0), v(0, 0));
    return {fmaf(u_diffusion, laplacian(u), fmaf(-square, u(0, 0), fed)),
            fmaf(v_diffusion, laplacian(v), fmaf(square, u(0, 0), left))};
  }
};

}  // namespace gray_scott
