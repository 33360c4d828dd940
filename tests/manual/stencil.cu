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

  std::puts(to_string(heat.plan()).c_str());
  // overlapped, 16 x 15 threads with 8 x 8 cells each, 20 steps a round

  heat.set_plan(onchip::stencil_method::streamed);  // the best plan of that method

  onchip::stencil_plan plan = heat.plan();
  plan.steps_per_round = 8;
  heat.set_plan(plan);
}

struct record {
  float* trace;
  __device__ void operator()(int /*x*/, int /*y*/, unsigned step, float value) const {
    trace[step] = value;
  }
};

using snapshot = record;

void watch(onchip::stencil<float, onchip::star_t<1>, diffuse>& wave, float* trace, float* film,
           int x, int y, unsigned steps, cudaStream_t stream) {
  const auto probe = onchip::observe(record{trace}).within(x, y, 1, 1);
  const auto frames = onchip::observe(snapshot{film}).every(100);  // steps 99, 199, ...
  wave.run(steps, stream, probe);
  wave.run(steps, stream, frames);
}
