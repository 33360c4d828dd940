// `branch_probe` spills if an update branches, and only then. The planner relies on that.
#include <onchip/stencil.cuh>

// plain_sum-NOT: STL
// plain_sum: EXIT
struct plain_sum {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) / 4;
  }
};

// A choice between two values is no branch.
// interior_only-NOT: STL
// interior_only: EXIT
struct interior_only {
  __device__ double operator()(onchip::neighbourhood<double> u) const {
    return u.is_interior() ? 0.25 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1)) : u(0, 0);
  }
};

// by_six: STL
struct by_six {
  __device__ double operator()(onchip::neighbourhood<double> u) const {
    return (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1)) / 6;
  }
};

// square_root: STL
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
template void* probe_of<3, double, by_six>();
template void* probe_of<2, float, square_root>();
