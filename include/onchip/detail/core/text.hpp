// Builds the messages of errors.
#pragma once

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

}  // namespace onchip::detail
