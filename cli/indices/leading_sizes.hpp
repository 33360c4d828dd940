// Detects a count or dimensions at the start of a text. The first numbers are such sizes if they
// say how many numbers follow, so the text is scanned once to count them before any index is read.
#pragma once

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "indices/csv.hpp"
#include "indices/numbers.hpp"

namespace onchip::cli {

inline constexpr std::size_t max_dimensions = 4;

/// `advise` needs a warp of indices, so numbers above fewer than these are never sizes.
inline constexpr std::uint64_t min_indices = 32;

class leading_sizes {
 public:
  struct result {
    std::size_t fields_to_skip = 0;
    std::string note;
  };

  /// In a list, a size never shares its row with indices.
  leading_sizes(const text_options& options, bool is_list) : options_(options), is_list_(is_list) {}

  void add(const text_field& field) {
    if (++count_ > max_dimensions + 2) return;  // the two after the sizes show a constant stride
    const double number = parse_number(field.text, options_.hex, options_.thousands).value_or(-1);
    if (number < 0 || number != std::floor(number)) fail_as_index(field);
    // Programs write a size in decimal even above indices in hex.
    values_.push_back(parse_number(field.text, false, options_.thousands).value_or(number));
    if (count_ == 1) line_ = field.line;
    if (is_index(number, options_.entries)) return;
    if (min_sizes_ == 0) first_too_large_ = field;
    min_sizes_ = count_;
  }

  void end_row() {
    const std::uint64_t width = count_ - row_start_;
    if (width == 0) return;
    even_from_ = width > last_width_ ? rows_ : equal_from_;
    if (width != last_width_) equal_from_ = rows_;
    if (rows_++ <= max_dimensions) widths_.push_back(width);
    last_width_ = width;
    row_start_ = count_;
  }

  /// Call it after the whole text. Throws if the first numbers may be either sizes or indices.
  [[nodiscard]] result decide() const {
    for (std::size_t n = std::max<std::size_t>(min_sizes_, 1); can_be_sizes(n); ++n) {
      const bool is_product = product(0, n) == static_cast<double>(count_ - n);
      if (!(is_set_apart(n) ? counts_loosely(n) : is_product && (!is_list_ || rows_of(n) > 0)))
        continue;
      const std::string sizes =
          quote(fmt::format("{:.0f}", fmt::join(values_.data(), &values_[n], " ")));
      const char* const kind = n == 1 ? "count" : "dimensions";
      if (min_sizes_ > 0 || (is_set_apart(n) && (is_product || is_even_below(n)))) {
        return {n, fmt::format("after the {} {}", kind, sizes)};
      }
      if (has_constant_stride(n)) {
        return {0, fmt::format("with the leading {}, which may be the {}", sizes, kind)};
      }
      fail_at_line(line_, fmt::format("{} may be the {} of what follows, and no {}. If so, remove "
                                      "it; if not, put all the numbers between [ and ]",
                                      sizes, kind, n == 1 ? "index" : "indices"));
    }
    return {0, widths_.empty() ? "" : check_first_row(widths_[0])};
  }

 private:
  [[nodiscard]] bool can_be_sizes(std::size_t n) const {
    return n <= max_dimensions && n + min_indices <= count_;
  }

  /// The number of rows that the first `n` numbers fill, or 0 if they end within a row.
  [[nodiscard]] std::size_t rows_of(std::size_t n) const {
    std::uint64_t numbers = 0;
    std::size_t rows = 0;
    while (numbers < n) numbers += widths_[rows++];
    return numbers == n ? rows : 0;
  }

  /// Whether the first `n` numbers end a row, and the next row has another width.
  [[nodiscard]] bool is_set_apart(std::size_t n) const {
    const std::size_t rows = rows_of(n);
    return rows > 0 && widths_[rows - 1] != widths_[rows];
  }

  [[nodiscard]] bool is_even_below(std::size_t n) const { return even_from_ <= rows_of(n); }

  [[nodiscard]] double product(std::size_t from, std::size_t to) const {
    return std::reduce(&values_[from], &values_[to], 1.0, std::multiplies{});
  }

  /// Sizes on rows of their own may count the rows below, or stand beside another number, such as
  /// the size of the table or the largest value of a PGM image.
  [[nodiscard]] bool counts_loosely(std::size_t n) const {
    for (std::size_t from = 0; from < n; ++from) {
      for (std::size_t to = from + 1; to <= n; ++to) {
        if (product(from, to) == static_cast<double>(count_ - n)) return true;
      }
    }
    return n == 1 && values_[0] == static_cast<double>(rows_ - 1);
  }

  /// Indices that count down to 0 happen to start with the count of the others.
  [[nodiscard]] bool has_constant_stride(std::size_t n) const {
    for (std::size_t k = 1; k <= n; ++k) {
      if (values_[k + 1] - values_[k] != values_[1] - values_[0]) return false;
    }
    return true;
  }

  /// A short first row that does not count the rest may be the sizes of a file that is cut off.
  [[nodiscard]] std::string check_first_row(std::size_t width) const {
    if (!can_be_sizes(width) || min_sizes_ > width) return {};
    const std::string mismatch =
        fmt::format("does not give the count of the {} numbers below it", grouped(count_ - width));
    if (min_sizes_ > 0) fail_as_index(first_too_large_, ", and the line " + mismatch);
    if (!is_set_apart(width) || !is_even_below(width)) return {};
    if (widths_[1] == 1 && !is_list_) {
      fail_at_line(line_,
                   fmt::format("the line has {} numbers above a single column, and {}. If it holds "
                               "no index, start it with \"# \"; else save one index on each line, "
                               "without a thousands separator",
                               width, mismatch));
    }
    return fmt::format("with line {}, which differs in length from the others but {}", line_,
                       mismatch);
  }

  [[noreturn]] void fail_as_index(const text_field& field, const std::string& remark = "") const {
    fail_at_field(field, why_not_index(field.text, options_) + remark);
  }

  const text_options& options_;
  bool is_list_;
  std::uint64_t line_ = 0;             // of the first number
  std::vector<double> values_;         // of the first few numbers
  std::vector<std::uint64_t> widths_;  // of the first few rows
  std::size_t min_sizes_ = 0;          // the sizes must include each number too large for an index
  text_field first_too_large_;
  std::uint64_t count_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t row_start_ = 0;  // the count of numbers before the current row
  std::uint64_t last_width_ = 0;
  std::uint64_t equal_from_ = 0;  // the first row from which all rows have `last_width_`
  std::uint64_t even_from_ = 0;   // the same, except that the last row may be shorter
};

}  // namespace onchip::cli
