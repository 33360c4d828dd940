// String helpers. Text from files and arguments must pass through `quote` or `printable` before it
// is printed, so that it cannot send control sequences to a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace onchip::cli {

/// In double quotes, with control characters escaped and invalid UTF-8 replaced.
std::string quote(std::string_view text);

/// Replaces a tab with a space, and invalid UTF-8 and other control characters with U+FFFD.
std::string printable(std::string_view text);

inline constexpr std::string_view blanks = " \t\r\n";

inline bool is_one_of(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_alpha(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// Removes the characters of `set` from both ends.
std::string_view trimmed(std::string_view text, std::string_view set = blanks);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// The first 40 names that are not empty, each in quotes.
std::string quoted_list(std::vector<std::string> names);

/// With commas between thousands, whatever the locale.
std::string grouped(std::uint64_t number);

/// "1 entry", "1,024 entries".
std::string counted(std::uint64_t number, std::string_view one, std::string_view many);

/// "64 B", "2 KB", "4 MB": the largest binary unit that divides it.
std::string in_units(std::uint64_t bytes);

/// Wrapped at 80 columns, with `indent` before each line.
std::string paragraph(const std::string& text, std::string_view indent = "");

}  // namespace onchip::cli
