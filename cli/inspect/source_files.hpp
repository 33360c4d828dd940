// Caches the user's source files, for ignore comments, excerpts, names and edits.
#pragma once

#include <algorithm>
#include <filesystem>
#include <map>

#include "common/files.hpp"
#include "common/strings.hpp"

namespace onchip::cli {

inline bool is_in_name(char c) { return is_alpha(c) || is_digit(c) || c == '_'; }

/// The length of the C++ string or character literal at `at`, or 0 if none starts there.
inline std::size_t literal_length(std::string_view text, std::size_t at) {
  if (text[at] == '"' && text.substr(0, at).ends_with('R')) {
    const std::string_view delimiter = text.substr(at + 1, text.substr(at + 1, 17).find('('));
    const std::size_t end = text.find(')' + std::string(delimiter.substr(0, 16)) + '"', at);
    if (end != std::string_view::npos) return end + delimiter.size() + 2 - at;
  }
  const bool separates_digits =
      at > 0 && is_in_name(text[at - 1]) && !is_one_of(text[at - 1], "LuU");
  if (text[at] != '"' && (text[at] != '\'' || separates_digits)) return 0;
  std::size_t end = at + 1;
  while (end < text.size() && text[end] != text[at] && text[end] != '\n') {
    end += text[end] == '\\' ? 2U : 1U;
  }
  return end + 1 - at;
}

/// Returns C++ with the same length and lines, in which comments are blanks and literals are
/// quotes.
inline std::string without_comments(std::string_view text) {
  std::string code(text);
  for (std::size_t at = 0; at < text.size();) {
    std::size_t end = at + literal_length(text, at);
    const char filler = end > at ? '"' : ' ';
    if (text.substr(at, 2) == "//") end = text.find_first_of("\r\n", at);
    if (text.substr(at, 2) == "/*") end = std::min(text.find("*/", at + 2), text.size()) + 2;
    if (end == at) ++at;
    for (; at < std::min(end, text.size()); ++at) code[at] = text[at] == '\n' ? '\n' : filler;
  }
  return code;
}

class source_file {
 public:
  /// A file that cannot be read is empty. PTX may come from another machine, and name any path.
  explicit source_file(const std::string& name) {
    try {
      if (std::filesystem::is_regular_file(name)) text_ = read_file(name, max_bytes);
    } catch (const std::runtime_error&) {
      text_.clear();
    }
    for (std::size_t at = 0; at < text_.size();
         at = std::min(text_.find('\n', at), text_.size()) + 1) {
      starts_.push_back(at);
    }
  }

  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] unsigned lines() const { return static_cast<unsigned>(starts_.size()); }

  /// The text after `without_comments`.
  std::string_view code() {
    if (code_.empty()) code_ = without_comments(text_);
    return code_;
  }

  /// The offset of a line and a column, which count from 1, or the end if there is no such line.
  [[nodiscard]] std::size_t offset_of(unsigned line, unsigned column = 1) const {
    if (line < 1 || line > lines()) return text_.size();
    return std::min(starts_[line - 1] + std::max(column, 1U) - 1, text_.size());
  }

  [[nodiscard]] unsigned line_at(std::size_t offset) const {
    return static_cast<unsigned>(std::ranges::upper_bound(starts_, offset) - starts_.begin());
  }

  /// With its line end. Empty if there is no such line.
  [[nodiscard]] std::string_view line(unsigned number) const {
    if (number == 0) return {};
    return text().substr(offset_of(number), offset_of(number + 1) - offset_of(number));
  }

 private:
  static constexpr std::size_t max_bytes = std::size_t{64} << 20;

  std::string text_;
  std::string code_;
  std::vector<std::size_t> starts_;
};

class source_files {
 public:
  source_file& operator[](const std::string& name) {
    return files_.try_emplace(name, name).first->second;
  }

 private:
  std::map<std::string, source_file> files_;
};

}  // namespace onchip::cli
