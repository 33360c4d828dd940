// The samples of docs/stencil.md.
#include <cstdio>
#include <onchip/stencil.cuh>

struct diffuse {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    return 0.2F * (u(0, 0) + u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

struct difference {
  __device__ float operator()(float before, float after) const { return after - before; }
};

void run(float* cells, int width, int height, cudaStream_t stream) {
  onchip::stencil heat(onchip::field(cells, width, height), onchip::star<1>,
                       {onchip::boundary::fixed, 20.0F}, stream, diffuse{});
  heat.run(1000, stream);  // the result replaces the cells
  heat.check();            // waits, and throws if something went wrong

  heat.run_until(1'000'000, stream, onchip::converged(difference{}, 1e-3).every(200));
  const onchip::stencil_outcome outcome = heat.check();
  std::printf("%u steps", outcome.steps);
}

onchip::boundaries<float> four_sides() {
  using onchip::boundary;
  return {
      boundary::mirrored, boundary::clamped, {boundary::fixed, 100.0F}, {boundary::fixed, 20.0F}};
}

struct jacobi {
  __device__ double operator()(onchip::neighbourhood<double> u, double f) const {
    return (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) + f) / 4;
  }
};
struct defect {
  __device__ double operator()(onchip::neighbourhood<double> u, double f) const {
    return u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) - 4 * u(0, 0) + f;
  }
};
struct right_side {
  __device__ double operator()(onchip::neighbourhood<double> /*u*/, double f) const { return f; }
};

void solve(onchip::field<double> u, onchip::field<const double> f, cudaStream_t stream) {
  onchip::stencil poisson(u, onchip::star<1>, onchip::boundary::fixed, stream, jacobi{},
                          onchip::pointwise(f));
  poisson.run_until(1'000'000, stream,
                    onchip::converged(onchip::residual(defect{}), 1e-6)
                        .in(onchip::norm::l2)
                        .relative_to(onchip::residual(right_side{})));
}

struct save_trace {
  float* trace;
  __device__ void operator()(int /*x*/, int /*y*/, unsigned step, float value) const {
    trace[step] = value;
  }
};

using snapshot = save_trace;

void watch(onchip::stencil<float, onchip::star_t<1>, diffuse>& wave, float* trace, float* film,
           int x, int y, unsigned steps, cudaStream_t stream) {
  const auto probe = onchip::observe(save_trace{trace}).within(x, y, 1, 1);
  const auto frames = onchip::observe(snapshot{film}).every(100);  // steps 99, 199, ...
  wave.run(steps, stream, probe, frames);
}
