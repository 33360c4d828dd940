// `histogram` with even bins puts every sample where NumPy's edges put it.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "histogram/histogram_support.cuh"

namespace {

struct even_range {
  double low;
  double high;
  unsigned bins;
};

/// `numpy.linspace(low, high, bins + 1, dtype=Edge)`.
template <class Edge>
std::vector<double> linspace(even_range range) {
  const double step = (range.high - range.low) / range.bins;
  std::vector<double> edges;
  for (unsigned i = 0; i <= range.bins; ++i) {
    const volatile double product = i * step;  // not fused with the sum
    edges.push_back(static_cast<Edge>(i == range.bins ? range.high : product + range.low));
  }
  return edges;
}

/// Every value of a narrow type. Otherwise the values nearest to each edge, and the type's limits.
template <class Sample>
std::vector<Sample> hard_samples(const std::vector<double>& edges) {
  std::vector<Sample> samples;
  if constexpr (sizeof(Sample) <= 2) {
    for (unsigned bits = 0; bits < 1U << 8 * sizeof(Sample); ++bits) {
      std::memcpy(static_cast<void*>(&samples.emplace_back()), &bits, sizeof(Sample));
    }
  } else {
    using limits = std::numeric_limits<Sample>;
    samples = {limits::lowest(), limits::max(), 0, limits::infinity(), limits::quiet_NaN()};
    for (std::size_t i = 0; i < edges.size();
         i += i + 9 < edges.size() ? edges.size() / 3000 + 1 : 1) {
      if constexpr (std::is_integral_v<Sample>) {
        if (std::fabs(edges[i]) >= static_cast<double>(limits::max() - 1)) continue;
        const auto near = static_cast<Sample>(edges[i]);
        samples.insert(samples.end(), {near - 1, near, near + 1});
      } else {
        const auto on = static_cast<Sample>(edges[i]);
        samples.insert(samples.end(), {std::nextafter(on, limits::lowest()), on, -on,
                                       std::nextafter(on, limits::infinity())});
        if (i > 0) samples.push_back(static_cast<Sample>(edges[i] / 2 + edges[i - 1] / 2));
      }
    }
  }
  return samples;
}

struct find_bins {
  template <class Binning, class Sample>
  __device__ void operator()(Binning bin_of, span<Sample> samples, unsigned* bins) const {
    for (unsigned i = threadIdx.x; i < samples.size(); i += blockDim.x)
      bins[i] = bin_of(samples[i]);
  }
};

class even_histograms : public gpu_test {
 protected:
  /// Checks each sample's own bin, since two mistakes could cancel in the counts.
  template <class Sample, class Edge>
  void expect_bins(std::initializer_list<even_range> ranges) {
    for (const even_range& range : ranges) {
      const std::vector<double> edges = linspace<Edge>(range);
      const std::vector<Sample> values = hard_samples<Sample>(edges);
      const spanned samples(values);
      const device_array<unsigned> bins(values.size());
      onchip::launch({1, 32, stream}, find_bins{},
                     onchip::detail::binning_for<Sample>({range.low, range.high}, range.bins),
                     *samples, bins.data());
      const std::vector<unsigned> found = bins.read();
      for (std::size_t i = 0; i < values.size(); ++i) {
        const auto value = static_cast<double>(onchip::detail::widened(values[i]));
        const auto above = std::upper_bound(edges.begin(), edges.end() - 1, value);
        const bool counts = value >= edges.front() && value <= edges.back();
        ASSERT_EQ(found[i], counts ? static_cast<unsigned>(above - edges.begin() - 1) : ~0U)
            << value << " in " << range.bins << " bins from " << range.low << " to " << range.high;
      }
    }
  }

