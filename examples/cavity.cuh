// A lid-driven cavity by the lattice Boltzmann method, D2Q9 with BGK collisions, for the example
// and its benchmark.
#pragma once

#include <cuda/std/array>
#include <onchip/neighbourhood.cuh>

namespace cavity {

/// In each step, population `q` moves by (`cx(q)`, `cy(q)`).
__host__ __device__ constexpr int cx(int q) {
  constexpr int all[] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
  return all[q];
}

__host__ __device__ constexpr int cy(int q) {
  constexpr int all[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  return all[q];
}

__host__ __device__ constexpr int opposite(int q) {
  constexpr int all[] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
  return all[q];
}

/// Also the populations of a fluid at rest.
__host__ __device__ constexpr float weight(int q) {
  return q == 0 ? 4.0F / 9 : q < 5 ? 1.0F / 9 : 1.0F / 36;
}

/// Each population is read from one neighbour only, so its shape points there.
inline constexpr auto shapes =
    onchip::shapes(onchip::towards<0, 0>, onchip::towards<-1, 0>, onchip::towards<0, -1>,
                   onchip::towards<1, 0>, onchip::towards<0, 1>, onchip::towards<-1, -1>,
                   onchip::towards<1, -1>, onchip::towards<1, 1>, onchip::towards<-1, 1>);

using populations = cuda::std::array<float, 9>;

struct flow {
  float density;
  float ux;
  float uy;
};

__device__ __forceinline__ flow flow_of(const populations& f) {
  const float east = f[1] + f[5] + f[8];
  const float west = f[3] + f[6] + f[7];
  const float density = f[0] + f[2] + f[4] + east + west;
  const float inverse = __frcp_rn(density);
  return {density, __fmul_rn(east - west, inverse),
          __fmul_rn(f[2] + f[5] + f[6] - (f[4] + f[7] + f[8]), inverse)};
}

/// The walls lie half a cell outside the field. The lid is past the last row, and moves along x.
class stream_and_collide {
 public:
  /// `omega` is the relaxation rate. The viscosity is (1 / `omega` - 1 / 2) / 3.
  stream_and_collide(int size, float omega, float lid_speed)
      : last_(size - 1), kept_(1 - omega), push_(lid_speed / 6) {
    for (int q = 0; q < 9; ++q) relaxed_[q] = omega * weight(q);
  }

  template <class Planes>
  __device__ populations operator()(const Planes& planes) const {
    const int x = planes[0].x;
    const int y = planes[0].y;
    populations f;
#pragma unroll
    for (int q = 0; q < 9; ++q) f[q] = planes[q](-cx(q), -cy(q));
    if (is_at_a_wall(x) || is_at_a_wall(y)) {
#pragma unroll
      for (int q = 1; q < 9; ++q) {
        if (comes_from_a_wall(q, x, y)) f[q] = bounced(q, y, planes[opposite(q)](0, 0));
      }
    }
    return collide(f);
  }

  [[nodiscard]] __device__ bool comes_from_a_wall(int q, int x, int y) const {
    return (cx(q) > 0 && x == 0) || (cx(q) < 0 && x == last_) || (cy(q) > 0 && y == 0) ||
           (cy(q) < 0 && y == last_);
  }

  /// Such a population is the opposite one, bounced back. The lid adds momentum to it.
  [[nodiscard]] __device__ float bounced(int q, int y, float outgoing) const {
    const bool is_pushed = cx(q) != 0 && cy(q) < 0 && y == last_;
    return is_pushed ? outgoing + (cx(q) > 0 ? push_ : -push_) : outgoing;
  }

  [[nodiscard]] __device__ populations collide(populations f) const {
    const auto [density, ux, uy] = flow_of(f);
    const float rest = fmaf(-1.5F, fmaf(ux, ux, __fmul_rn(uy, uy)), 1);
#pragma unroll
    for (int q = 0; q < 9; ++q) {
      const float across = cx(q) > 0 ? ux : -ux;
      const float down = cy(q) > 0 ? uy : -uy;
      const float along = cy(q) == 0 ? across : cx(q) == 0 ? down : across + down;
      const float shape = q == 0 ? rest : fmaf(along, fmaf(4.5F, along, 3), rest);
      f[q] = fmaf(__fmul_rn(relaxed_[q], density), shape, __fmul_rn(kept_, f[q]));
    }
    return f;
  }

 private:
  /// Tests for the first and the last cell with one comparison.
  [[nodiscard]] __device__ bool is_at_a_wall(int place) const {
    return static_cast<unsigned>(place - 1) >= static_cast<unsigned>(last_ - 1);
  }

  int last_;
  float kept_;
  float push_;
  float relaxed_[9];
};

}  // namespace cavity
