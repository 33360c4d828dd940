// The distance between the rows of a field or the slices of a volume, with its unit.
#pragma once

#include <onchip/detail/core/errors.hpp>
#include <type_traits>

namespace onchip {

/// The distance between the starts of two rows or slices, in bytes, as `cudaMallocPitch` gives it.
struct pitch_bytes {
  template <class Integer>
  explicit pitch_bytes(Integer bytes) : count(static_cast<long long>(bytes)) {
    static_assert(std::is_integral_v<Integer>, "onchip: a size or a count must be an integer");
  }

  long long count;
};

/// The distance between the starts of two rows or slices, in cells.
struct pitch_cells {
  template <class Integer>
  explicit pitch_cells(Integer cells) : count(pitch_bytes(cells).count) {}

  long long count;
};

namespace detail {

inline long long pitch_in_cells(pitch_cells pitch, long long /*cell_bytes*/) { return pitch.count; }

inline long long pitch_in_cells(pitch_bytes pitch, long long cell_bytes) {
  if (pitch.count % cell_bytes != 0) {
    throw error(cudaErrorInvalidValue,
                text("a pitch of ", pitch.count, " bytes is no whole number of cells of ",
                     cell_bytes, " bytes. Allocate rows whose pitch is one"));
  }
  return pitch.count / cell_bytes;
}

template <class Bare>
long long pitch_in_cells(Bare /*pitch*/, long long /*cell_bytes*/) {
  static_assert(sizeof(Bare) == 0,
                "onchip: after the sizes comes a pitch, with its unit: onchip::pitch_bytes(n), as "
                "from cudaMallocPitch, or onchip::pitch_cells(n). A field has no depth; an "
                "onchip::volume has");
  return 0;
}

/// Any type with the interface of `mdspan` will do, so that its header need not be included.
template <class Span, class = void>
inline constexpr bool is_mdspan = false;
template <class Span>
inline constexpr bool is_mdspan<Span, std::void_t<typename Span::mapping_type>> = true;

/// The pitch of the rows.
template <int Rank, class Span>
pitch_cells pitch_of(const Span& span) {
  static_assert(
      Span::rank() == Rank && Span::is_always_strided(),
      "onchip: an mdspan of cells has a strided layout, and rank 2 for a field or 3 for a "
      "volume");
  constexpr int x = Rank - 1;
  if (span.extent(x) > 1 && span.stride(x) != 1) {
    throw error(cudaErrorInvalidValue,
                text("the last index of an mdspan is x, so its stride must be 1, but it is ",
                     span.stride(x), ". View a column-major array with its indices reversed"));
  }
  return pitch_cells(span.extent(x - 1) > 1 ? span.stride(x - 1) : span.extent(x));
}

}  // namespace detail

}  // namespace onchip
