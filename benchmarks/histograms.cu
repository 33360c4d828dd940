// `bincount` and `histogram` beside CUB's DeviceHistogram, which takes no weights, and a copy that
// moves as many bytes as they read.
#include <cstdint>
#include <cub/device/device_histogram.cuh>
#include <onchip/histogram.cuh>

#include "plain_copy.cuh"
#include "samples.cuh"

namespace onchip::benchmarks {
namespace {

using cuda::std::span;
constexpr cudaStream_t stream = nullptr;

#if CUB_MAJOR_VERSION >= 3
template <class T, unsigned Channels>
using for_each_channel = cuda::std::array<T, Channels>;
#else
template <class T, unsigned Channels>
using for_each_channel = T[Channels];
#endif

/// Enqueues CUB's histogram, or with null `scratch` only sets `bytes`.
template <unsigned Channels, class Sample>
void cub_histogram(void* scratch, std::size_t& bytes, span<Sample> samples, span<unsigned> counts) {
  using level = std::conditional_t<std::is_integral_v<Sample>, int, float>;
  const auto bins = static_cast<int>(counts.size() / Channels);
  for_each_channel<unsigned*, Channels> outputs{};
  for_each_channel<int, Channels> levels{};
  for_each_channel<level, Channels> lows{};
  for_each_channel<level, Channels> highs{};
  for (unsigned c = 0; c < Channels; ++c) {
    outputs[c] = counts.data() + c * counts.size() / Channels;
    levels[c] = bins + 1;
    highs[c] = static_cast<level>(std::is_integral_v<Sample> ? bins : 1);
  }
  cuda_check(cub::DeviceHistogram::MultiHistogramEven<Channels, Channels>(
      scratch, bytes, samples.data(), outputs, levels, lows, highs,
      static_cast<int>(samples.size() / Channels), stream));
}

template <class Sample, class Result = unsigned, unsigned Channels = 1>
std::vector<timing> histograms(unsigned bins, pattern kind = pattern::random,
                               unsigned most = 1U << 28) {
  const unsigned count = most / 256 / Channels * Channels * 256;
  const histogram_input<Sample, Result> input(count, bins, kind, Channels);
  const span samples(input.samples.data(), count);
  const span results(input.results.data(), std::size_t{bins} * Channels);
  const detail::stopwatch watch(stream);

  std::vector<contender> all;
  const auto add = [&](const std::string& variant, const auto& run) {
    input.check(variant, run);
    all.push_back({variant, [&watch, run] { return watch.seconds(run); }});
  };
  add("onchip", [&] {
    if constexpr (std::is_floating_point_v<Result>) {
      bincount(samples, span(input.weights.data(), count), results, stream, outside::ignore);
    } else if constexpr (std::is_integral_v<Sample>) {
      bincount(interleaved<Channels>(samples), results, stream, outside::ignore);
    } else {
      histogram(samples, even_bins(0, 1), results, stream);
    }
  });
  // CUB keeps a copy of the bins for each block, and indexes those copies with an `int`.
  if constexpr (std::is_integral_v<Result>) {
    if (bins <= 1U << 20) {
      std::size_t bytes = 0;
      cub_histogram<Channels>(nullptr, bytes, samples, results);
      add("cub", [=, scratch = std::make_shared<device_array<char>>(bytes)] {
        std::size_t given = bytes;
        cub_histogram<Channels>(scratch->data(), given, samples, results);
      });
    }
  }
  const std::size_t weight_bytes = std::is_floating_point_v<Result> ? sizeof(Result) : 0;
  all.push_back(plain_copy(count * (sizeof(Sample) + weight_bytes), watch, stream));
  return steady_medians(all, count < 1U << 24 ? 301 : 15);
}

}  // namespace

std::vector<benchmark> histogram_cases() {
  using u8 = std::uint8_t;
  using u16 = std::uint16_t;
  using u32 = std::uint32_t;
  std::vector<benchmark> cases;
  const std::pair<const char*, pattern> patterns[] = {{"", pattern::random},
                                                      {"-smooth", pattern::smooth},
                                                      {"-equal", pattern::equal},
                                                      {"-skewed", pattern::skewed},
                                                      {"-zipf", pattern::zipf}};
  const auto add = [&](const std::string& name, const auto& run, unsigned bins) {
    for (const auto& [suffix, kind] : patterns) {
      cases.push_back({name + suffix, [=, given = kind] { return run(bins, given, 1U << 28); }});
    }
  };
  add("count-u8-256", histograms<u8>, 256);
  add("count-u16-4096", histograms<u16>, 4096);
  add("count-u16-65536", histograms<u16>, 65536);
  add("count-u32-1m", histograms<u32>, 1U << 20);
  add("count-u32-16m", histograms<u32>, 1U << 24);
  add("histogram-even", histograms<float>, 1024);
  add("weights-256", histograms<u16, float>, 256);
  add("weights-4096", histograms<u16, float>, 4096);
  add("weights-65536", histograms<u16, float>, 65536);
  add("weights-f64-4096", histograms<u16, double>, 4096);
  cases.insert(
      cases.end(),
      {{"count-u8-rgb", [] { return histograms<u8, u32, 3>(256); }},
       {"count-u16-12-bits", [] { return histograms<u16>(65536, pattern::spaced); }},
       {"count-u8-medium", [] { return histograms<u8>(256, pattern::random, 1U << 22); }},
       {"count-u8-small", [] { return histograms<u8>(256, pattern::random, 1U << 16); }},
       {"count-u16-medium", [] { return histograms<u16>(65536, pattern::random, 1U << 22); }},
       {"count-u16-small", [] { return histograms<u16>(4096, pattern::random, 1U << 16); }},
       {"weights-4096-striped", [] { return histograms<u16, float>(4096, pattern::striped); }},
       {"weights-f64-4096-striped", [] { return histograms<u16, double>(4096, pattern::striped); }},
       {"weights-small", [] { return histograms<u16, float>(256, pattern::random, 1U << 16); }}});
  return cases;
}

}  // namespace onchip::benchmarks
