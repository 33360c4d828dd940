// The samples of docs/tuning.md.
#include <iostream>
#include <onchip/tune.cuh>
#include <onchip/tuner.cuh>

#include "support.cuh"

onchip::tuner tuner;  // keep it for as long as the work recurs

void choose(const onchip::table<float, 256>& curve, const std::uint8_t* in, float* out, unsigned n,
            void* data, const void* saved, std::size_t bytes, cudaStream_t stream) {
  const auto run = [&](auto placed) {
    onchip::launch({onchip::one_wave, 512, stream}, apply_curve{}, placed, in, out, n);
  };
  tuner(curve, n, stream, run);

  const auto choices = curve.among<onchip::place::shared, onchip::place::replicated<8>>();
  tuner(choices, n, stream, run);

  const onchip::tune_report report = tuner.report(n);
  std::cout << report;
  curve.visit(report.best(), stream, run);

  std::cout << onchip::tune(curve, stream, run, onchip::repeatable);

  const auto reset = [&] { cudaMemcpyAsync(data, saved, bytes, cudaMemcpyDefault, stream); };
  std::cout << onchip::tune(curve, stream, run, reset);
}

struct interpolate {
  template <class Edges, class Values>
  __device__ void operator()(Edges edges, Values values, float* out) const {
    *out = edges[0] * values[0];
  }
};

void choose_two(const onchip::table<float>& edges, const onchip::table<float>& values, float* out,
                unsigned n, unsigned blocks, cudaStream_t stream) {
  tuner(onchip::together(edges, values), n, stream, [&](auto placed_edges, auto placed_values) {
    onchip::launch({blocks, 256, stream}, interpolate{}, placed_edges, placed_values, out);
  });
}
