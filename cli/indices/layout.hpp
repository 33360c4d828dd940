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
  std::vector<std::string> notes{};  ///< on what is skipped, or may have been misunderstood
};

/// If the sample holds a list in brackets, returns where that starts.
std::optional<text_position> find_list(std::string_view sample);

/// Throws `std::runtime_error` if the sample has no numbers, or could be read in two ways.
text_layout find_layout(std::string_view sample, const text_options& options);

/// Throws `std::runtime_error` if the numbers may have a thousands separator or a decimal comma.
/// `has_one_name` says that a header with a single name stands above them.
void refuse_thousands(std::string_view sample, bool has_one_name, const text_options& options,
                      const text_layout& layout);

}  // namespace onchip::cli
