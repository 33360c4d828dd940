// Counts a whole array into bins, at the speed of a copy.
#pragma once

#include <cstddef>
#include <cuda/std/span>
#include <onchip/detail/histogram/arguments.hpp>
#include <onchip/detail/histogram/binning.cuh>
#include <onchip/detail/histogram/even_bins.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/table/outside.cuh>
#include <onchip/sorted_table.cuh>
#include <type_traits>

namespace onchip {

/// Pass this as the output of `bincount` or `histogram`, to add to its values and not replace them.
template <class Array, detail::if_device_array<Array> = 0>
[[nodiscard]] detail::result_span<detail::array_element<Array>, detail::extent_of<Array>> add_to(
    Array&& output) {
  return {detail::borrow<Array>(output), true};
}

/// Pass this as the samples if they are pixels of several channels, such as RGB. The output then
/// has the bins of each channel in turn. Only the first `Counted` channels have any, so
/// `interleaved<4, 3>` skips the alpha of RGBA.
template <unsigned Channels, unsigned Counted = Channels, class Array,
          detail::if_device_array<Array> = 0>
[[nodiscard]] detail::sample_span<std::remove_const_t<detail::array_element<Array>>, Channels,
                                  Counted>
interleaved(Array&& samples) {
  static_assert(1 <= Counted && Counted <= Channels && Channels <= 16,
                "onchip: a pixel has 1 to 16 channels, and from 1 to all of them are counted");
  return {detail::borrow<Array>(samples)};
}

/// Enqueues `numpy.bincount`: `sums[i]` becomes the sum of the weights of the samples that equal
/// `i`. All arrays are spans of device memory, or device vectors. Sums of floats and halves are
/// exact until they are rounded into the output, and so reproducible. Sums of doubles are
/// compensated.
///
/// `rule` is `outside::ignore`, `clamp`, `wrap` or `unchecked`. It may be left out only if no
/// sample can be outside the bins, as with unsigned bytes and an output whose static size is 256.
/// Floating-point weights need scratch memory, which comes from `allocator`.
template <class Samples, class Weights, class Sums, class Rule = detail::no_rule>
void bincount(const Samples& samples, const Weights& weights, Sums&& sums, stream_ref stream,
              Rule /*rule*/ = {}, const allocator_ref& allocator = {}) {
  if constexpr (detail::check_histogram_types<Samples, Weights, Sums>()) {
    using given = detail::samples_of<Samples>;
    using sample = typename given::type;
    constexpr std::size_t extent = detail::results_of<Sums>::extent;
    constexpr bool is_covered =
        extent != cuda::std::dynamic_extent && detail::covers<extent / given::counted, sample>;
    constexpr bool has_rule =
        detail::is_counting_rule<Rule> || (std::is_same_v<Rule, detail::no_rule> && is_covered);
    static_assert(detail::is_integer<sample>,
                  "onchip: bincount takes integers. For other samples use histogram");
    static_assert(!detail::is_integer<sample> || has_rule,
                  "onchip: say how a sample outside the bins counts: after the stream, pass "
                  "onchip::outside::ignore, outside::clamp, outside::wrap or outside::unchecked");
    if constexpr (detail::is_integer<sample> && has_rule) {
      using rule = std::conditional_t<is_covered, outside::unchecked_t, Rule>;
      detail::enqueue_bincount<rule>(samples, weights, sums, stream, allocator);
    }
  }
}

/// The same without weights: `counts[i]` becomes the number of samples that equal `i`.
template <class Samples, class Counts, class Rule = detail::no_rule>
void bincount(const Samples& samples, Counts&& counts, stream_ref stream, Rule rule = {}) {
  onchip::bincount(samples, cuda::std::span<detail::unweighted>{}, counts, stream, rule);
}

/// Enqueues `numpy.histogram(samples, sums.size(), (low, high), weights=weights)`. Samples outside
/// the range, and NaN, are not counted. Weights and the allocator are as for `bincount`.
template <class Samples, class Weights, class Sums>
void histogram(const Samples& samples, const Weights& weights, even_bins range, Sums&& sums,
               stream_ref stream, const allocator_ref& allocator = {}) {
  if constexpr (detail::check_histogram_types<Samples, Weights, Sums>()) {
    using sample = typename detail::samples_of<Samples>::type;
    detail::enqueue_histogram(
        samples, weights, sums,
        [range](unsigned bins) { return detail::binning_for<sample>(range, bins); }, stream,
        allocator);
  }
}

/// The same with a sorted table of edges, which has one more value than there are bins.
template <class Samples, class Weights, class T, class Sums>
void histogram(const Samples& samples, const Weights& weights, const sorted_table<T>& edges,
               Sums&& sums, stream_ref stream, const allocator_ref& allocator = {}) {
  if constexpr (detail::check_histogram_types<Samples, Weights, Sums>()) {
    if constexpr (detail::check_key<T, typename detail::samples_of<Samples>::type>()) {
      detail::enqueue_with_edges(samples, weights, edges, sums, stream, allocator);
    }
  }
}

/// Either of the two without weights.
template <class Samples, class Bins = even_bins, class Counts>
void histogram(const Samples& samples, const Bins& bins, Counts&& counts, stream_ref stream) {
  constexpr bool has_bins = std::is_same_v<Bins, even_bins> || detail::is_sorted_table<Bins>;
  static_assert(has_bins,
                "onchip: a histogram's bins are even_bins(low, high), or a sorted_table of edges");
  if constexpr (has_bins) {
    onchip::histogram(samples, cuda::std::span<detail::unweighted>{}, bins, counts, stream);
  }
}

}  // namespace onchip
