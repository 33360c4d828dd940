#include "indices/text_numbers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <memory>

#include "common/wording.hpp"
#include "indices/items.hpp"
#include "indices/text_fields.hpp"

namespace onchip::cli {
namespace {

constexpr double huge = std::numeric_limits<double>::max();

/// These start no fraction. The last four are the typographic apostrophe and three kinds of space.
constexpr std::array only_for_thousands{" ", "'", "_", "\u2019", "\u00A0", "\u202F", "\u2009"};

/// Of all the text, which has no sign.
template <class Number, class... Base>
std::optional<double> parsed(std::string_view text, Base... base) {
  Number number{};
  const char* const last = std::to_address(text.end());
  const auto [end, problem] = std::from_chars(std::to_address(text.begin()), last, number, base...);
  if (text.empty() || text[0] == '-' || end != last) return {};
  return problem == std::errc{} ? static_cast<double>(number) : huge;
}

std::optional<double> magnitude_in(std::string_view text, bool hex, char thousands) {
  const bool prefixed = text.starts_with("0x") || text.starts_with("0X");
  if (prefixed || hex) return parsed<std::uint64_t>(text.substr(prefixed ? 2 : 0), 16);
  if (const auto whole = parsed<std::uint64_t>(text)) return whole;
  if (thousands != 0) {
    if (const auto whole = with_thousands(text, {&thousands, 1})) return whole;
  }
  if (with_thousands(text, ",")) return std::numeric_limits<double>::quiet_NaN();
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  if (const auto number = parsed<double>(pointed)) return number;
  for (const char* separator : only_for_thousands) {
    if (const auto whole = with_thousands(text, separator)) return whole;
  }
  if (with_thousands(text, ".")) return std::numeric_limits<double>::quiet_NaN();
  return {};
}

}  // namespace

std::optional<double> number_in(std::string_view field, bool hex, char thousands) {
  if (field.size() >= max_field_bytes) return {};
  const bool negative = field.starts_with('-');
  const auto magnitude =
      magnitude_in(field.substr(negative || field.starts_with('+') ? 1 : 0), hex, thousands);
  return magnitude && negative ? -*magnitude : magnitude;
}

std::string_view whole_part(std::string_view field, std::string_view thousands) {
  const std::size_t mark = field.find_last_not_of('0');
  const bool starts_fraction = mark != std::string_view::npos && mark + 1 < field.size() &&
                               (field[mark] == '.' || field[mark] == ',') &&
                               field[mark] != thousands[0];
  return starts_fraction ? field.substr(0, mark) : field;
}

std::optional<double> with_thousands(std::string_view field, std::string_view separator) {
  const std::size_t lead = field.substr(0, 3 + separator.size()).find(separator);
  if (lead == std::string_view::npos || lead == 0 || field[0] == '0') return {};
  field = whole_part(field, separator);
  std::string digits(field.substr(0, lead));
  for (field.remove_prefix(digits.size()); !field.empty();
       field.remove_prefix(separator.size() + 3)) {
    if (!field.starts_with(separator) || field.size() < separator.size() + 3) return {};
    digits += field.substr(separator.size(), 3);
  }
  return parsed<std::uint64_t>(digits);
}

std::string complaint_about(std::string_view field, const text_request& asked, char thousands) {
  constexpr std::size_t most_shown = 40;
  const std::string shown =
      fmt::format("{:.{}}{}", printable(field), most_shown, field.size() > most_shown ? "..." : "");
  if (field.empty()) return "the cell is empty, so an index is missing";
  if (thousands == 0 && (with_thousands(field, ",") || with_thousands(field, "."))) {
    return fmt::format(
        "{} may have a thousands separator or a fraction; save whole numbers without either",
        quote(shown));
  }
  if (const auto number = number_in(field, asked.hex, thousands)) {
    return complaint_about(*number, shown, asked.entries);
  }
  return fmt::format("{} is not a number{}", quote(shown),
                     number_in(field, true) ? "; for hex without 0x, give --index-type hex" : "");
}

void fail_at_field(std::uint64_t line, std::uint64_t field, std::string_view problem) {
  if (field == 0) throw std::runtime_error(fmt::format("line {}: {}", line, problem));
  throw std::runtime_error(fmt::format("line {}, field {}: {}", line, field, problem));
}

}  // namespace onchip::cli
