// A 128-tap filter over 2^26 samples from one kernel source, with the taps in each placement.
#include <onchip/constant.cuh>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/immediate.cuh>

#include "device_array.cuh"
#include "fir.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

constexpr unsigned outputs = 1U << 26;
constexpr unsigned blocks = outputs / fir::outputs_per_block;
constexpr cudaStream_t stream = nullptr;

__constant__ float constant_taps[fir::tap_count];

/// Shares no code with `fir::filter`, so that a regression there cannot slow its baseline too.
__global__ void __launch_bounds__(fir::threads) handwritten(const float4* in, float4* out) {
  const std::size_t first = std::size_t{blockIdx.x} * fir::threads + threadIdx.x;
  float sum[4] = {};
#pragma unroll
  for (int j = 0; j < fir::tap_count + 4; j += 4) {
    const float4 q = in[first + j / 4];
    const float x[4] = {q.x, q.y, q.z, q.w};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
      for (int o = 0; o < 4; ++o) {
        if (const int k = j + i - o; k >= 0 && k < fir::tap_count)
          sum[o] += x[i] * constant_taps[k];
      }
    }
  }
  out[first] = {sum[0], sum[1], sum[2], sum[3]};
}

}  // namespace

std::vector<timing> fir128() {
  using literals = immediate<fir::decay>;
  const constant_table<constant_taps> taps({literals::data(), literals::size()}, stream);
  const std::vector<float> signal = fir::noise(outputs);
  const device_array<float> samples(signal);
  const device_array<float> filtered(outputs);
  const float4* const in = fir::as_vectors(samples.data());
  float4* const out = fir::as_vectors(filtered.data());
  const detail::stopwatch watch(stream);

  const auto checked = [&](const std::string& variant, auto run) -> contender {
    filtered.poison();
    run();
    if (!fir::agrees(filtered.read(), signal)) {
      throw std::runtime_error("fir128: a wrong sum from " + variant);
    }
    return {variant, [&watch, run] { return watch.seconds(run); }};
  };
  const auto with = [&](auto table) {
    return [=] { launch({blocks, fir::threads, stream}, fir::filter{}, table, in, out); };
  };
  return medians(
      {checked("onchip", with(taps.in<place::param>())),
       checked("handwritten", [=] { handwritten<<<blocks, fir::threads, 0, stream>>>(in, out); }),
       checked("immediate", with(literals{})),
       checked("constant", with(taps.in<place::constant>())),
       checked("shared", with(taps.in<place::shared>())),
       checked("global", with(taps.in<place::global>())),
       checked("texture", with(taps.in<place::texture>()))},
      31);
}

}  // namespace onchip::benchmarks
