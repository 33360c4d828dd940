// The distance between the rows of a field or the slices of a volume, with its unit.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/view_fault.cuh>
#include <type_traits>

namespace onchip {

/// The distance between the starts of two rows or slices, in bytes, as `cudaMallocPitch` gives it.
struct pitch_bytes {
  template <class Integer>
  explicit pitch_bytes(Integer bytes) : count(detail::widened_size(bytes)) {}

  long long count;
};

/// The distance between the starts of two rows or slices, in cells.
struct pitch_cells {
  template <class Integer>
  explicit pitch_cells(Integer cells) : count(detail::widened_size(cells)) {}

  long long count;
};

namespace detail {

/// A pitch in cells, unless it has a fault.
struct given_pitch {
  long long cells;
  view_fault fault;
};

inline given_pitch pitch_in_cells(given_pitch pitch, long long /*cell_bytes*/) { return pitch; }

inline given_pitch pitch_in_cells(pitch_cells pitch, long long /*cell_bytes*/) {
  return {pitch.count, view_fault::none};
}

inline given_pitch pitch_in_cells(pitch_bytes pitch, long long cell_bytes) {
  return {pitch.count / cell_bytes,
          pitch.count % cell_bytes == 0 ? view_fault::none : view_fault::partial_cell};
}

template <class Bare>
given_pitch pitch_in_cells(Bare /*pitch*/, long long /*cell_bytes*/) {
  static_assert(sizeof(Bare) == 0,
                "onchip: after the sizes comes a pitch, with its unit: onchip::pitch_bytes(n), as "
                "from cudaMallocPitch, or onchip::pitch_cells(n). A field has no depth; an "
                "onchip::volume has");
  return {};
}

/// Any type with the interface of `mdspan` will do, so that its header need not be included.
template <class Span, class = void>
inline constexpr bool is_mdspan = false;
template <class Span>
inline constexpr bool is_mdspan<Span, std::void_t<typename Span::mapping_type>> = true;

/// The pitch of the rows.
template <int Rank, class Span>
given_pitch pitch_of(const Span& span) {
  static_assert(
      Span::rank() == Rank && Span::is_always_strided(),
      "onchip: an mdspan of cells has a strided layout, and rank 2 for a field or 3 for a "
      "volume");
  constexpr int x = Rank - 1;
  return {static_cast<long long>(span.extent(x - 1) > 1 ? span.stride(x - 1) : span.extent(x)),
          span.extent(x) > 1 && span.stride(x) != 1 ? view_fault::x_stride : view_fault::none};
}

}  // namespace detail

}  // namespace onchip
