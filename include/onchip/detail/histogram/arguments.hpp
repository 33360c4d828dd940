// The forms that the samples and the output of `bincount` and `histogram` take, and their checks.
#pragma once

#include <cstddef>
#include <cuda/std/span>
#include <limits>
#include <onchip/detail/core/address_range.hpp>
#include <onchip/detail/core/device_arrays.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/histogram/edge_binning.cuh>
#include <onchip/detail/histogram/launch.hpp>
#include <onchip/detail/table/outside.cuh>
#include <onchip/sorted_table.cuh>
#include <type_traits>

namespace onchip::detail {

inline constexpr unsigned max_bins = 1U << 24;

/// Samples of `Channels` interleaved channels, of which the first `Counted` have bins.
template <class Sample, unsigned Channels, unsigned Counted>
struct sample_span {
  using type = Sample;
  static constexpr unsigned channels = Channels;
  static constexpr unsigned counted = Counted;

  cuda::std::span<const Sample> all;
};

template <class Result, std::size_t Extent>
struct result_span {
  using type = Result;
  static constexpr std::size_t extent = Extent;

  cuda::std::span<Result, Extent> all;
  bool adds;
};

template <class Array, if_device_array<Array> = 0>
sample_span<std::remove_const_t<array_element<const Array>>, 1, 1> as_samples(
    const Array& samples) {
  return {detail::as_span(samples)};
}
template <class T, unsigned Channels, unsigned Counted>
sample_span<T, Channels, Counted> as_samples(sample_span<T, Channels, Counted> samples) {
  return samples;
}

template <class Array, if_device_array<Array> = 0>
result_span<array_element<Array>, extent_of<Array>> as_results(Array& results) {
  return {detail::as_span(results), false};
}
template <class T, std::size_t Extent>
result_span<T, Extent> as_results(result_span<T, Extent> results) {
  return results;
}

template <class Samples>
using samples_of = decltype(detail::as_samples(std::declval<Samples>()));
template <class Results>
using results_of = decltype(detail::as_results(std::declval<Results&>()));

template <class Samples, class Weights, class Results, class = void>
inline constexpr bool are_arrays = false;
template <class Samples, class Weights, class Results>
inline constexpr bool
    are_arrays<Samples, Weights, Results, std::void_t<samples_of<Samples>, results_of<Results>>> =
        is_device_array<Weights>;

/// Rejects invalid types with one `static_assert`. Callers instantiate nothing further unless this
/// returns true.
template <class Samples, class Weights, class Results>
constexpr bool check_histogram_types() {
  static_assert(are_arrays<Samples, Weights, Results>,
                "onchip: the samples, weights and output of a histogram are each a "
                "cuda::std::span(pointer, count) of device memory, or a device vector of Thrust or "
                "RMM. The stream follows them, and then any rule");
  if constexpr (are_arrays<Samples, Weights, Results>) {
    using sample = typename samples_of<Samples>::type;
    using weight = typename samples_of<Weights>::type;
    using result = typename results_of<Results>::type;
    constexpr bool is_weighted = !std::is_same_v<weight, unweighted>;
    constexpr bool has_numbers = is_number<sample>;
    constexpr bool is_wide =
        !std::is_const_v<result> && sizeof(result) >= 4 && sizeof(result) >= sizeof(weight);
    constexpr bool holds_sums =
        is_wide && (is_real<weight> ? is_real<result>
                                    : is_integer<result> && (!is_weighted || is_integer<weight>) &&
                                          (std::is_signed_v<result> || !std::is_signed_v<weight>));
    constexpr bool has_one_weight = !is_weighted || samples_of<Samples>::channels == 1;
    static_assert(has_numbers,
                  "onchip: samples are integers of 8 to 64 bits, halves, floats or doubles");
    static_assert(is_weighted || holds_sums,
                  "onchip: counts are integers of 32 or 64 bits, and not const");
    static_assert(!is_weighted || holds_sums,
                  "onchip: integer weights need integer sums, signed if they are, and others need "
                  "float or double. Sums have at least 32 bits, and as many as the weights");
    static_assert(has_one_weight, "onchip: interleaved samples take no weights");
    return has_numbers && holds_sums && has_one_weight;
  } else {
    return false;
  }
}

/// Throws unless the arguments suit each other. `binning_for(bins)` makes one channel's binning.
template <class Sample, unsigned Channels, unsigned Counted, class Weight, class Result,
          std::size_t Extent, class MakeBinning>
auto checked_call(sample_span<Sample, Channels, Counted> samples,
                  cuda::std::span<const Weight> weights, result_span<Result, Extent> results,
                  const MakeBinning& binning_for, cudaStream_t stream,
                  const allocator_ref& allocator = {}) {
  constexpr bool is_weighted = !std::is_same_v<Weight, unweighted>;
  const auto refuse = [](const auto&... parts) {
    throw error(cudaErrorInvalidValue, text(parts...));
  };
  const std::size_t count = samples.all.size();
  if (count % Channels != 0) {
    refuse(count, " samples are no whole number of pixels of ", Channels, " channels");
  }
  if (results.all.size() % Counted != 0) {
    refuse("the output's ", results.all.size(), " bins do not divide among ", Counted, " channels");
  }
  const unsigned bins =
      checked_size(results.all.size() / Counted, 1, max_bins, "the number of bins");
  if (is_weighted && weights.size() != count) {
    refuse("there are ", count, " samples, but ", weights.size(), " weights");
  }
  if constexpr (!is_weighted) {
    if (count / Channels > static_cast<std::size_t>(std::numeric_limits<Result>::max())) {
      refuse(count / Channels, " samples could overflow a count of 32 bits. Give the output 64");
    }
  }
  const address_range output(results.all.data(), results.all.size(), "bins");
  if (count != 0 && (output.overlaps({samples.all.data(), count, "samples"}) ||
                     (is_weighted && output.overlaps({weights.data(), count, "weights"})))) {
    refuse("the output overlaps the input. Give it memory of its own");
  }
  return histogram_call<Channels, Sample, Weight, Result, decltype(binning_for(bins))>{
      samples.all.data(), weights.data(), count,  binning_for(bins), results.all.data(),
      bins * Counted,     results.adds,   stream, allocator};
}

template <class Samples, class Weights, class Results, class MakeBinning>
void enqueue_histogram(const Samples& samples, const Weights& weights, Results& results,
                       const MakeBinning& binning_for, cudaStream_t stream,
                       const allocator_ref& allocator) {
  const auto call =
      detail::checked_call(detail::as_samples(samples), detail::as_samples(weights).all,
                           detail::as_results(results), binning_for, stream, allocator);
  bump_allocator for_binning(0);
  (void)argument<decltype(call.binning)>::pack(call.binning, for_binning);
  device limits = device::of(stream);
  limits.shared_bytes_per_block -= for_binning.end();
  call.enqueue([&](const histogram_sizes& sizes) { return plan_histogram(limits, sizes); });
}

template <class Rule>
inline constexpr bool is_counting_rule =
    std::is_same_v<Rule, outside::ignore_t> || std::is_same_v<Rule, outside::clamp_t> ||
    std::is_same_v<Rule, outside::wrap_t> || std::is_same_v<Rule, outside::unchecked_t>;

template <class Rule, class Samples, class Weights, class Results>
void enqueue_bincount(const Samples& samples, const Weights& weights, Results& results,
                      cudaStream_t stream, const allocator_ref& allocator) {
  const auto enqueue_with = [&](auto rule) {
    const auto binning_for = [](unsigned bins) { return direct_binning<decltype(rule)>{bins}; };
    detail::enqueue_histogram(samples, weights, results, binning_for, stream, allocator);
  };
  // Bytes come so fast that a rule's instructions show, and with 256 bins none is needed.
  if constexpr (covers<256, typename samples_of<Samples>::type>) {
    if (detail::as_results(results).all.size() / samples_of<Samples>::counted >= 256) {
      enqueue_with(outside::unchecked);
      return;
    }
  }
  enqueue_with(Rule{});
}

/// The edges get a third of the shared memory. If the samples are too few to repay staging they get
/// none, which saves compiling a second kernel for `place::global`.
template <class Samples, class Weights, class T, class Results>
void enqueue_with_edges(const Samples& samples, const Weights& weights,
                        const sorted_table<T>& edges, Results& results, cudaStream_t stream,
                        const allocator_ref& allocator) {
  const auto binning_for = [&](unsigned bins) {
    if (edges.size() != bins + 1) {
      throw error(cudaErrorInvalidValue,
                  text(bins, " bins need ", bins + 1, " edges, but there are ", edges.size()));
    }
    const device limits = device::of(stream);
    const auto staged = edges.template in<place::shared>(limits.shared_bytes_per_block / 3);
    const bool repays =
        staging_repays(limits, detail::as_samples(samples).all.size(), staged.shared_bytes());
    return placed_edges<placed_sorted<T, true>>{
        bins, repays ? staged : edges.template in<place::shared>(0)};
  };
  detail::enqueue_histogram(samples, weights, results, binning_for, stream, allocator);
}

}  // namespace onchip::detail
