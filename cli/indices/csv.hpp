// A tokenizer for delimiter-separated values, with quoting as in RFC 4180. Unlike a CSV library's,
// it takes several delimiters at once and runs of blanks, and it counts lines for messages.
#pragma once

#include <fmt/format.h>

#include <array>
#include <stdexcept>

#include "common/strings.hpp"

namespace onchip::cli {

struct csv_dialect {
  std::string_view delimiters;  ///< each one ends a field, even an empty field
  bool blanks_separate;         ///< otherwise blanks are only trimmed from the ends of a field
};

struct text_position {
  std::uint64_t line = 1;
  std::size_t offset = 0;  ///< in bytes
};

struct text_field {
  std::string_view text;
  std::uint64_t line = 0;    ///< on which its row starts
  std::uint64_t column = 0;  ///< counted from 1
};

[[noreturn]] inline void fail_at_line(std::uint64_t line, std::string_view problem) {
  throw std::runtime_error(fmt::format("line {}: {}", line, problem));
}

[[noreturn]] inline void fail_at_field(const text_field& at, std::string_view problem) {
  throw std::runtime_error(fmt::format("line {}, field {}: {}", at.line, at.column, problem));
}

/// Whether the character at `at` ends a line. Of CR LF, only the CR counts.
inline bool ends_line(std::string_view text, std::size_t at) {
  return text[at] == '\r' || (text[at] == '\n' && (at == 0 || text[at - 1] != '\r'));
}

/// Call `next_row`, and then `next_field` until it returns false. Fields are read one at a time
/// because a single line may be the whole file.
class csv_reader {
 public:
  /// A sample may end within quotes. Any other text that does so is an error.
  csv_reader(std::string_view text, csv_dialect dialect, text_position start,
             bool is_sample = false)
      : row(start), text_(text), dialect_(dialect), at_(start), is_sample_(is_sample) {
    kinds_[' '] = kinds_['\t'] = kinds_['\f'] = kinds_['\v'] = kind::blank;
    for (const char c : dialect.delimiters) kinds_[static_cast<unsigned char>(c)] = kind::delimiter;
    kinds_['\r'] = kinds_['\n'] = kind::line_end;
  }

  /// Skips blank lines. Returns false at the end of the text.
  bool next_row() {
    for (skip_blanks(); next_kind() == kind::line_end; skip_blanks()) {
      if (at_end()) return false;
      step();
      row = at_;
    }
    const std::string_view start = text_.substr(at_.offset, 2);
    is_comment = start[0] == '#' && (start.size() == 1 || is_one_of(start[1], " \r\n"));
    if (is_comment) step();
    field = {{}, row.line, 0};
    return has_field_ = true;
  }

  bool next_field() {
    if (!has_field_) return false;
    ++field.column;
    skip_blanks();
    const std::size_t start = at_.offset;
    const bool quoted = !is_comment && !at_end() && text_[start] == '"';
    if (quoted) skip_quoted();
    std::size_t end = at_.offset;
    do {
      while (next_kind() == kind::plain) end = ++at_.offset;
      skip_blanks();
    } while (!dialect_.blanks_separate && next_kind() == kind::plain);
    field.text = {text_.data() + start, end - start};
    has_field_ = next_kind() != kind::line_end;
    if (next_kind() == kind::delimiter) ++at_.offset;
    // pandas writes a missing value in a single column as "". It keeps its quotes, so that the row
    // is not skipped as empty.
    const bool is_missing = field.column == 1 && !has_field_ && field.text == R"("")";
    if (quoted && !is_missing && field.text.ends_with('"')) {
      field.text = trimmed(field.text.substr(1, field.text.size() - 2));
    }
    return true;
  }

  /// Whether the row stops with neither a line end nor a blank, as in a file that is cut off.
  [[nodiscard]] bool may_be_cut_off() const { return at_end() && !is_one_of(text_.back(), blanks); }

  text_position row;
  bool is_comment = false;  ///< the row starts with "# ", which is not among its fields
  text_field field;         ///< without its outer quotes and blanks

 private:
  enum class kind : std::uint8_t { plain, blank, delimiter, line_end };

  [[nodiscard]] bool at_end() const { return at_.offset == text_.size(); }
  [[nodiscard]] kind next_kind() const {
    return at_end() ? kind::line_end : kinds_[static_cast<unsigned char>(text_[at_.offset])];
  }

  void step() { at_.line += ends_line(text_, at_.offset++) ? 1U : 0U; }

  void skip_blanks() {
    while (next_kind() == kind::blank) ++at_.offset;
  }

  /// A doubled quote needs no case of its own: it closes the quotes and opens them again.
  void skip_quoted() {
    for (bool open = false; open || text_.substr(at_.offset).starts_with('"'); step()) {
      if (at_end() && is_sample_) return;
      if (at_end()) fail_at_field(field, "the file ends within quotes");
      open = open != (text_[at_.offset] == '"');
    }
  }

  std::string_view text_;
  csv_dialect dialect_;
  text_position at_;
  bool is_sample_;
  bool has_field_ = false;
  std::array<kind, 256> kinds_{};
};

}  // namespace onchip::cli
