// How numbers, paragraphs and other people's text appear in reports and messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onchip::cli {

/// In double quotes, with control characters escaped and invalid UTF-8 replaced.
std::string quote(std::string_view text);

/// With a space for a tab, and U+FFFD for invalid UTF-8 and for other control characters.
std::string printable(std::string_view text);

inline constexpr std::string_view blanks = " \t\r\n";

/// Without `blanks` at either end.
std::string_view trimmed(std::string_view text);

/// With commas between thousands, whatever the locale.
std::string grouped(std::uint64_t number);

/// "1 entry", "1,024 entries".
std::string counted(std::uint64_t number, std::string_view one, std::string_view many);

/// "64 B", "2 KB", "4 MB": the largest binary unit that divides it.
std::string in_units(std::uint64_t bytes);

/// Wrapped at 80 columns, with `indent` before each line.
std::string paragraph(const std::string& text, std::string_view indent = "");

}  // namespace onchip::cli
