// Searches a sorted table for each key of an array, or interpolates in it, at nearly the speed of a
// copy.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/search/launch.hpp>
#include <onchip/sorted_table.cuh>
#include <type_traits>

namespace onchip {

/// Enqueues `numpy.searchsorted(edges, keys)`: each position becomes the number of edges that are
/// less than its key. Both are spans of device memory or device vectors, and may be the same
/// memory if their elements have one size.
template <class T, class Keys, class Positions>
void lower_bound(const sorted_table<T>& edges, const Keys& keys, Positions&& positions,
                 stream_ref stream) {
  detail::enqueue_bounds<false>(edges, keys, positions, stream);
}

/// The same with `side="right"`: the number of edges that are not greater than the key.
template <class T, class Keys, class Positions>
void upper_bound(const sorted_table<T>& edges, const Keys& keys, Positions&& positions,
                 stream_ref stream) {
  detail::enqueue_bounds<true>(edges, keys, positions, stream);
}

/// Enqueues `numpy.interp(keys, edges, heights)`, rounded to the type of `out`. `heights` is a
/// table as for `gather`, with one number for each edge.
template <class T, class Heights, class Keys, class Out>
void interpolate(const sorted_table<T>& edges, const Heights& heights, const Keys& keys, Out&& out,
                 stream_ref stream) {
  static_assert(detail::is_whole_table<Heights>,
                "onchip: the heights are a table, a constant_table or a table_view(pointer, size), "
                "or a device array");
  if constexpr (detail::is_whole_table<Heights> && detail::check_array_types<Keys, Out>()) {
    using result = detail::array_element<Out>;
    constexpr bool has_numbers =
        detail::is_number<std::remove_const_t<detail::array_element<const Keys>>> &&
        detail::is_number<typename Heights::value_type> &&
        (std::is_same_v<result, float> || std::is_same_v<result, double>);
    static_assert(has_numbers,
                  "onchip: interpolate takes keys and heights that are numbers, and writes floats "
                  "or doubles");
    if constexpr (has_numbers) {
      detail::enqueue_interpolation(edges, detail::as_view(heights), detail::as_span(keys),
                                    detail::as_span(out), stream);
    }
  }
}

}  // namespace onchip
