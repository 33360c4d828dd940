// `branch_probe` takes more than 176 registers if an update branches, and only then. It does not
// spill, which would fail a build that forbids spills.
#include <onchip/stencil.cuh>

// plain_sum-NOT: {{R(17[6-9]|1[89][0-9]|2[0-9][0-9])}}
struct plain_sum {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) / 4;
  }
};

// A choice between two values is no branch.
// interior_only-NOT: {{R(17[6-9]|1[89][0-9]|2[0-9][0-9])}}
struct interior_only {
  __device__ double operator()(onchip::neighbourhood<double> u) const {
    return u.is_interior() ? 0.25 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) : u(0, 0);
  }
};

// A run divides arguments only once.
// constant_ratio-NOT: {{R(17[6-9]|1[89][0-9]|2[0-9][0-9])}}
struct constant_ratio {
  float dt;
  float dx;

  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return u(0, 0) + dt / (dx * dx) * (u(-1, 0) + u(1, 0) - 2 * u(0, 0));
  }
};

// by_six-NOT: STL
// by_six: {{R(17[6-9]|1[89][0-9]|2[0-9][0-9])}}
// by_six-NOT: STL
struct by_six {
  __device__ double operator()(onchip::neighbourhood<double> u) const {
    return (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1)) / 6;
  }
};

// square_root-NOT: STL
// square_root: {{R(17[6-9]|1[89][0-9]|2[0-9][0-9])}}
// square_root-NOT: STL
struct square_root {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return sqrtf(u(-1, 0) * u(1, 0));
  }
};

namespace detail = onchip::detail;

template <int Rank, class Cell, class Update>
void* probe_of() {
  using phase = onchip::phase_t<detail::writes_all, onchip::star_t<1>, Update>;
  return reinterpret_cast<void*>(
      onchip_detail::branch_probe<detail::description<Rank, detail::type_list<Cell>, phase>>);
}

template void* probe_of<2, float, plain_sum>();
template void* probe_of<2, double, interior_only>();
template void* probe_of<2, float, constant_ratio>();
template void* probe_of<3, double, by_six>();
template void* probe_of<2, float, square_root>();
