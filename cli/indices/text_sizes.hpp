// Tells a count or dimensions at the start of a text from the indices that follow.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace onchip::cli {

/// The first numbers are sizes if they say how many follow. That is known only at the end of the
/// text, so this keeps the first few numbers and the shape of the rows.
class leading_sizes {
 public:
  static constexpr std::size_t most_dimensions = 4;
  static constexpr std::size_t numbers_to_keep = most_dimensions + 2;
  /// `advise` needs a warp of indices, so a size is not looked for above fewer.
  static constexpr std::uint64_t least_indices = 32;

  struct number {
    double value;
    std::uint64_t line;
    std::uint64_t field;
    std::string complaint;  ///< why it is no index, or nothing if it is one
  };

  struct verdict {
    std::size_t sizes = 0;  ///< how many of the first numbers are no indices
    std::string note;
  };

  /// Within brackets, a size cannot share its row with indices.
  explicit leading_sizes(bool needs_own_row) : needs_own_row_(needs_own_row) {}

  void keep(number first) { first_.push_back(std::move(first)); }

  /// `count` is that of all numbers so far, here and below.
  void end_row(std::uint64_t count);

  /// How many sizes there seem to be, for a text that is too long to wait for its end.
  [[nodiscard]] std::size_t likely(std::uint64_t count) const;

  /// Throws `std::runtime_error` if a number is neither a size nor an index, or may be both.
  [[nodiscard]] verdict at_end(std::uint64_t count) const;

  /// Throws if one of the first numbers is no index.
  void require_indices(const std::string& remark = "") const;

  [[noreturn]] void fail_as_ambiguous(std::size_t sizes) const;

 private:
  [[nodiscard]] std::size_t rows_of(std::size_t sizes) const;
  [[nodiscard]] bool is_set_apart(std::size_t sizes) const;
  [[nodiscard]] bool is_even_below(std::size_t sizes) const;
  [[nodiscard]] std::size_t least_sizes() const;
  [[nodiscard]] double product(std::size_t from, std::size_t to) const;
  [[nodiscard]] bool gives_count(std::size_t sizes, std::uint64_t count) const;
  [[nodiscard]] bool has_constant_stride(std::size_t sizes) const;
  [[nodiscard]] std::string shown(std::size_t sizes) const;
  [[nodiscard]] verdict without_sizes(std::uint64_t count) const;

  bool needs_own_row_;
  std::vector<number> first_;
  std::vector<std::uint64_t> first_widths_;
  std::uint64_t rows_ = 0;
  std::uint64_t counted_ = 0;    // the numbers in those rows
  std::uint64_t width_ = 0;      // of the latest row
  std::uint64_t same_from_ = 0;  // the first row from which all have that width
  std::uint64_t even_from_ = 0;  // the same, except that the latest row may be shorter
};

}  // namespace onchip::cli
