// Scans numbers in brackets: a JSON array, a C initialiser, or what Python, NumPy or PyTorch
// prints. Only the first of these is JSON, so a JSON parser cannot do the job.
#pragma once

#include "indices/csv.hpp"

namespace onchip::cli {

/// Calls `out.add(field)` for each value, and `out.end_row()` after each outermost list and after a
/// count above the first.
template <class Receiver>
class list_scanner {
 public:
  explicit list_scanner(Receiver& out) : out_(out) {}

  void scan(std::string_view text, text_position start) {
    field_.line = start.line;
    for (std::size_t at = start.offset, end = 0; at < text.size(); at = end) {
      end = at + 1;
      if (text[at] == '#') {
        end = text.find_first_of("\r\n", at);
      } else if (ends_line(text, at)) {
        if (closers_.empty()) out_.end_row();
        field_ = {{}, field_.line + 1, 0};
      } else if (is_punctuation(text[at])) {
        punctuation(text[at]);
      } else {
        while (end < text.size() && !is_punctuation(text[end])) ++end;
        word(text.substr(at, end - at), text.substr(end).starts_with('('));
      }
    }
    if (!closers_.empty())
      fail("the file ends before a closing {}; is it cut off?", closers_.back());
  }

 private:
  static bool is_punctuation(char c) { return !is_digit(c) && is_one_of(c, ", \n\r\t;[](){}"); }

  void punctuation(char c) {
    constexpr std::size_t max_depth = 100;
    if (c == ',' || c == ';') {
      if (needs_value_) out_.add({"", field_.line, field_.column + 1});
      needs_value_ = true;
    } else if (c == '[' || c == '(' || c == '{') {
      if (closers_.size() == max_depth) fail("the lists are nested too deeply at a {}", c);
      closers_ += c == '[' ? ']' : c == '(' ? ')' : '}';
      has_opened_ = needs_value_ = true;
    } else if (c == ']' || c == ')' || c == '}') {
      if (!closers_.ends_with(c)) fail("a {} closes no bracket", c);
      if (closers_.size() == keywords_depth_) keywords_depth_ = 0;
      closers_.pop_back();
      if (closers_.empty()) out_.end_row();
      needs_value_ = false;
    }
  }

  /// Skips the name of a call such as `array(`, and that call's keyword arguments.
  void word(std::string_view text, bool before_parenthesis) {
    needs_value_ = false;
    if (keywords_depth_ == 0 && is_alpha(text[0]) && closers_.ends_with(')') &&
        is_one_of('=', text)) {
      keywords_depth_ = closers_.size();
    }
    if (keywords_depth_ != 0 || (before_parenthesis && is_alpha(text[0]))) return;
    field_ = {text, field_.line, field_.column + 1};
    if (text == "...") {
      fail_at_word(
          "stands for indices that were not printed; print the array's tolist(), or use "
          "numpy.save");
    }
    if (closers_.ends_with('}') && is_one_of(':', text)) {
      fail_at_word("is a key. Save the list alone, or the object as JSON with nothing above it");
    }
    if (closers_.empty() && has_opened_) fail_at_word("stands outside the brackets; remove it");
    if (text.size() > 1 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0]) {
      field_.text = text.substr(1, text.size() - 2);
    }
    out_.add(field_);
  }

  [[noreturn]] void fail(fmt::format_string<char&> problem, char bracket) const {
    fail_at_line(field_.line, fmt::format(problem, bracket));
  }

  [[noreturn]] void fail_at_word(const char* problem) const {
    fail_at_field(field_, quote(field_.text.substr(0, 40)) + ' ' + problem);
  }

  Receiver& out_;
  text_field field_;
  std::string closers_;  // the closing brackets that must follow, the innermost last
  std::size_t keywords_depth_ =
      0;  // the depth of the call whose keyword arguments are being skipped
  bool has_opened_ = false;
  bool needs_value_ = false;
};

}  // namespace onchip::cli
