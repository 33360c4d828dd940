// Splits and quotes the words of command lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace onchip::cli::input {

using word_list = std::vector<std::string>;

/// As a POSIX shell does, but nothing is expanded. Throws if a quote is left open.
word_list split_command(std::string_view command);

/// As nvcc splits the value of -D: at commas that are neither in double quotes nor escaped.
word_list split_list(std::string_view list);

/// For a response file of gcc or clang.
std::string join_escaped(const word_list& words);

/// Whether neither a shell nor nvcc gives the character a meaning in a file's name.
bool is_plain(char c);

}  // namespace onchip::cli::input
