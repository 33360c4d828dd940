// Refuses a text whose first numbers may be its count or its dimensions, and so no indices.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "indices/csv.hpp"

namespace onchip::cli {

inline constexpr std::size_t max_dimensions = 4;

/// `advise` needs a warp of indices, so numbers above fewer than these are never sizes.
inline constexpr std::uint64_t min_indices = 32;

struct leading_sizes {
  std::uint64_t count = 0;
  std::vector<double> first{};            ///< two more than can be sizes, to show a stride
  std::vector<std::uint64_t> row_ends{};  ///< the count at the end of each of the first rows
  std::uint64_t rows = 0;

  void add(double number) {
    if (++count <= max_dimensions + 2) first.push_back(number);
  }

  void end_row() {
    if (++rows <= max_dimensions + 1) row_ends.push_back(count);
  }

  /// Call it after the whole text. Returns a note if the start is odd but counts nothing. In a
  /// list, sizes never share their brackets with indices.
  [[nodiscard]] std::string check(std::uint64_t line, bool is_list) const {
    std::string note;
    for (std::size_t n = 1; n <= max_dimensions && n + min_indices <= count; ++n) {
      const bool apart = is_set_apart(n);
      const std::string sizes = quote(fmt::format("{}", fmt::join(first.data(), &first[n], " ")));
      if (is_list && !apart) continue;
      const bool counts = gives_count(n, apart);
      if (counts && (apart || !has_constant_stride(n))) {
        fail_at_line(line, sizes +
                               " may be the count or the dimensions of what follows. If so, remove "
                               "it; if not, put all the numbers in one pair of [ and ]");
      }
      if (apart || counts) note = "with the leading " + sizes + ", which may be no indices";
    }
    return note;
  }

 private:
  /// Whether the first `n` numbers end a row, and the next row has another width.
  [[nodiscard]] bool is_set_apart(std::size_t n) const {
    const auto end = std::ranges::find(row_ends, n);
    return row_ends.end() - end > 1 && end[1] - n != n - (end == row_ends.begin() ? 0 : end[-1]);
  }

  /// Sizes that are set apart may also count the rows, or stand beside another number, such as the
  /// largest value of a PGM image.
  [[nodiscard]] bool gives_count(std::size_t n, bool apart) const {
    for (std::size_t from = 0; from < (apart ? n : 1); ++from) {
      double product = 1;
      for (std::size_t last = from; last < n; ++last) {
        product *= first[last];
        if ((apart || last + 1 == n) && product == static_cast<double>(count - n)) return true;
      }
    }
    return apart && n == 1 && first[0] == static_cast<double>(rows - 1);
  }

  /// Indices that count down to 0 happen to start with the count of the others.
  [[nodiscard]] bool has_constant_stride(std::size_t n) const {
    const auto bends = [&](double a, double b) { return b - a != first[1] - first[0]; };
    return std::adjacent_find(first.data(), &first[n + 1] + 1, bends) == &first[n + 1] + 1;
  }
};

}  // namespace onchip::cli
