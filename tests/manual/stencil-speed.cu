// The samples of docs/stencil-speed.md.
#include <onchip/stencil.cuh>
#include <string>

struct diffuse {
  __device__ float operator()(onchip::neighbourhood<float> u) const { return u(0, 1); }
};

void choose(onchip::stencil<float, onchip::star_t<1>, diffuse>& heat, cudaStream_t stream) {
  const std::string saved = to_string(heat.tune(stream));

  heat.set_plan(onchip::parse_stencil_plan(saved));  // in a later run of the program

  heat.set_plan(onchip::stencil_method::streamed);  // the best plan of that method

  onchip::stencil_plan plan = heat.plan();
  plan.steps_per_round = 8;
  heat.set_plan(plan);
}
