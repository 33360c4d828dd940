// Works out from the top of a text how it is laid out: separators, title, header and column.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "indices/text.hpp"
#include "indices/text_fields.hpp"

namespace onchip::cli {

/// A title and a header must end within this much.
inline constexpr std::size_t max_top_bytes = std::size_t{1} << 16;

struct text_layout {
  dialect spoken;
  text_place start;          ///< of the first row of numbers
  std::uint64_t column = 0;  ///< counted from 1; 0 if every field is an index
  std::uint64_t fields = 0;  ///< of the header, if there is a column
  std::string note;          ///< on what is left out
  char thousands = 0;        ///< their separator, if the numbers have one
};

inline std::string joined_notes(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : ", ") + second;
}

/// The names of columns that are not empty, for a message.
std::string listed(const std::vector<std::string>& names);

/// `top` ends between two fields. Throws `std::runtime_error` if it has no numbers, or if it could
/// be read in two ways.
text_layout find_layout(std::string_view top, const text_request& asked);

}  // namespace onchip::cli
