// Several fields as one argument, fields of several planes, and pointwise coefficient fields.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <onchip/detail/core/address_range.hpp>
#include <onchip/detail/stencil/description.cuh>
#include <onchip/detail/stencil/volume.cuh>
#include <string>
#include <type_traits>

namespace onchip {
namespace detail {

/// Such as "640 x 480".
inline std::string size_text(int rank, int width, int height, int depth) {
  return text(width, " x ", height, rank == 3 ? text(" x ", depth) : "");
}

/// Such as "(3, 4)".
inline std::string point_text(int rank, int3 point) {
  return text("(", point.x, ", ", point.y, rank == 3 ? text(", ", point.z) : "", ")");
}

/// A `field` or a `volume` without its type. A field has one slice.
struct plane_view {
  unsigned char* data;
  std::size_t pitch_bytes;
  std::size_t slice_bytes;
  std::size_t cell_bytes;
  int rank;
  int width;
  int height;
  int depth;
  std::size_t cell_alignment = 1;
  view_fault fault = view_fault::none;
  std::size_t max_planes = 1;  // how many like it could follow each other in its array

  /// Throws if its sizes are bad, or its pointer is null or misaligned.
  void check() const {
    if (fault == view_fault::short_pitch) {
      throw error(cudaErrorInvalidValue,
                  text(message_of(fault), ": it is ", pitch_bytes, " bytes, or ",
                       pitch_bytes / cell_bytes, " cells. Check its unit"));
    }
    if (fault != view_fault::none) throw error(cudaErrorInvalidValue, message_of(fault));
    (void)address_range(data, static_cast<std::size_t>(width), cell_bytes, cell_alignment, "cells");
  }

  [[nodiscard]] std::string size() const { return size_text(rank, width, height, depth); }

  /// The extent of the slowest axis.
  [[nodiscard]] int& layers() { return rank == 3 ? depth : height; }
  [[nodiscard]] int layers() const { return rank == 3 ? depth : height; }

  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(width) * cell_bytes;
  }

  /// From the start of a slice to the end of its last row.
  [[nodiscard]] std::size_t slice_span() const {
    return static_cast<std::size_t>(height - 1) * pitch_bytes + row_bytes();
  }

  /// Whether the two may share a byte. Rows or slices can interleave only at the same pitch.
  [[nodiscard]] bool overlaps(const plane_view& other) const {
    if (!range().overlaps(other.range())) return false;
    const plane_view& first = data < other.data ? *this : other;
    const plane_view& second = data < other.data ? other : *this;
    const auto interleave = [&](std::size_t period, std::size_t first_bytes, std::size_t bytes) {
      const std::size_t offset = static_cast<std::size_t>(second.data - first.data) % period;
      return offset >= first_bytes && offset + bytes <= period;
    };
    if (slice_bytes == other.slice_bytes &&
        interleave(slice_bytes, first.slice_span(), second.slice_span())) {
      return false;
    }
    return pitch_bytes != other.pitch_bytes || slice_bytes % pitch_bytes != 0 ||
           other.slice_bytes % pitch_bytes != 0 ||
           !interleave(pitch_bytes, first.row_bytes(), second.row_bytes());
  }

  [[nodiscard]] address_range range() const {
    return {data, static_cast<std::size_t>(depth - 1) * slice_bytes + slice_span(), "cells"};
  }
};

template <class T>
plane_view view_of(const field<T>& cells) {
  using cell = std::remove_const_t<T>;
  const std::size_t pitch = static_cast<std::size_t>(cells.pitch()) * sizeof(T);
  return {reinterpret_cast<unsigned char*>(const_cast<cell*>(cells.data())),
          pitch,
          pitch * static_cast<std::size_t>(cells.height()),
          sizeof(T),
          2,
          cells.width(),
          cells.height(),
          1,
          alignof(T),
          cells.fault_,
          cells.max_planes_};
}

template <class T>
plane_view view_of(const volume<T>& cells) {
  plane_view view = detail::view_of(cells.slice(0));
  view.slice_bytes = static_cast<std::size_t>(cells.slice_pitch()) * sizeof(T);
  view.rank = 3;
  view.depth = cells.depth();
  return view;
}

/// A `field` or a `volume` as it is, and an `mdspan` as the one of its rank.
template <class T>
field<T> as_array(const field<T>& given) {
  return given;
}

template <class T>
volume<T> as_array(const volume<T>& given) {
  return given;
}

template <class Span, std::enable_if_t<is_mdspan<Span>, int> = 0>
array_of_rank<typename Span::element_type, Span::rank() == 3 ? 3 : 2> as_array(const Span& given) {
  return given;
}

template <class Array>
using cell_of_array = std::remove_pointer_t<decltype(std::declval<Array>().data())>;

}  // namespace detail

