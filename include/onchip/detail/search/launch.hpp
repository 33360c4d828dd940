// The host's side of `lower_bound`, `upper_bound` and `interpolate`: checks, staging and launch.
#pragma once

#include <cstddef>
#include <cuda/std/span>
#include <onchip/detail/core/address_range.hpp>
#include <onchip/detail/gather/launch.hpp>
#include <onchip/detail/search/look_ups.cuh>
#include <onchip/detail/search/plan.hpp>
#include <onchip/sorted_table.cuh>
#include <type_traits>

namespace onchip::detail {

/// Throws unless the arrays suit each other and the table. Returns whether there are any keys.
template <class T, class Keys, class Out>
bool check_search(const sorted_table<T>& edges, Keys keys, Out out) {
  if (!check_arrays("keys", keys.data(), keys.size(), out.data(), out.size())) return false;
  detail::check_apart(edges.data(), edges.size(), out.data(), out.size());
  return true;
}

template <class Keys, class Out, class LookUp, class... Tables>
void search_with(const device& limits, Keys keys, Out out, cudaStream_t stream, LookUp look_up,
                 const Tables&... tables) {
  constexpr bool staged = (argument<Tables>::stages || ...);
  const gather_sizes sizes{keys.size(), sizeof keys[0], sizeof out[0],
                           onchip::shared_bytes(tables...) * staging_weight};
  detail::launch_gather(plan_grid(limits, sizes, staged),
                        gather_arrays<typename Keys::value_type, sizeof out[0], sizeof out[0]>(
                            keys.data(), out.data(), keys.size()),
                        stream, look_up, tables...);
}

template <bool Upper, class T, class Keys, class Positions>
void enqueue_bounds(const sorted_table<T>& edges, const Keys& given_keys,
                    Positions& given_positions, cudaStream_t stream) {
  if constexpr (check_array_types<Keys, Positions>()) {
    const auto keys = detail::as_span(given_keys);
    const auto positions = detail::as_span(given_positions);
    using position = array_element<Positions>;
    constexpr bool holds_any =
        is_integer<position> && sizeof(position) >= 4 && !std::is_const_v<position>;
    static_assert(holds_any, "onchip: positions are integers of 32 or 64 bits, and not const");
    if constexpr (holds_any && check_key<T, std::remove_const_t<array_element<const Keys>>>()) {
      if (!detail::check_search(edges, keys, positions)) return;
      const device limits = device::of(stream);
      const auto staged = edges.template in<place::shared>(limits.shared_bytes_per_block);
      const find_bounds<position, Upper> look_up;
      if (staging_repays(limits, keys.size(), staged.shared_bytes()) &&
          !l1_keeps_up(staged.shared_bytes(), sizeof keys[0] + sizeof(position))) {
        detail::search_with(limits, keys, positions, stream, look_up, staged);
      } else {
        detail::search_with(limits, keys, positions, stream, look_up,
                            edges.template in<place::global>());
      }
    }
  }
}

template <class T, class Height, std::size_t N, class Keys, class Out>
void enqueue_interpolation(const sorted_table<T>& edges, const table_view<Height, N>& given,
                           Keys keys, Out out, cudaStream_t stream, const end_values& ends = {}) {
  if (given.size() != edges.size()) {
    throw error(cudaErrorInvalidValue,
                text("there are ", edges.size(), " edges, but ", given.size(), " heights"));
  }
  if (!detail::check_search(edges, keys, out)) return;
  detail::check_apart(given.data(), given.size(), out.data(), out.size());
  const auto heights =
      view_access::make<Height, dynamic_extent>(given.data(), given.size(), sync_of_view(given));
  const device limits = device::of(stream);
  const auto run = [&](const auto&... tables) {
    detail::search_with(limits, keys, out, stream, interpolate_at<typename Out::value_type>{ends},
                        tables...);
  };

  // The heights are staged only if that leaves room for the edges, which are read most, and a
  // guide.
  const std::size_t room = limits.shared_bytes_per_block;
  const auto staged_heights = heights.template in<place::shared>();
  const std::size_t height_bytes = staged_heights.shared_bytes();
  const bool both_fit = height_bytes + edges.size() * (sizeof(T) + 2) + 64 <= room;
  const auto staged_edges =
      edges.template in<place::shared>(both_fit ? room - height_bytes - 16 : room);
  if (both_fit && staging_repays(limits, keys.size(), staged_edges.shared_bytes() + height_bytes)) {
    run(staged_edges, staged_heights);
  } else if (staging_repays(limits, keys.size(), staged_edges.shared_bytes())) {
    run(staged_edges, heights.template in<place::global>());
  } else {
    run(edges.template in<place::global>(), heights.template in<place::global>());
  }
}

}  // namespace onchip::detail
