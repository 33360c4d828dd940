// The boundary conditions of both axes of a field.
#pragma once

#include <onchip/detail/stencil/field.cuh>
#include <onchip/error.cuh>

namespace onchip {

/// `boundary::clamped`, `{boundary::fixed, 20.0F}` or, with one for each axis,
/// `{boundary::periodic, boundary::fixed, 20.0F}`. The fixed value is `T{}` unless it is given.
template <class T>
struct boundaries {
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

  boundary x;
  boundary y;
  T value;
};

}  // namespace onchip
