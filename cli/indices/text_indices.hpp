// Turns the numbers of a text into indices, and passes on all but a leading count or dimensions.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "indices/items.hpp"
#include "indices/text_fields.hpp"
#include "indices/text_numbers.hpp"
#include "indices/text_sizes.hpp"

namespace onchip::cli {

/// Where a count or dimensions may stand.
enum class sizes_in : std::uint8_t { no_row, own_row, any_row };

class text_indices {
 public:
  /// `thousands` is the comma or the point if that separates thousands, and else 0.
  text_indices(const text_request& asked, char thousands, sizes_in place, const index_sink& sink)
      : asked_(asked),
        thousands_(thousands),
        has_sizes_(place != sizes_in::no_row),
        sizes_(place == sizes_in::own_row),
        sink_(sink) {}

  void add(std::string_view text, std::uint64_t line, std::uint64_t field) {
    const double number = number_in(text, asked_.hex, thousands_).value_or(-1);
    const bool is_valid = is_index(number, asked_.entries);
    const bool may_be_size = has_sizes_ && count_ < leading_sizes::most_dimensions && number > 0 &&
                             number == std::floor(number);
    if (!is_valid && !may_be_size) {
      // Where many numbers are wrong, the first of them is the one to show.
      if (count_ < leading_sizes::least_indices) sizes_.require_indices();
      fail_at_field(line, field, complaint_about(text, asked_, thousands_));
    }
    if (count_++ < leading_sizes::numbers_to_keep) {
      // Programs write a size in decimal even above indices in hex.
      sizes_.keep({number_in(text, false, thousands_).value_or(number), line, field,
                   is_valid ? "" : complaint_about(text, asked_, thousands_)});
    }
    held_.push_back(is_valid ? static_cast<std::uint32_t>(number) : 0);
    if (held_.size() == most_held) pass_on(left_out_ ? 0 : sizes_so_far());
  }

  void end_row() { sizes_.end_row(count_); }

  /// Returns a note on the first numbers.
  std::string finish() {
    const auto found = has_sizes_ ? sizes_.at_end(count_) : leading_sizes::verdict{};
    if (left_out_ && *left_out_ != found.sizes) {
      sizes_.fail_as_ambiguous(std::max(*left_out_, found.sizes));
    }
    pass_on(left_out_ ? 0 : found.sizes);
    return found.note;
  }

 private:
  /// A pipe cannot be read twice, so this many indices wait for the end of the text.
  static constexpr std::size_t most_held = std::size_t{1} << 20;

  [[nodiscard]] std::size_t sizes_so_far() const { return has_sizes_ ? sizes_.likely(count_) : 0; }

  void pass_on(std::size_t from) {
    sink_(std::span(held_).subspan(from));
    held_.clear();
    if (!left_out_) left_out_ = from;
  }

  const text_request& asked_;
  char thousands_;
  bool has_sizes_;
  leading_sizes sizes_;
  const index_sink& sink_;
  std::vector<std::uint32_t> held_;
  std::uint64_t count_ = 0;
  std::optional<std::size_t> left_out_;  // of the first numbers, once some were passed on
};

}  // namespace onchip::cli
