// Several fields as one argument, fields of several planes, and pointwise coefficient fields.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <onchip/detail/core/address_range.hpp>
#include <onchip/detail/stencil/description.cuh>
#include <onchip/detail/stencil/field.cuh>
#include <type_traits>

namespace onchip {
namespace detail {

/// A `field` without its type.
struct plane_view {
  unsigned char* data;
  std::size_t pitch_bytes;
  std::size_t cell_bytes;
  int width;
  int height;

  [[nodiscard]] std::size_t row_bytes() const {
    return static_cast<std::size_t>(width) * cell_bytes;
  }

  /// Whether the two may share a byte. Rows can interleave only if they have the same pitch.
  [[nodiscard]] bool overlaps(const plane_view& other) const {
    if (!range().overlaps(other.range())) return false;
    if (pitch_bytes != other.pitch_bytes) return true;
    const plane_view& first = data < other.data ? *this : other;
    const plane_view& second = data < other.data ? other : *this;
    const std::size_t offset = static_cast<std::size_t>(second.data - first.data) % pitch_bytes;
    return offset < first.row_bytes() || offset + second.row_bytes() > pitch_bytes;
  }

  [[nodiscard]] address_range range() const {
    return {data, static_cast<std::size_t>(height - 1) * pitch_bytes + row_bytes(), "cells"};
  }
};

/// Throws if the pointer is null or misaligned.
template <class T>
plane_view view_of(const field<T>& cells) {
  using cell = std::remove_const_t<T>;
  (void)address_range(cells.data(), static_cast<std::size_t>(cells.width()), "cells");
  return {reinterpret_cast<unsigned char*>(const_cast<cell*>(cells.data())),
          static_cast<std::size_t>(cells.pitch()) * sizeof(T), sizeof(T), cells.width(),
          cells.height()};
}

}  // namespace detail

/// What `fields` and `planes` return. Each of `Fields` is a cell type, or `T[Q]` for `Q` planes.
template <class... Fields>
struct fields_t {
  std::array<detail::plane_view, (std::size_t{0} + ... + detail::field_traits<Fields>::count)>
      views;
};

namespace detail {

template <class... Fields>
const fields_t<Fields...>& as_fields(const fields_t<Fields...>& given) {
  return given;
}

template <class T>
fields_t<T> as_fields(const field<T>& given) {
  return {{detail::view_of(given)}};
}

template <class Span, std::enable_if_t<is_mdspan<Span>, int> = 0>
fields_t<typename Span::element_type> as_fields(const Span& given) {
  return detail::as_fields(field(given));
}

template <class... As, class... Bs>
fields_t<As..., Bs...> operator+(const fields_t<As...>& first, const fields_t<Bs...>& second) {
  fields_t<As..., Bs...> both{};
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

/// The fields of one stencil. Each is a `field`, an `mdspan` of rank 2, or `planes`.
template <class First, class... More>
[[nodiscard]] auto fields(const First& first, const More&... more) {
  return detail::joined(first, more...);
}

/// A field with one array for each of its components, such as the populations of a lattice
/// Boltzmann model. An update receives an array of neighbourhoods, and returns an array of cells.
template <class T, std::size_t Count>
[[nodiscard]] fields_t<T[Count]> planes(const std::array<field<T>, Count>& each) {
  fields_t<T[Count]> all{};
  for (std::size_t k = 0; k < Count; ++k) all.views[k] = detail::view_of(each[k]);
  return all;
}

/// The same for one array, in which `Count` planes like `first` follow each other with no gap.
template <std::size_t Count, class T>
[[nodiscard]] fields_t<T[Count]> planes(const field<T>& first) {
  fields_t<T[Count]> all{};
  detail::plane_view next = detail::view_of(first);
  for (detail::plane_view& view : all.views) {
    view = next;
    next.data += next.pitch_bytes * static_cast<std::size_t>(next.height);
  }
  return all;
}

/// A coefficient field, or an `mdspan`, whose cell an update receives by value. It has no halo.
template <class Cells>
[[nodiscard]] auto pointwise(const Cells& cells) {
  const field given(cells);
  return pointwise_t<std::remove_const_t<std::remove_pointer_t<decltype(given.data())>>>{given};
}

}  // namespace onchip
