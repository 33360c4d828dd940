// Helpers for throwing errors: building a message, and checking the sizes and shapes of a call.
#pragma once

#include <cstddef>
#include <onchip/error.cuh>
#include <string>
#include <type_traits>

namespace onchip::detail {

template <class Part>
void append(std::string& message, const Part& part) {
  if constexpr (std::is_integral_v<Part>) {
    message += std::to_string(part);
  } else {
    message += part;
  }
}

/// Joins strings and integers; `<sstream>` would cost every user compile time.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string message;
  (detail::append(message, parts), ...);
  return message;
}

/// Converts a size of any integer type to `unsigned`, and throws unless it is from `min` to `max`.
/// The check comes first, so that a negative or huge size cannot wrap to a valid one.
template <class Integer>
constexpr unsigned checked_size(Integer value, unsigned min, unsigned max, const char* what) {
  static_assert(std::is_integral_v<Integer>, "onchip: a size or a count must be an integer");
  const auto wide = static_cast<unsigned long long>(value);  // a negative value becomes huge
  if (wide < min || wide > max) {
    throw error(cudaErrorInvalidValue,
                text(what, " is ", value, ", but must be from ", min, " to ", max));
  }
  return static_cast<unsigned>(wide);
}

/// Keeps a size for a later check. One of 2^63 or more becomes negative, and so stays invalid.
template <class Integer>
constexpr long long widened_size(Integer value) {
  static_assert(std::is_integral_v<Integer>, "onchip: a size or a count must be an integer");
  return static_cast<long long>(value);
}

template <class Integer>
dim3 checked_shape(Integer size, unsigned min, dim3 max, const char* what) {
  return {checked_size(size, min, max.x, what)};
}

inline dim3 checked_shape(dim3 size, unsigned min, dim3 max, const char* what) {
  if (size.x < min || size.y < min || size.z < min || size.x > max.x || size.y > max.y ||
      size.z > max.z) {
    throw error(cudaErrorInvalidValue,
                text(what, " is (", size.x, ", ", size.y, ", ", size.z, "), but must be from (",
                     min, ", ", min, ", ", min, ") to (", max.x, ", ", max.y, ", ", max.z, ")"));
  }
  return size;
}

template <class Size>
dim3 checked_block(Size size) {
  return detail::checked_shape(size, 1, {1024, 1024, 64}, "the size of a block");
}

template <class Size>
dim3 checked_grid(Size size, unsigned min) {
  return detail::checked_shape(size, min, {0x7fffffff, 65535, 65535}, "the size of a grid");
}

inline std::size_t count_of(dim3 size) { return std::size_t{size.x} * size.y * size.z; }

}  // namespace onchip::detail
