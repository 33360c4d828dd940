// Splits PTX into tokens.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace onchip::cli::ptx {

/// A name keeps its modifiers, as `ld.const.f32` and `%tid.x` do. A directive is one `.word`.
enum class token_kind : std::uint8_t { end, name, directive, number, string, sign };

struct token {
  token_kind kind{};
  std::string_view text;
  std::uint32_t line = 1;
};

class lexer {
 public:
  explicit lexer(std::string_view text);

  [[nodiscard]] const token& peek() const { return next_; }
  [[nodiscard]] bool at(std::string_view text) const { return next_.text == text; }
  [[nodiscard]] bool at(token_kind kind) const { return next_.kind == kind; }

  /// These throw at the end of the text.
  token take();
  token take(token_kind kind, std::string_view description);
  void expect(std::string_view text);
  void skip_past(std::string_view text);

  /// The bits of an integer, or of a float in hexadecimal. Any other number gives 0.
  std::uint64_t take_number();
  std::string take_string();

  bool accept(std::string_view text) {
    const bool found = at(text);
    if (found) advance();
    return found;
  }

  [[noreturn]] void fail(const std::string& problem) const;
  [[noreturn]] void fail_for_lack_of(std::string_view description) const;

 private:
  void advance();
  void skip_blanks();
  /// The length of a comment with its closer. Counts its lines.
  std::size_t span_up_to(std::string_view closer, const char* problem);
  [[nodiscard]] std::size_t word_length(bool with_dots) const;
  [[nodiscard]] std::size_t string_length() const;

  std::string_view rest_;
  token next_;
};

}  // namespace onchip::cli::ptx
