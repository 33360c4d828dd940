// The top of a text as rows, to look at before the whole is read.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "indices/text_fields.hpp"
#include "indices/text_numbers.hpp"

namespace onchip::cli {

struct text_row {
  text_place place;
  std::vector<std::string> fields;

  [[nodiscard]] std::size_t count_if(const auto& holds) const {
    return static_cast<std::size_t>(std::ranges::count_if(fields, holds));
  }
  [[nodiscard]] std::size_t filled() const {
    return count_if([](const std::string& field) { return !field.empty(); });
  }
  [[nodiscard]] std::size_t numbers(bool hex) const {
    return count_if([hex](const std::string& field) { return number_in(field, hex).has_value(); });
  }

  /// Whether it reads 0, 1, 2, as pandas names columns that have no name.
  [[nodiscard]] bool counts_up() const {
    for (std::size_t k = 0; k < fields.size(); ++k) {
      if (fields[k] != std::to_string(k)) return false;
    }
    return true;
  }
};

using text_rows = std::span<const text_row>;

inline constexpr dialect any_separator{",;", true};
inline constexpr dialect all_but_commas{";", true};

/// Whether the first column counts the rows, as pandas' and R's labels do.
inline bool is_numbered(text_rows rows) {
  const std::size_t first = rows[0].fields[0] == "1" ? 1 : 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (rows[k].fields[0] != std::to_string(first + k)) return false;
  }
  return rows.size() > 1;
}

/// Leaves out the rows that hold nothing, and the comments after line `last_comment`.
inline std::vector<text_row> rows_in(std::string_view text, dialect spoken,
                                     std::uint64_t last_comment) {
  struct collector {
    void field(const std::string& one, const text_place& at) {
      row.fields.push_back(one);
      is_quoted = at.quoted;
    }
    void end_row(const text_place& at) {
      if (at.field == 1 && is_quoted && row.filled() == 0)
        row.fields[0] = "NA";  // as pandas means it
      row.place = {at.line, at.offset, 0, at.in_comment};
      if (row.filled() > 0 && (!at.in_comment || at.line <= last_comment)) rows.push_back(row);
      row.fields.clear();
    }

    std::uint64_t last_comment;
    bool is_quoted = false;
    text_row row{};
    std::vector<text_row> rows{};
  } all{last_comment};
  field_scanner scanner(spoken, {}, all);
  scanner.feed(text);
  scanner.finish();
  return std::move(all.rows);
}

}  // namespace onchip::cli
