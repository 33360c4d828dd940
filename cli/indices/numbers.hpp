// Parses numbers, and explains why one is not an index of the table.
#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace onchip::cli {

struct text_options {
  unsigned entries = 0;
  bool hex = false;                     ///< numbers are in hex even without 0x
  std::optional<std::string> column{};  ///< the name in a header, or the key in JSON
};

/// False for NaN.
template <class Number>
bool is_index(Number number, unsigned entries) {
  if constexpr (std::integral<Number>) {
    return std::cmp_greater_equal(number, 0) && std::cmp_less(number, entries);
  } else {
    const double value = number;
    return value >= 0 && value < entries && static_cast<unsigned>(value) == value;
  }
}

/// Parses hex, or decimal with an optional sign, fraction and exponent. A comma or a point starts
/// the fraction, and a space, an apostrophe or an underscore separates thousands. Returns NaN for a
/// number that is ambiguous, such as 1,024, and nothing for a word.
std::optional<double> parse_number(std::string_view field, bool hex = false);

/// Parses only the forms 1,024, 1,048,576 and 1,024.00, with `separator` in the comma's place.
std::optional<double> parse_grouped(std::string_view field, std::string_view separator);

std::string why_not_index(double number, std::string_view spelling, unsigned entries);
std::string why_not_index(std::string_view field, const text_options& options);

}  // namespace onchip::cli
