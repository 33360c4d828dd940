#include "indices/numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <memory>

#include "common/strings.hpp"

namespace onchip::cli {
namespace {

constexpr std::size_t max_field_bytes = 256;
constexpr double ambiguous = std::numeric_limits<double>::quiet_NaN();

/// Parses all of `text`, which must have no sign. An overflow gives the largest double.
template <class Number>
std::optional<double> parse_as(std::string_view text, auto... base) {
  Number number{};
  const char* const last = std::to_address(text.end());
  const auto [end, problem] = std::from_chars(std::to_address(text.begin()), last, number, base...);
  if (text.empty() || text[0] == '-' || end != last) return {};
  return problem == std::errc{} ? static_cast<double>(number) : std::numeric_limits<double>::max();
}

std::optional<double> parse_magnitude(std::string_view text, bool hex) {
  const bool prefixed = text.starts_with("0x") || text.starts_with("0X");
  if (prefixed || hex) return parse_as<std::uint64_t>(text.substr(prefixed ? 2 : 0), 16);
  if (const auto whole = parse_as<std::uint64_t>(text)) return whole;
  if (parse_grouped(text, ",")) return ambiguous;
  std::string with_point(text);
  std::ranges::replace(with_point, ',', '.');
  if (const auto number = parse_as<double>(with_point)) return number;
  // The last four are the typographic apostrophe and the no-break, narrow and thin spaces.
  for (const char* separator : {" ", "'", "_", "\u2019", "\u00A0", "\u202F", "\u2009"}) {
    if (const auto whole = parse_grouped(text, separator)) return whole;
  }
  return parse_grouped(text, ".") ? std::optional(ambiguous) : std::nullopt;
}

}  // namespace

std::optional<double> parse_number(std::string_view field, bool hex) {
  if (field.size() >= max_field_bytes) return {};
  const bool negative = field.starts_with('-');
  const auto magnitude =
      parse_magnitude(field.substr(negative || field.starts_with('+') ? 1 : 0), hex);
  return magnitude && negative ? -*magnitude : magnitude;
}

std::optional<double> parse_grouped(std::string_view field, std::string_view separator) {
  const std::size_t lead = field.substr(0, 3 + separator.size()).find(separator);
  if (lead == std::string_view::npos || lead == 0 || field[0] == '0') return {};
  const std::size_t mark = field.find_last_not_of('0');  // of a fraction that has only zeros
  if (is_one_of(field[mark], ".,") && field[mark] != separator[0] && mark + 1 < field.size()) {
    field = field.substr(0, mark);
  }
  std::string digits(field.substr(0, lead));
  for (field.remove_prefix(digits.size()); !field.empty();
       field.remove_prefix(separator.size() + 3)) {
    if (!field.starts_with(separator) || field.size() < separator.size() + 3) return {};
    digits += field.substr(separator.size(), 3);
  }
  return parse_as<std::uint64_t>(digits);
}

std::string why_not_index(double number, std::string_view spelling, unsigned entries) {
  if (!std::isfinite(number) || number != std::floor(number)) {
    return fmt::format("{} is not a whole number", spelling);
  }
  return fmt::format("index {} is outside the table, whose indices are 0 to {}", spelling,
                     entries - 1);
}

std::string why_not_index(std::string_view field, const text_options& options) {
  if (field.empty() || field == R"("")") return "the cell is empty, so an index is missing";
  field = field.substr(0, max_field_bytes);
  const std::string excerpt =
      fmt::format("{:.40}{}", printable(field), field.size() > 40 ? "..." : "");
  if (parse_grouped(field, ",") || parse_grouped(field, ".")) {
    return quote(excerpt) +
           " may have a thousands separator or a fraction; save whole numbers without either";
  }
  if (const auto number = parse_number(field, options.hex)) {
    return why_not_index(*number, excerpt, options.entries);
  }
  return fmt::format(
      "{} is not a number{}", quote(excerpt),
      parse_number(field, true) ? "; for hex without 0x, give --index-type hex" : "");
}

}  // namespace onchip::cli
