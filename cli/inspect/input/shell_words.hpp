// Splits the words of command lines.
#pragma once

#include <stdexcept>
#include <utility>

#include "common/strings.hpp"

namespace onchip::cli::input {

using word_list = std::vector<std::string>;

/// Splits as a POSIX shell does, but expands nothing. Throws if a quote is left open.
inline word_list split_command(std::string_view command) {
  word_list words;
  bool in_word = false;
  char open_quote = 0;
  for (std::size_t at = 0; at < command.size(); ++at) {
    const char c = command[at];
    const bool escapes = c == '\\' && at + 1 < command.size() && open_quote != '\'' &&
                         (open_quote == 0 || is_one_of(command[at + 1], "$`\"\\\n"));
    if (escapes && command[++at] == '\n') continue;
    if (open_quote == 0 && is_one_of(c, blanks)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (open_quote == 0 && is_one_of(c, "'\"")) {
      open_quote = c;
    } else if (open_quote == c) {
      open_quote = 0;
    } else {
      words.back() += command[at];
    }
  }
  if (open_quote != 0) throw std::runtime_error("a quote is not closed");
  return words;
}

/// As nvcc splits the value of -D: at commas that are neither in double quotes nor escaped.
inline word_list split_list(std::string_view list) {
  word_list items(1);
  bool in_quotes = false;
  for (std::size_t at = 0; at < list.size(); ++at) {
    const char c = list[at];
    if (c == '\\' && at + 1 < list.size()) ++at;
    if (c == '"') in_quotes = !in_quotes;
    if (c == ',' && !in_quotes) {
      items.emplace_back();
    } else {
      items.back() += list[at];
    }
  }
  std::erase(items, "");
  return items;
}

/// Whether the character can stand in a file name without a shell or nvcc interpreting it.
inline bool is_plain(char c) {
  return (c & 0x80) != 0 || is_alpha(c) || is_digit(c) || is_one_of(c, "/._-+");
}

}  // namespace onchip::cli::input
