#include "inspect/ptx/lexer.hpp"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include "common/strings.hpp"

namespace onchip::cli::ptx {
namespace {

bool is_letter(char c) { return is_alpha(c) || c == '_' || c == '$' || c == '%'; }

}  // namespace

lexer::lexer(std::string_view text) : rest_(text) {
  if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  if (rest_.starts_with("\xFF\xFE") || rest_.starts_with("\xFE\xFF")) {
    fail("the text is UTF-16; save it as UTF-8");
  }
  advance();
}

token lexer::take() {
  if (at(token_kind::end)) fail("the text ends in the middle of a statement");
  const token taken = next_;
  advance();
  return taken;
}

token lexer::take(token_kind kind, std::string_view description) {
  if (!at(kind)) fail_for_lack_of(description);
  return take();
}

void lexer::expect(std::string_view text) {
  if (!accept(text)) fail_for_lack_of(quote(text));
}

void lexer::skip_past(std::string_view text) {
  while (!accept(text)) take();
}

std::uint64_t lexer::take_number() {
  std::string_view digits = take(token_kind::number, "a number").text;
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') {
    const char prefix = static_cast<char>(digits[1] | 0x20);
    base = prefix == 'b' ? 2 : prefix == 'x' || prefix == 'f' || prefix == 'd' ? 16 : 8;
    if (base != 8) digits.remove_prefix(2);
  }
  std::uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return value;
}

std::string lexer::take_string() {
  std::string_view raw = take(token_kind::string, "a string").text;
  raw = raw.substr(1, raw.size() - 2);
  std::string text;
  for (std::size_t i = 0; i < raw.size(); ++i) {
    if (raw[i] != '\\') {
      text += raw[i];
    } else if (const auto octal = raw.substr(++i, 3); octal.size() == 3 && is_digit(octal[0])) {
      unsigned byte = 0;
      std::from_chars(octal.data(), octal.data() + octal.size(), byte, 8);
      text += static_cast<char>(byte);
      i += 2;
    } else {
      const std::size_t control = std::string_view("btnfr").find(raw[i]);
      text += control != std::string_view::npos ? "\b\t\n\f\r"[control] : raw[i];
    }
  }
  return text;
}

void lexer::fail(const std::string& problem) const {
  throw std::runtime_error("line " + std::to_string(next_.line) + " of the PTX: " + problem);
}

void lexer::fail_for_lack_of(std::string_view description) const {
  fail("expected " + std::string(description) + ", and found " +
       (at(token_kind::end) ? "the end of the text" : quote(next_.text.substr(0, 40))));
}

void lexer::advance() {
  skip_blanks();
  std::size_t length = 1;
  if (rest_.empty()) {
    next_.kind = token_kind::end;
    length = 0;
  } else if (is_letter(rest_[0]) || is_digit(rest_[0])) {
    next_.kind = is_digit(rest_[0]) ? token_kind::number : token_kind::name;
    length = word_length(true);
  } else if (rest_[0] == '.') {
    next_.kind = token_kind::directive;
    length = word_length(false);
  } else if (rest_[0] == '"') {
    next_.kind = token_kind::string;
    length = string_length();
  } else {
    next_.kind = token_kind::sign;
  }
  next_.text = rest_.substr(0, length);
  rest_.remove_prefix(length);
}

void lexer::skip_blanks() {
  while (!rest_.empty()) {
    std::size_t length = 1;
    if (static_cast<unsigned char>(rest_[0]) <= ' ') {  // cuobjdump may leave a NUL at the end
      if (rest_[0] == '\n') ++next_.line;
    } else if (rest_[0] == '#' || rest_.starts_with("//")) {
      while (length < rest_.size() && rest_[length] != '\n' && rest_[length] != '\r') ++length;
    } else if (rest_.starts_with("/*")) {
      length = span_up_to("*/", "a comment never ends");
    } else if (rest_[0] == '.' && rest_.starts_with(".source_begin")) {  // text in another language
      length = span_up_to(".source_end", "a source section never ends");
    } else {
      return;
    }
    rest_.remove_prefix(length);
  }
}

std::size_t lexer::span_up_to(std::string_view closer, const char* problem) {
  const std::size_t end = rest_.find(closer, 2);
  if (end == std::string_view::npos) fail(problem);
  next_.line += static_cast<std::uint32_t>(std::ranges::count(rest_.substr(0, end), '\n'));
  return end + closer.size();
}

std::size_t lexer::word_length(bool with_dots) const {
  std::size_t length = 1;
  while (length < rest_.size()) {
    const char c = rest_[length];
    if (is_letter(c) || is_digit(c) || (c == '.' && with_dots)) {
      ++length;
    } else if (c == ':' && rest_.substr(length).starts_with("::")) {
      length += 2;
    } else {
      break;
    }
  }
  return length;
}

std::size_t lexer::string_length() const {
  for (std::size_t i = 1; i < rest_.size() && rest_[i] != '\n'; i += rest_[i] == '\\' ? 2U : 1U) {
    if (rest_[i] == '"') return i + 1;
  }
  fail("a string never ends");
}

}  // namespace onchip::cli::ptx
