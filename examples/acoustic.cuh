// One step of the acoustic wave equation in three dimensions, eighth order in space and second
// order in time, for the example and its benchmark.
#pragma once

#include <onchip/neighbourhood.cuh>
#include <stdexcept>

namespace acoustic {

/// The Laplacian times h^2. It reads `star<4>`.
__device__ inline float laplacian8(onchip::neighbourhood<float> u) {
  constexpr float weights[] = {-205.0F / 72, 8.0F / 5, -1.0F / 5, 8.0F / 315, -1.0F / 560};
  float sum = 3 * weights[0] * u(0, 0, 0);
#pragma unroll
  for (int d = 1; d <= 4; ++d) {
    const float ring =
        (u(-d, 0, 0) + u(d, 0, 0)) + (u(0, -d, 0) + u(0, d, 0)) + (u(0, 0, -d) + u(0, 0, d));
    sum = fmaf(weights[d], ring, sum);
  }
  return sum;
}

/// A sponge inside all six faces of a volume, which absorbs the waves that would echo from them.
class damping_layer {
 public:
  /// The layer is `thickness` cells thick. With 0, nothing is damped.
  damping_layer(int3 size, int thickness)
      : first_{thickness, thickness, thickness},
        last_{size.x - 1 - thickness, size.y - 1 - thickness, size.z - 1 - thickness} {
    if (thickness < 0 || first_.x > last_.x || first_.y > last_.y || first_.z > last_.z)
      throw std::invalid_argument("a damping layer must be 0 or more thick, and leave an interior");
    // A weaker layer lets more of the face's echo through, and a stronger one reflects more itself.
    // The 4 keeps the factor positive in the corners of a thin layer.
    const auto cells = static_cast<float>(thickness);
    if (thickness > 0) rate_ = 1.5F / ((cells + 4) * cells * cells);
  }

  /// It is 1 in the interior, and falls with the square of the distance from there.
  [[nodiscard]] __device__ float factor(int x, int y, int z) const {
    const int squared =
        beyond(x, first_.x, last_.x) + beyond(y, first_.y, last_.y) + beyond(z, first_.z, last_.z);
    return fmaf(-rate_, static_cast<float>(squared), 1.0F);
  }

 private:
  /// The square of the distance from `at` to an interval.
  __device__ static int beyond(int at, int first, int last) {
    const int distance = max(max(first - at, at - last), 0);
    return distance * distance;
  }

  int3 first_;  // the corners of the interior
  int3 last_;
  float rate_ = 0;
};

/// Steps u_tt + 2 g u_t = v^2 laplacian(u), with central differences in time. The layer's factor
/// stands for 1 / (1 + g dt), so the update needs no division.
struct propagate {
  damping_layer layer;

  /// `courant2` is (v dt / h)^2, and must be below 0.205. Returns the new `u` and `before`.
  __device__ float2 operator()(onchip::neighbourhood<float> u, float before, float courant2) const {
    const float change = fmaf(courant2, laplacian8(u), 2 * (u(0, 0, 0) - before));
    return {fmaf(layer.factor(u.x, u.y, u.z), change, before), u(0, 0, 0)};
  }
};

}  // namespace acoustic
