// Checks the sizes that a call is given: counts of any integer type, and grid and block shapes.
#pragma once

#include <cstddef>
#include <onchip/detail/core/text.hpp>
#include <onchip/error.cuh>
#include <type_traits>

namespace onchip::detail {

/// Narrows a size of any integer type, so that a negative or huge one cannot wrap to a valid one.
template <class Integer>
constexpr unsigned checked_size(Integer value, unsigned least, unsigned most, const char* what) {
  static_assert(std::is_integral_v<Integer>, "onchip: a size or a count must be an integer");
  const auto wide = static_cast<unsigned long long>(value);  // a negative value becomes huge
  if (wide < least || wide > most) {
    throw error(cudaErrorInvalidValue,
                text(what, " is ", value, ", but must be from ", least, " to ", most));
  }
  return static_cast<unsigned>(wide);
}

template <class Integer>
dim3 checked_shape(Integer size, unsigned least, dim3 most, const char* what) {
  return {checked_size(size, least, most.x, what)};
}

inline dim3 checked_shape(dim3 size, unsigned least, dim3 most, const char* what) {
  if (size.x < least || size.y < least || size.z < least || size.x > most.x || size.y > most.y ||
      size.z > most.z) {
    throw error(
        cudaErrorInvalidValue,
        text(what, " is (", size.x, ", ", size.y, ", ", size.z, "), but must be from (", least,
             ", ", least, ", ", least, ") to (", most.x, ", ", most.y, ", ", most.z, ")"));
  }
  return size;
}

template <class Size>
dim3 checked_block(Size size) {
  return detail::checked_shape(size, 1, {1024, 1024, 64}, "the size of a block");
}

template <class Size>
dim3 checked_grid(Size size, unsigned least) {
  return detail::checked_shape(size, least, {0x7fffffff, 65535, 65535}, "the size of a grid");
}

inline std::size_t volume(dim3 size) { return std::size_t{size.x} * size.y * size.z; }

}  // namespace onchip::detail
