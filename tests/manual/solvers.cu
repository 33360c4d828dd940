// The samples of docs/solvers.md.
#include <functional>
#include <onchip/stencil.cuh>
#include <vector>

using plane = onchip::field<float>;

__device__ inline float laplacian(onchip::neighbourhood<float> c) {
  return c(-1, 0) + c(1, 0) + c(0, -1) + c(0, 1) - 4 * c(0, 0);
}

struct react {
  __device__ float2 operator()(onchip::neighbourhood<float> u, onchip::neighbourhood<float> v,
                               float feed) const {
    const float reaction = u(0, 0) * v(0, 0) * v(0, 0);
    return {u(0, 0) + 0.16F * laplacian(u) - reaction + feed * (1 - u(0, 0)),
            v(0, 0) + 0.08F * laplacian(v) + reaction - (feed + 0.06F) * v(0, 0)};
  }
};

void form_spots(plane u, plane v, plane feed, cudaStream_t stream) {
  onchip::stencil gray_scott(onchip::fields(u, v), onchip::star<1>, onchip::boundary::periodic,
                             stream, react{}, onchip::pointwise(feed));
  gray_scott.run(1000, stream);
}

auto make_reaction(onchip::field<float> u, onchip::field<float> v, onchip::field<float> feed,
                   cudaStream_t stream) {
  return onchip::stencil(onchip::fields(u, v), onchip::star<1>, onchip::boundary::periodic, stream,
                         react{}, onchip::pointwise(feed));
}

struct dish {
  decltype(std::function(make_reaction))::result_type reaction;
};

struct update_h {
  __device__ float2 operator()(onchip::neighbourhood<float> ez, float hx, float hy) const {
    return {fmaf(-0.5F, ez(0, 1) - ez(0, 0), hx), fmaf(0.5F, ez(1, 0) - ez(0, 0), hy)};
  }
};
struct update_e {
  __device__ float operator()(float ez, onchip::neighbourhood<float> hx,
                              onchip::neighbourhood<float> hy, float rate) const {
    return fmaf(rate, (hy(0, 0) - hy(-1, 0)) - (hx(0, 0) - hx(0, -1)), ez);
  }
};

using cells = onchip::neighbourhood<float>;

struct divergence {
  __device__ float operator()(cells u, cells v, float /*p*/, float /*b*/) const {
    return (u(1, 0) - u(-1, 0) + v(0, 1) - v(0, -1)) / 2;
  }
};
struct jacobi {
  __device__ float operator()(float /*u*/, float /*v*/, cells p, float b) const {
    return p(0, 0) + (laplacian(p) - b) / 4;
  }
};
struct subtract_gradient {
  __device__ float2 operator()(float u, float v, cells p, float /*b*/) const {
    return {u - (p(1, 0) - p(-1, 0)) / 2, v - (p(0, 1) - p(0, -1)) / 2};
  }
};

void project(plane u, plane v, plane p, plane b, int sweeps, cudaStream_t stream) {
  onchip::stencil flow(
      onchip::fields(u, v, p, b), onchip::boundary::clamped, stream,
      onchip::phase(onchip::writes<3>, onchip::star<1>, divergence{}),
      onchip::repeat(sweeps, onchip::phase(onchip::writes<2>, onchip::star<1>, jacobi{})),
      onchip::phase(onchip::writes<0, 1>, onchip::star<1>, subtract_gradient{}));
}

void shoot(plane ez, plane hx, plane hy, plane rate, const std::vector<int2>& positions,
           const float* signals, float* traces, int pulse_steps, int steps, cudaStream_t stream) {
  onchip::stencil fdtd(
      onchip::fields(ez, hx, hy), onchip::boundary::fixed, stream,
      onchip::phase(onchip::writes<1, 2>, onchip::forward<1>, update_h{}),
      onchip::phase(onchip::writes<0>, onchip::backward<1>, update_e{}, onchip::pointwise(rate)));

  const onchip::points antennas({{100, 200}, {300, 200}}, stream);
  const onchip::points probes(positions, stream);  // a std::vector<int2>
  fdtd.run(steps, stream, onchip::inject<0>(antennas, onchip::field(signals, 2, pulse_steps)),
           onchip::record<0>(probes, onchip::field(traces, probes.size(), steps)));
}