  template <class Sample>
  std::vector<int> counts_of(const std::vector<Sample>& values, even_range range) {
    const spanned samples(values);
    const spanned<int> counts(range.bins);
    onchip::histogram(*samples, onchip::even_bins(range.low, range.high), *counts, stream);
    return counts.read();
  }
};

TEST_F(even_histograms, agree_with_the_edges_for_floats) {
  expect_bins<float, float>({{0, 1, 1},
                             {0, 1, 10},
                             {0, 1, 1024},
                             {-0.7, 0.3, 999},
                             {1e6, 1e6 + 1, 7},
                             {1e6, 1e6 + 1, 100},
                             {-FLT_MAX, FLT_MAX, 3},
                             {-FLT_MAX, FLT_MAX, 1000},
                             {0, 1e-42, 50},
                             {-3, 11, 1'000'003},
                             {0, 1, on_gpu_or_simulator(1U << 24, 1U << 21)}});
}

TEST_F(even_histograms, agree_with_the_edges_for_doubles) {
  expect_bins<double, double>({{0, 1, 10},
                               {-0.7, 0.3, 999},
                               {1e15, 1e15 + 1, 100},
                               {-DBL_MAX / 2, DBL_MAX / 2, 1000},
                               {0, DBL_MAX, 1},
                               {0, 1e-320, 50}});
}

TEST_F(even_histograms, agree_with_the_edges_for_halves) {
  expect_bins<__half, __half>(
      {{0, 1, 10}, {-1, 1, 256}, {0.1, 0.9, 3000}, {-65504, 65504, 100}, {0, 1e-5, 30}});
  expect_bins<__nv_bfloat16, float>({{0, 1, 10}, {-1e30, 1e30, 1000}});
}

TEST_F(even_histograms, agree_with_the_edges_for_integers) {
  expect_bins<std::int8_t, double>({{-128, 128, 256},
                                    {-128, 127, 10},
                                    {-100, 100, 20},
                                    {-0.5, 9.5, 10},
                                    {0.2, 0.8, 4},
                                    {-1e300, 1e300, 2}});
  expect_bins<std::uint16_t, double>({{0, 65536, 4096}, {0, 65535, 1000}, {-1e9, 1e9, 1'000'000}});
  expect_bins<int, double>({{-2147483648.0, 2147483647, 1000}, {0, 1000, 1000}, {0, 10, 1000}});
  expect_bins<std::int64_t, double>({{-0x1p63, 0x1p63, 999}, {0x1p60, 0x1p60 + 4096, 16}});
}

// The expected counts are those of NumPy 2.4.
TEST_F(even_histograms, equal_numpy) {
  constexpr float inf = std::numeric_limits<float>::infinity();
  const std::vector<float> tenths{0,    0.1F, 0.2F, 0.3F, 0.4F, 0.5F, 0.6F,
                                  0.7F, 0.8F, 0.9F, 1,    inf,  -inf, NAN};
  EXPECT_THAT(counts_of(tenths, {0, 1, 10}), ElementsAre(1, 1, 1, 1, 1, 1, 1, 1, 1, 2));
  EXPECT_THAT(counts_of<double>({0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1}, {0, 1, 10}),
              ElementsAre(1, 1, 2, 0, 1, 2, 1, 0, 1, 2));
  EXPECT_THAT(counts_of<float>({4.4F, 4.5F, 5, 5.5F, 5.6F}, {5, 5, 2}), ElementsAre(1, 2));
}

TEST_F(even_histograms, take_weights_and_channels) {
  const spanned samples(std::vector<float>{0.1F, 0.9F, NAN, 0.6F, 0.2F, 2});
  const spanned weights(std::vector<float>{1, 2, NAN, 8, 16, 32});
  const spanned<float> sums(2);
  onchip::histogram(*samples, *weights, onchip::even_bins(0, 1), *sums, stream);
  EXPECT_THAT(sums.read(), ElementsAre(17, 10));
  const spanned<int> counts(4);
  onchip::histogram(onchip::interleaved<2>(*samples), onchip::even_bins(0, 1), *counts, stream);
  EXPECT_THAT(counts.read(), ElementsAre(2, 0, 0, 2));
}

TEST_F(even_histograms, refuse_ranges_that_have_no_edges) {
  const even_range ranges[] = {{1, 0, 2}, {0, NAN, 2}, {0, HUGE_VAL, 2}, {-DBL_MAX, DBL_MAX, 2}};
  for (const even_range range : ranges) {
    EXPECT_THAT(message_of([&] { counts_of<float>({1}, range); }), HasSubstr("finite distance"));
  }
  EXPECT_THAT(message_of([&] { counts_of<float>({1}, {0, 1e39, 2}); }), HasSubstr("samples' type"));
  EXPECT_THAT(message_of([&] { counts_of<double>({1}, {0, 5e-324, 9}); }), HasSubstr("too narrow"));
}

}  // namespace
