// Counters inside a kernel, in each placement. "onchip" is the one that `tune` picks, and "atomics"
// is the same kernel with `atomicAdd` on global memory.
#include <cstdint>
#include <onchip/counters.cuh>
#include <onchip/tune.cuh>

#include "plain_copy.cuh"
#include "samples.cuh"

namespace onchip::benchmarks {
namespace {

constexpr cudaStream_t stream = nullptr;
constexpr unsigned count = 1U << 26;

template <class T>
struct plain_atomics {
  T* totals;
  __device__ void add(unsigned bin, T weight = 1) const { atomicAdd(totals + bin, weight); }
};

struct tally {
  static constexpr int max_threads_per_block = 1024;

  template <class Counters, class T>
  __device__ void operator()(Counters bins, const ushort4* samples, const T* weights) const {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count / 4;
         i += gridDim.x * blockDim.x) {
      const ushort4 four = samples[i];
      const unsigned each[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (unsigned k = 0; k < 4; ++k) {
        if constexpr (std::is_integral_v<T>) bins.add(each[k]);
        if constexpr (!std::is_integral_v<T>) bins.add(each[k], __ldg(weights + 4 * i + k));
      }
    }
  }
};

template <class T>
std::vector<timing> tallies(pattern kind) {
  constexpr unsigned bins = 256;
  const histogram_input<std::uint16_t, T> input(count, bins, kind);
  const counters_view totals(input.results.data(), bins);
  const auto run = [&](auto placed) {
    cuda_check(cudaMemsetAsync(totals.data(), 0, bins * sizeof(T), stream));
    launch({one_wave, 1024, stream}, tally{}, placed,
           reinterpret_cast<const ushort4*>(input.samples.data()), input.weights.data());
  };
  const detail::stopwatch watch(stream);
  std::vector<contender> all;
  const auto add = [&](const std::string& variant, auto work) {
    input.check(variant, work);
    all.push_back({variant, [&watch, work] { return watch.seconds(work); }});
  };
  const std::string best = tune(totals, stream, run, [] {}).best();  // `run` clears the totals
  add("onchip", [&] { totals.visit(best, stream, run); });
  for (const char* name : {"global", "shared", "replicated"}) {
    add(name, [&, name] { totals.visit(name, stream, run); });
  }
  add("atomics", [&] { run(plain_atomics<T>{totals.data()}); });
  all.push_back(plain_copy(count * (2 + (std::is_integral_v<T> ? 0 : sizeof(T))), watch, stream));
  return steady_medians(all, 7);
}

}  // namespace

std::vector<benchmark> tally_cases() {
  using u64 = unsigned long long;
  return {{"tally-u32", [] { return tallies<unsigned>(pattern::random); }},
          {"tally-u32-skewed", [] { return tallies<unsigned>(pattern::skewed); }},
          {"tally-u64", [] { return tallies<u64>(pattern::random); }},
          {"tally-u64-skewed", [] { return tallies<u64>(pattern::skewed); }},
          {"tally-f64", [] { return tallies<double>(pattern::random); }},
          {"tally-f64-skewed", [] { return tallies<double>(pattern::skewed); }}};
}

}  // namespace onchip::benchmarks