/// What `fields` and `planes` return. Each of `Fields` is a cell type, or `T[Q]` for `Q` planes.
template <int Rank, class... Fields>
struct basic_fields {
  std::array<detail::plane_view, (std::size_t{0} + ... + detail::field_traits<Fields>::count)>
      views;
};

template <class... Fields>
using fields_t = basic_fields<2, Fields...>;

template <class... Fields>
using volumes_t = basic_fields<3, Fields...>;

namespace detail {

template <int Rank, class... Fields>
const basic_fields<Rank, Fields...>& as_fields(const basic_fields<Rank, Fields...>& given) {
  return given;
}

template <class Given, class Array = decltype(detail::as_array(std::declval<Given>()))>
basic_fields<Array::rank, cell_of_array<Array>> as_fields(const Given& given) {
  return {{detail::view_of(detail::as_array(given))}};
}

template <int Rank, class... As, int OtherRank, class... Bs>
basic_fields<Rank, As..., Bs...> operator+(const basic_fields<Rank, As...>& first,
                                           const basic_fields<OtherRank, Bs...>& second) {
  static_assert(Rank == OtherRank, "onchip: a stencil's arrays are all fields, or all volumes");
  basic_fields<Rank, As..., Bs...> both{};
  std::size_t next = 0;
  for (const plane_view& view : first.views) both.views[next++] = view;
  for (const plane_view& view : second.views) both.views[next++] = view;
  return both;
}

template <class... Parts>
auto joined(const Parts&... parts) {
  return (detail::as_fields(parts) + ...);
}

}  // namespace detail

/// The fields of one stencil. Each is a `field`, a `volume`, an `mdspan` or `planes`.
template <class First, class... More>
[[nodiscard]] auto fields(const First& first, const More&... more) {
  return detail::joined(first, more...);
}

/// A field with one `field` or `volume` for each of its components, such as the populations of a
/// lattice Boltzmann model. An update receives an array of neighbourhoods, and returns an array of
/// cells.
template <class Array, std::size_t Count>
[[nodiscard]] auto planes(const std::array<Array, Count>& each) {
  basic_fields<Array::rank, detail::cell_of_array<Array>[Count]> all {};
  for (std::size_t k = 0; k < Count; ++k) all.views[k] = detail::view_of(each[k]);
  return all;
}

/// The same for one array, in which `Count` planes like `first` follow each other with no gap.
template <std::size_t Count, class Array>
[[nodiscard]] basic_fields<Array::rank, detail::cell_of_array<Array>[Count]> planes(
    const Array& first) {
  basic_fields<Array::rank, detail::cell_of_array<Array>[Count]> all {};
  detail::plane_view next = detail::view_of(first);
  if (Count > next.max_planes) next.fault = detail::view_fault::short_array;
  for (detail::plane_view& view : all.views) {
    view = next;
    next.data += next.slice_bytes * static_cast<std::size_t>(next.depth);
  }
  return all;
}

/// A coefficient field, volume or `mdspan`, whose cell an update receives by value. It has no halo.
template <class Cells>
[[nodiscard]] auto pointwise(const Cells& cells) {
  using array = decltype(detail::as_array(cells));
  return pointwise_t<std::remove_const_t<detail::cell_of_array<array>>, array::rank>{
      detail::as_array(cells)};
}

}  // namespace onchip
