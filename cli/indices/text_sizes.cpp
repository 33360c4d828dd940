#include "indices/text_sizes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/wording.hpp"
#include "indices/text_fields.hpp"

namespace onchip::cli {

void leading_sizes::end_row(std::uint64_t count) {
  const std::uint64_t width = count - counted_;
  if (width == 0) return;
  even_from_ = width > width_ ? rows_ : same_from_;
  if (width != width_) same_from_ = rows_;
  if (rows_++ <= most_dimensions) first_widths_.push_back(width);
  width_ = width;
  counted_ = count;
}

/// The rows that the first numbers fill, or 0 if they end within a row.
std::size_t leading_sizes::rows_of(std::size_t sizes) const {
  std::uint64_t numbers = 0;
  std::size_t rows = 0;
  while (rows < first_widths_.size() && numbers < sizes) numbers += first_widths_[rows++];
  return numbers == sizes ? rows : 0;
}

/// Whether the first numbers end a row, and the next row has another width. If that row has not
/// ended yet, it is a very long one.
bool leading_sizes::is_set_apart(std::size_t sizes) const {
  const std::size_t rows = rows_of(sizes);
  return rows > 0 && (rows == rows_ || first_widths_[rows - 1] != first_widths_[rows]);
}

bool leading_sizes::is_even_below(std::size_t sizes) const { return even_from_ <= rows_of(sizes); }

/// The sizes must reach to the last number that is no index.
std::size_t leading_sizes::least_sizes() const {
  std::size_t sizes = first_.size();
  while (sizes > 0 && first_[sizes - 1].complaint.empty()) --sizes;
  return sizes;
}

double leading_sizes::product(std::size_t from, std::size_t to) const {
  double all = 1;
  for (std::size_t k = from; k < to; ++k) all *= first_[k].value;
  return all;
}

/// Rows that are set apart may also count the rows below, or hold more than the sizes, such as the
/// size of the table or the largest value of an image.
bool leading_sizes::gives_count(std::size_t sizes, std::uint64_t count) const {
  const auto rest = static_cast<double>(count - sizes);
  if (!is_set_apart(sizes)) {
    return product(0, sizes) == rest && (!needs_own_row_ || rows_of(sizes) > 0);
  }
  for (std::size_t from = 0; from < sizes; ++from) {
    for (std::size_t to = from + 1; to <= sizes; ++to) {
      if (product(from, to) == rest) return true;
    }
  }
  return sizes == 1 && first_[0].value == static_cast<double>(rows_ - 1);
}

/// Indices that count down to 0 start with the count of the others.
bool leading_sizes::has_constant_stride(std::size_t sizes) const {
  const double stride = first_[1].value - first_[0].value;
  for (std::size_t k = 1; k <= sizes; ++k) {
    if (first_[k + 1].value - first_[k].value != stride) return false;
  }
  return true;
}

std::string leading_sizes::shown(std::size_t sizes) const {
  std::string text;
  for (std::size_t k = 0; k < sizes; ++k) {
    text += fmt::format("{}{:.0f}", k == 0 ? "" : " ", first_[k].value);
  }
  return quote(text);
}

std::size_t leading_sizes::likely(std::uint64_t count) const {
  const std::size_t least = least_sizes();
  for (std::size_t sizes = std::max<std::size_t>(least, 1); sizes <= most_dimensions; ++sizes) {
    if (!is_set_apart(sizes)) continue;
    const std::uint64_t so_far = sizes == 1 ? rows_ - 1 : count - sizes;
    if (least > 0 || (is_even_below(sizes) && product(0, sizes) >= static_cast<double>(so_far))) {
      return sizes;
    }
  }
  return least;
}

leading_sizes::verdict leading_sizes::at_end(std::uint64_t count) const {
  const std::size_t least = least_sizes();
  for (std::size_t sizes = std::max<std::size_t>(least, 1);
       sizes <= most_dimensions && sizes + least_indices <= count; ++sizes) {
    if (!gives_count(sizes, count)) continue;
    const char* const kind = sizes == 1 ? "count" : "dimensions";
    const bool is_exact = product(0, sizes) == static_cast<double>(count - sizes);
    if (least > 0 || (is_set_apart(sizes) && (is_exact || is_even_below(sizes)))) {
      return {sizes, fmt::format("after the {} {}", kind, shown(sizes))};
    }
    if (!has_constant_stride(sizes)) fail_as_ambiguous(sizes);
    return {0, fmt::format("with the leading {}, which may be the {}", shown(sizes), kind)};
  }
  return without_sizes(count);
}

/// A short first row that does not count the rest may belong to a file that is cut off.
leading_sizes::verdict leading_sizes::without_sizes(std::uint64_t count) const {
  const std::size_t width = rows_ > 0 ? first_widths_[0] : 0;
  const bool may_be_sizes = width <= most_dimensions && width + least_indices <= count;
  const std::string mismatch =
      fmt::format("does not give the count of the {} numbers below it", grouped(count - width));
  require_indices(may_be_sizes && least_sizes() <= width ? ", and the line " + mismatch : "");
  if (!may_be_sizes || !is_set_apart(width) || !is_even_below(width)) return {};
  if (first_widths_[1] == 1 && !needs_own_row_) {
    fail_at_field(first_[0].line, 0,
                  fmt::format("the line has {} numbers above a single column, and {}. If it holds "
                              "no index, start it with \"# \"; else save one index on each line, "
                              "without a thousands separator",
                              width, mismatch));
  }
  return {0, fmt::format("with line {}, which differs in length from the others but {}",
                         first_[0].line, mismatch)};
}

void leading_sizes::require_indices(const std::string& remark) const {
  for (const number& one : first_) {
    if (!one.complaint.empty()) fail_at_field(one.line, one.field, one.complaint + remark);
  }
}

void leading_sizes::fail_as_ambiguous(std::size_t sizes) const {
  fail_at_field(first_[0].line, 0,
                fmt::format("{} may be {}. If so, remove it; if not, put all the numbers between "
                            "[ and ]",
                            shown(sizes),
                            sizes == 1 ? "the count of what follows, and no index"
                                       : "the dimensions of what follows, and no indices"));
}

}  // namespace onchip::cli
