#include "indices/text_list.hpp"

#include <fmt/format.h>

#include <cctype>

#include "common/wording.hpp"
#include "indices/text_indices.hpp"
#include "indices/text_layout.hpp"
#include "indices/text_rows.hpp"

namespace onchip::cli {
namespace {

constexpr std::string_view opening_brackets = "[({";
constexpr std::string_view closing_brackets = "])}";

bool starts_name(char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; }

/// Whether it starts with a bracket, or with a call such as `array(`.
bool opens_list(std::string_view text) {
  text = trimmed(text);
  const std::size_t bracket = text.find_first_of("[({ \t,;\"");
  if (bracket == std::string_view::npos) return false;
  return bracket == 0 ? opening_brackets.find(text[0]) != std::string_view::npos
                      : text[bracket] == '(' && starts_name(text[0]);
}

/// Brackets in a title or a header have numbers after them that none enclose.
bool encloses_all_numbers(std::string_view text) {
  int depth = 0;
  bool in_comment = false;
  char last = ' ';
  for (const char c : text) {
    in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
    if (in_comment) continue;
    if (opening_brackets.find(c) != std::string_view::npos) ++depth;
    if (closing_brackets.find(c) != std::string_view::npos) --depth;
    if (depth == 0 && c >= '0' && c <= '9' && !starts_name(last)) return false;
    last = c;
  }
  return true;
}

/// Takes the text in pieces. Each outermost list is a row, and so is a count above the first.
class list_reader {
 public:
  list_reader(std::uint64_t line, text_indices& indices) : indices_(indices), line_(line) {}

  void feed(std::string_view text) {
    for (const char c : text) {
      step(c);
      last_ = c;
    }
  }

  void finish() {
    step(' ');
    if (!open_.empty()) {
      fail_at_field(line_, 0,
                    fmt::format("the file ends before a closing {}; is it cut off?", open_.back()));
    }
  }

 private:
  void step(char c) {
    if (c == '\n' || c == '\r') {
      end_line(c);
    } else if (in_comment_ || (c == '#' && word_.empty())) {
      in_comment_ = true;
    } else if (const std::size_t kind = opening_brackets.find(c); kind != std::string_view::npos) {
      open(closing_brackets[kind]);
    } else if (closing_brackets.find(c) != std::string_view::npos) {
      close(c);
    } else if (c == ',' || c == ';') {
      separate();
    } else if (c == ' ' || c == '\t') {
      end_word();
    } else if (c == '=' && open_.ends_with(')') && !word_.empty() && starts_name(word_[0])) {
      word_.clear();
      if (keywords_at_ == 0) keywords_at_ = open_.size();
    } else if (word_.size() < max_field_bytes) {
      word_ += c;
    }
  }

  void end_line(char c) {
    end_word();
    if (open_.empty()) indices_.end_row();
    if (c == '\r' || last_ != '\r') ++line_;
    field_ = 0;
    in_comment_ = false;
  }

  void open(char closing) {
    constexpr std::size_t deepest = 100;
    if (closing == ')' && !word_.empty() && starts_name(word_[0])) word_.clear();  // a call's name
    end_word();
    if (open_.size() == deepest) fail_at_field(line_, 0, "the lists are nested too deeply");
    open_ += closing;
    has_opened_ = true;
    needs_value_ = true;
  }

  void close(char c) {
    end_word();
    if (!open_.ends_with(c)) fail_at_field(line_, 0, fmt::format("a {} closes no bracket", c));
    if (open_.size() == keywords_at_) keywords_at_ = 0;
    open_.pop_back();
    if (open_.empty()) indices_.end_row();
    needs_value_ = false;
  }

  void separate() {
    end_word();
    if (needs_value_) indices_.add("", line_, field_ + 1);
    needs_value_ = true;
  }

  void end_word() {
    if (word_.empty()) return;
    ++field_;
    if (keywords_at_ == 0) add(word_);
    word_.clear();
    needs_value_ = false;
  }

  void add(std::string_view word) {
    if (word == "...") {
      fail_at_field(line_, field_,
                    "\"...\" stands for indices that were not printed; print the array's tolist(), "
                    "or use numpy.save");
    }
    if (open_.ends_with('}') && word.find(':') != std::string_view::npos) {
      fail_at_field(
          line_, field_,
          quote(word) +
              " is a key. Save the list alone, or the object as JSON with nothing above it");
    }
    if (open_.empty() && has_opened_) {
      fail_at_field(line_, field_, quote(word) + " stands outside the brackets; remove it");
    }
    if (word.size() > 1 && (word[0] == '"' || word[0] == '\'') && word.back() == word[0]) {
      word = word.substr(1, word.size() - 2);
    }
    indices_.add(word, line_, field_);
  }

  text_indices& indices_;
  std::uint64_t line_;
  std::uint64_t field_ = 0;
  std::string word_;
  std::string open_;             // the brackets that must follow, the innermost last
  std::size_t keywords_at_ = 0;  // the depth of a call in which `dtype=` or the like has come
  bool has_opened_ = false;
  bool needs_value_ = false;
  bool in_comment_ = false;
  char last_ = 0;
};

}  // namespace

std::optional<text_place> find_list(std::string_view top) {
  std::optional<text_place> count;
  for (const text_row& row : rows_in(top, any_separator, 0)) {
    text_place start = row.place;
    std::string_view line = top.substr(start.offset);
    line = line.substr(0, line.find_first_of("\r\n"));
    // A name may come first, as in `indices = [` or `int indices[64] = {`.
    const std::size_t label = opens_list(line) ? 0 : line.find_first_of("=:") + 1;
    if (opens_list(line.substr(label))) {
      start.offset += label;
      if (!encloses_all_numbers(top.substr(start.offset))) return {};
      return count ? count : start;
    }
    const std::size_t numbers = row.numbers(false);
    if (count || numbers > leading_sizes::most_dimensions) return {};
    if (2 * numbers > row.filled()) count = start;
  }
  return {};
}

std::string read_list(std::string_view top, text_place start, text_source& rest,
                      const text_request& asked, const index_sink& sink) {
  text_indices indices(asked, 0, sizes_in::own_row, sink);
  list_reader reader(start.line, indices);
  const bool has_title = !trimmed(top.substr(0, start.offset)).empty();
  for (std::string_view piece = top.substr(start.offset); !piece.empty();
       piece = rest.next(max_top_bytes)) {
    reader.feed(piece);
  }
  reader.finish();
  return joined_notes(has_title ? fmt::format("the list from line {}", start.line) : "",
                      indices.finish());
}

}  // namespace onchip::cli
