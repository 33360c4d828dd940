// Splits the words of command lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onchip::cli::input {

using word_list = std::vector<std::string>;

/// Splits as a POSIX shell does, but expands nothing. Throws if a quote is left open.
word_list split_command(std::string_view command);

/// As nvcc splits the value of -D: at commas that are neither in double quotes nor escaped.
word_list split_list(std::string_view list);

/// Whether the character can stand in a file name without a shell or nvcc interpreting it.
bool is_plain(char c);

}  // namespace onchip::cli::input
