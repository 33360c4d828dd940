// A pressure projection: one stencil that repeats a Jacobi sweep, beside a graph of three stencils.
#include <onchip/stencil.cuh>

#include "stencil_variants.cuh"

namespace onchip::benchmarks {
namespace {

using cells = neighbourhood<float>;

// Each takes the fields u, v, p and b of the one stencil, or the few that a separate one has.

struct divergence {
  __device__ static float of(cells u, cells v) {
    return (u(1, 0) - u(-1, 0) + v(0, 1) - v(0, -1)) / 2;
  }
  __device__ float operator()(cells u, cells v, float /*p*/, float /*b*/) const { return of(u, v); }
};

struct divergence_alone {
  __device__ float operator()(float /*b*/, cells u, cells v) const { return divergence::of(u, v); }
};

struct sweep_alone {
  __device__ float operator()(cells p, float b) const {
    return (p(-1, 0) + p(1, 0) + p(0, -1) + p(0, 1) - b) / 4;
  }
};

struct sweep {
  __device__ float operator()(float /*u*/, float /*v*/, cells p, float b) const {
    return sweep_alone{}(p, b);
  }
};

struct correct_alone {
  __device__ float2 operator()(float u, float v, cells p) const {
    return {fmaf(-0.5F, p(1, 0) - p(-1, 0), u), fmaf(-0.5F, p(0, 1) - p(0, -1), v)};
  }
};

struct correct {
  __device__ float2 operator()(float u, float v, cells p, float /*b*/) const {
    return correct_alone{}(u, v, p);
  }
};

std::vector<timing> projection(int size, int sweeps) {
  constexpr unsigned steps = 20;
  variant_set<float> all(size, size, steps, random_cells<float>(size, 4 * size));
  const field<float> u = all.plane(0);
  const field<float> v = all.plane(1);
  const field<float> p = all.plane(2);
  const field<float> b = all.plane(3);
  stencil first(b, star<1>, boundary::clamped, all.stream, divergence_alone{}, u, v);
  stencil inner(p, star<1>, boundary::clamped, all.stream, sweep_alone{}, pointwise(b));
  stencil last(fields(u, v), star<1>, boundary::clamped, all.stream, correct_alone{}, p);
  all.add("separate", graph_of(all.stream, [&] {
            for (unsigned step = 0; step < steps; ++step) {
              first.run(1, all.stream);
              inner.run(sweeps, all.stream);
              last.run(1, all.stream);
            }
          }));
  return all.best_times_with([&] {
    return stencil(fields(u, v, p, b), boundary::clamped, all.stream,
                   phase(writes<3>, star<1>, divergence{}),
                   repeat(sweeps, phase(writes<2>, star<1>, sweep{})),
                   phase(writes<0, 1>, star<1>, correct{}));
  });
}

}  // namespace

std::vector<benchmark> repeat_cases() {
  std::vector<benchmark> cases;
  for (const int size : {512, 4096}) {
    for (const int sweeps : {4, 50}) {
      cases.push_back({detail::text("projection-", size, "-", sweeps),
                       [=] { return projection(size, sweeps); }});
    }
  }
  return cases;
}

}  // namespace onchip::benchmarks
