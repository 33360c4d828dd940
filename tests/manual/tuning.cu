// The samples of docs/tuning.md.
#include <iostream>
#include <onchip/tune.cuh>

#include "support.cuh"

void choose(const onchip::table<float, 256>& curve, const std::uint8_t* in, float* out, unsigned n,
            void* data, const void* saved, std::size_t bytes, cudaStream_t stream) {
  const auto run = [&](auto placed) {
    onchip::launch({onchip::one_wave, 512, stream}, apply_curve{}, placed, in, out, n);
  };
  const auto report = onchip::tune(curve, stream, run);
  std::cout << report;
  curve.visit(report.best(), run);

  const auto reset = [&] { cudaMemcpyAsync(data, saved, bytes, cudaMemcpyDefault, stream); };
  curve.visit(onchip::tune(curve, stream, run, reset).best(), run);

  const auto choices = curve.among<onchip::place::shared, onchip::place::replicated<8>>();
  choices.visit(onchip::tune(choices, stream, run).best(), run);
}
