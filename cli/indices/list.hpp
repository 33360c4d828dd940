// Scans values in brackets: JSON, a C initialiser, or what Python, NumPy or PyTorch prints. Only
// the first of these would pass a JSON parser.
#pragma once

#include <functional>

#include "indices/csv.hpp"
#include "indices/numbers.hpp"

namespace onchip::cli {

class list_scanner {
 public:
  /// Gets each value with its key. A number within another key is a row label from pandas.
  std::function<void(const text_field& value, std::string_view key)> on_value;
  /// Called after each outermost list.
  std::function<void()> on_end = [] {};

  void scan(std::string_view text, text_position start) {
    field_ = {{}, start.line};
    for (std::size_t at = start.offset, end = 0; at < text.size(); at = end) {
      end = at + 1;
      if (text[at] == '#') {
        end = text.find_first_of("\r\n", at);
      } else if (ends_line(text, at)) {
        field_ = {{}, field_.line + 1, 0};
      } else if (is_punctuation(text[at])) {
        punctuation(text[at]);
      } else {
        if (is_one_of(text[at], "\"'")) {
          while (end < text.size() && text[end] != text[at]) end += text[end] == '\\' ? 2U : 1U;
        }
        while (end < text.size() && !is_punctuation(text[end])) ++end;
        word(text.substr(at, end - at), text.substr(std::min(end, text.size())));
      }
    }
    if (!closers_.empty()) fail(std::string("the file ends before a closing ") + closers_.back());
  }

 private:
  static bool is_punctuation(char c) { return !is_digit(c) && is_one_of(c, ", \n\r\t;:[](){}"); }

  void punctuation(char c) {
    constexpr std::size_t max_depth = 100;
    if (c == ',' || c == ';') {
      if (needs_value_) on_value({"", field_.line, field_.column + 1}, keys_.back());
      needs_value_ = true;
    } else if (c == '[' || c == '(' || c == '{') {
      if (closers_.size() == max_depth) fail("the lists are nested too deeply");
      closers_ += c == '[' ? ']' : c == '(' ? ')' : '}';
      keys_.push_back(keys_.back());
      needs_value_ = true;
    } else if (c == ']' || c == ')' || c == '}') {
      if (!closers_.ends_with(c)) fail(fmt::format("a {} closes no bracket", c));
      if (closers_.size() == keywords_depth_) keywords_depth_ = 0;
      closers_.pop_back();
      keys_.pop_back();
      if (closers_.empty()) on_end();
      needs_value_ = false;
    }
  }

  /// Skips the name of a call such as `array(`, and that call's keyword arguments.
  void word(std::string_view text, std::string_view after) {
    needs_value_ = false;
    const bool is_keyword = is_alpha(text[0]) && closers_.ends_with(')') && is_one_of('=', text);
    if (is_keyword && keywords_depth_ == 0) keywords_depth_ = closers_.size();
    if (keywords_depth_ != 0 || (after.starts_with('(') && is_alpha(text[0]))) return;
    field_ = {trimmed(text, "\"'"), field_.line, field_.column + 1};
    if (closers_.empty()) fail_at_field(field_, "this stands outside the brackets; remove it");
    if (text == "...") {
      fail_at_field(field_, "... stands for missing indices; print tolist(), or use numpy.save");
    }
    after.remove_prefix(std::min(after.find_first_not_of(blanks), after.size()));
    if (closers_.ends_with('}') && after.starts_with(':')) {
      const std::string_view outer = keys_[keys_.size() - 2];
      keys_.back() = parse_number(field_.text) && !outer.empty() ? outer : field_.text;
    } else {
      on_value(field_, keys_.back());
    }
  }

  [[noreturn]] void fail(const std::string& problem) const { fail_at_line(field_.line, problem); }

  text_field field_;
  std::vector<std::string_view> keys_{""};  // outside all brackets, and within each open one
  std::string closers_;             // the closing brackets that must follow, the innermost last
  std::size_t keywords_depth_ = 0;  // of the call whose keyword arguments are being skipped
  bool needs_value_ = false;
};

}  // namespace onchip::cli
