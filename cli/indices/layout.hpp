// Sniffs the layout of a text from a sample, its first 64 KB: where the numbers start, what
// separates them, and which column holds the indices.
#pragma once

#include <algorithm>
#include <vector>

#include "indices/csv.hpp"
#include "indices/numbers.hpp"

namespace onchip::cli {

inline constexpr std::size_t sample_bytes = std::size_t{1} << 16;
inline constexpr csv_dialect any_separator{",;", true};
inline constexpr csv_dialect all_but_commas{";", true};

struct text_layout {
  csv_dialect dialect;
  text_position start;               ///< of the first row of numbers
  std::uint64_t column = 0;          ///< counted from 1, or 0 if every field is an index
  std::uint64_t width = 0;           ///< the number of fields in the header, if a column is picked
  char thousands = 0;                ///< the thousands separator, if the numbers have one
  std::vector<std::string> notes{};  ///< on what is skipped, or may have been misunderstood
};

/// If the sample holds a list in brackets, returns where that or a count above it starts.
std::optional<text_position> find_list(std::string_view sample);

/// Throws `std::runtime_error` if the sample has no numbers, or could be read in two ways.
text_layout find_layout(std::string_view sample, const text_options& options);

/// Sets the layout's thousands separator, and a dialect that does not split at it, if the sample
/// leaves no doubt about one. Throws `std::runtime_error` if it could be read in two ways.
/// `has_one_name` says that a header with a single name stands above the numbers.
void find_thousands(std::string_view sample, bool has_one_name, const text_options& options,
                    text_layout& layout);

struct sample_row {
  text_position at;
  bool is_comment = false;
  std::vector<std::string> fields;
  std::size_t filled = 0;  ///< the number of fields that are not empty

  [[nodiscard]] std::size_t numbers(bool hex = false) const {
    const auto is_number = [hex](const auto& field) {
      return parse_number(field, hex).has_value();
    };
    return static_cast<std::size_t>(std::ranges::count_if(fields, is_number));
  }
};

/// Omits empty rows, and the comments below line `last_comment`.
std::vector<sample_row> split_rows(std::string_view sample, csv_dialect dialect,
                                   text_position start = {}, std::uint64_t last_comment = 0);

}  // namespace onchip::cli
