// The boundary conditions of a stencil.
#pragma once

#include <array>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/error.cuh>
#include <optional>
#include <type_traits>

namespace onchip {

/// The fixed value of a stencil with several fields: `{a, b}`, or one value if all have its type.
template <class First, class... More>
struct field_values {
  field_values() = default;
  field_values(const First& first, const More&... more) : each{{first}, {more}...} {}

  template <class Same = First, std::enable_if_t<(std::is_same_v<Same, More> && ...), int> = 0>
  field_values(const First& all) : each{{all}, {More(all)}...} {}

  detail::tuple<First, More...> each{};
};

namespace detail {

/// One side: `boundary::mirrored`, or `{boundary::fixed, 20.0F}`.
template <class T>
struct side_boundary {
  side_boundary(boundary given) : kind(given), value{} {}

  // NOLINTNEXTLINE(modernize-pass-by-value): a cell has nothing to move
  side_boundary(boundary given, const T& fixed_value) : kind(given), value(fixed_value) {
    if (kind != boundary::fixed) {
      throw error(cudaErrorInvalidValue,
                  "a value was given for a side that does not have boundary::fixed, so nothing "
                  "would read it. Leave the value out, or make the side fixed");
    }
  }

  boundary kind;
  T value;
};

}  // namespace detail

/// `boundary::clamped`, `{boundary::fixed, 20.0F}` or, with one for each axis,
/// `{boundary::periodic, boundary::fixed, 20.0F}`. Four of the first two forms give the left,
/// right, top and bottom. A fixed value is `T{}` unless it is given.
template <class T>
struct boundaries {
  using side = detail::side_boundary<T>;

  boundaries(boundary both) : boundaries(both, both) {}
  boundaries(boundary both, const T& fixed_value) : boundaries(both, both, fixed_value) {}
  boundaries(boundary left_and_right, boundary top_and_bottom)
      : x(left_and_right), y(top_and_bottom), value{} {}

  // NOLINTNEXTLINE(modernize-pass-by-value): a cell has nothing to move
  boundaries(boundary left_and_right, boundary top_and_bottom, const T& fixed_value)
      : x(left_and_right), y(top_and_bottom), value(fixed_value) {
    if (x != boundary::fixed && y != boundary::fixed) {
      throw error(cudaErrorInvalidValue,
                  "a boundary value was given, but neither axis has boundary::fixed, so nothing "
                  "would read it. Leave the value out, or make an axis fixed");
    }
  }

  boundaries(const side& left, const side& right, const side& top, const side& bottom)
      : x(left.kind), y(top.kind), value(left.value), sides({{left, right, top, bottom}}) {
    if ((x == boundary::periodic) != (right.kind == boundary::periodic) ||
        (y == boundary::periodic) != (bottom.kind == boundary::periodic)) {
      throw error(cudaErrorInvalidValue,
                  "one side is periodic, but the opposite side is not. The order is left, right, "
                  "top, bottom");
    }
  }

  /// The boundary of the left (0), right (1), top (2) or bottom (3).
  [[nodiscard]] side at(std::size_t which) const {
    if (sides) return (*sides)[which];
    const boundary kind = which < detail::top_side ? x : y;
    return kind == boundary::fixed ? side(kind, value) : side(kind);
  }

  boundary x;
  boundary y;
  T value;
  std::optional<std::array<side, 4>> sides;  ///< if set, it replaces the three members above
};

}  // namespace onchip
