// The boundary conditions of a stencil.
#pragma once

#include <array>
#include <onchip/detail/core/errors.hpp>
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
  side_boundary(boundary given, const T& fixed_value)
      : kind(given), value(fixed_value), has_value(true) {}

  boundary kind;
  T value;
  bool has_value = false;
};

}  // namespace detail

/// `boundary::clamped`, `{boundary::fixed, 20.0F}` or, with one for each axis,
/// `{boundary::periodic, boundary::fixed, 20.0F}`. A list of the first two forms gives each axis
/// its own, or each side: the left, right, top and bottom, and the front and back of a volume. A
/// fixed value is `T{}` unless it is given.
template <class T>
struct boundaries {
  using side = detail::side_boundary<T>;

  boundaries(boundary all) : x(all), y(all), z(all), value{} {}
  boundaries(boundary all, const T& fixed_value) : boundaries(0, {all, all, all}, fixed_value) {}

  boundaries(boundary left_and_right, boundary top_and_bottom)
      : x(left_and_right), y(top_and_bottom), z(y), value{}, axes(2) {}
  boundaries(boundary left_and_right, boundary top_and_bottom, const T& fixed_value)
      : boundaries(2, {left_and_right, top_and_bottom, top_and_bottom}, fixed_value) {}

  boundaries(boundary left_and_right, boundary top_and_bottom, boundary front_and_back)
      : x(left_and_right), y(top_and_bottom), z(front_and_back), value{}, axes(3) {}
  boundaries(boundary left_and_right, boundary top_and_bottom, boundary front_and_back,
             const T& fixed_value)
      : boundaries(3, {left_and_right, top_and_bottom, front_and_back}, fixed_value) {}

  boundaries(const side& along_x, const side& along_y)
      : boundaries(along_x, along_x, along_y, along_y) {}
  boundaries(const side& along_x, const side& along_y, const side& along_z)
      : boundaries(along_x, along_x, along_y, along_y, along_z, along_z) {}

  boundaries(const side& left, const side& right, const side& top, const side& bottom)
      : boundaries(left, right, top, bottom, top, bottom) {
    axes = 2;
  }

  boundaries(const side& left, const side& right, const side& top, const side& bottom,
             const side& front, const side& back)
      : x(left.kind),
        y(top.kind),
        z(front.kind),
        value(left.value),
        axes(3),
        sides({{left, right, top, bottom, front, back}}) {}

  /// The boundary of the left (0), right (1), top (2), bottom (3), front (4) or back (5).
  [[nodiscard]] side at(std::size_t which) const {
    if (sides) return (*sides)[which];
    const boundary kind = which < detail::top_side ? x : which < detail::front_side ? y : z;
    return kind == boundary::fixed ? side(kind, value) : side(kind);
  }

  boundary x;
  boundary y;
  boundary z;
  T value;
  int axes = 0;  ///< for how many it was given, or 0 if it has one kind for any number
  bool has_value = false;

  /// If set, it replaces `x`, `y`, `z` and `value`.
  std::optional<std::array<side, detail::side_count>> sides;

 private:
  // NOLINTNEXTLINE(modernize-pass-by-value): a cell has nothing to move
  boundaries(int count, std::array<boundary, 3> kinds, const T& fixed_value)
      : x(kinds[0]), y(kinds[1]), z(kinds[2]), value(fixed_value), axes(count), has_value(true) {}
};

namespace detail {

using side_kinds = std::array<boundary, side_count>;

/// Throws if the boundaries contradict each other or the rank. Their constructors leave that to the
/// stencil, so that across MPI ranks all throw.
template <class T>
side_kinds kinds_of(const boundaries<T>& edges, int rank) {
  if (edges.axes != 0 && edges.axes != rank) {
    throw error(cudaErrorInvalidValue,
                text("the boundaries are for ", edges.axes, " axes, but the stencil has ", rank,
                     ". Give one for all sides, one for each axis, or one for each side"));
  }
  side_kinds kinds{};
  bool has_fixed_side = false;
  for (std::size_t side = 0; side < side_count; ++side) {
    kinds[side] = edges.at(side).kind;
    has_fixed_side = has_fixed_side || kinds[side] == boundary::fixed;
    if (edges.at(side).has_value && kinds[side] != boundary::fixed) {
      throw error(cudaErrorInvalidValue,
                  "a value was given for a side that does not have boundary::fixed, so nothing "
                  "would read it. Leave the value out, or make the side fixed");
    }
    if (side % 2 == 1 &&
        (kinds[side] == boundary::periodic) != (kinds[side - 1] == boundary::periodic)) {
      throw error(cudaErrorInvalidValue,
                  "one side is periodic, but the opposite side is not. The order is left, right, "
                  "top, bottom and, for a volume, front, back");
    }
  }
  if (edges.has_value && !has_fixed_side) {
    throw error(cudaErrorInvalidValue,
                "a boundary value was given, but no axis has boundary::fixed, so nothing would "
                "read it. Leave the value out, or make an axis fixed");
  }
  return kinds;
}

}  // namespace detail
}  // namespace onchip
