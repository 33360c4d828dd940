#include "indices/text_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <limits>
#include <stdexcept>

#include "common/wording.hpp"
#include "indices/text_header.hpp"
#include "indices/text_sizes.hpp"
#include "indices/text_thousands.hpp"

namespace onchip::cli {
namespace {

constexpr std::uint64_t no_line = std::numeric_limits<std::uint64_t>::max();

bool is_digit(char c) { return c >= '0' && c <= '9'; }

[[noreturn]] void fail_at_word(const text_row& row, const text_request& asked,
                               std::string_view remedy) {
  const auto word = std::ranges::find_if(row.fields, [&](const std::string& field) {
    return !field.empty() && !number_in(field, asked.hex);
  });
  fail_at_field(row.place.line, static_cast<std::uint64_t>(word - row.fields.begin()) + 1,
                complaint_about(*word, asked) + std::string(remedy));
}

/// How programs and spreadsheets mark a cell that has no value.
bool is_missing_value(const std::string& field) {
  constexpr std::array marks{"NA", "N/A", "n/a", "<NA>", "NULL", "null", "None", "-", "?"};
  return std::ranges::count(marks, field) > 0 ||
         (field.starts_with('#') &&
          (field == "#N/A" || field.ends_with('!') || field.ends_with('?')));
}

/// Whether the last title, right above the numbers, may as well be the first row of them.
bool may_be_data(text_rows titles, const text_row& below) {
  const text_row& last = titles.back();
  const auto is_value = [](const std::string& field) {
    return !field.empty() && (is_digit(field[0]) || is_missing_value(field));
  };
  if (last.filled() == below.filled() && last.count_if(is_value) > 0) return true;
  if (titles.size() < 2 || below.filled() > 1) return false;
  const text_row& above = titles[titles.size() - 2];  // a lone word there looks like the header
  return above.fields.size() == 1 && !above.place.in_comment &&
         !is_missing_value(above.fields[0]) && above.place.line + 1 == last.place.line &&
         !above.fields[0].starts_with("sep=");
}

/// A row of numbers with a word among them must not pass for a title. `below` is the first row of
/// numbers, if the titles lie right above it.
void check_titles(text_rows titles, const text_row* below, const text_request& asked) {
  for (const text_row& row : titles) {
    const bool doubtful = below != nullptr && &row == &titles.back() && may_be_data(titles, *below);
    if (row.place.in_comment || (2 * row.numbers(asked.hex) <= row.filled() && !doubtful)) continue;
    fail_at_word(row, asked,
                 ". If this line is a header, give --column; if a title, start it with \"# \"");
  }
}

/// Beside another separator, commas that all stand as in 12,0 or 1,024 belong to the numbers.
bool commas_separate(text_rows rows) {
  bool any = false;
  bool beside_another = false;
  for (const text_row& row : rows) {
    beside_another |= row.filled() > 1;
    for (const std::string& field : row.fields) {
      if (field.find(',') == std::string::npos) continue;
      if (field.starts_with(',') || field.ends_with(',') || !number_in(field, false)) return true;
      any = true;
    }
  }
  return any && !beside_another;
}

text_layout column_layout(const text_header& header, const std::string& column) {
  const std::vector<std::string>& names = header.names.fields;
  if (std::ranges::count(names, column) > 1) {
    fail_at_field(header.names.place.line, 0, "several columns are named " + quote(column));
  }
  return {header.spoken, header.first_row,
          static_cast<std::uint64_t>(std::ranges::find(names, column) - names.begin()) + 1,
          names.size(),
          fmt::format("column {}, from line {}", quote(column), header.first_row.line)};
}

/// Throws unless the column is there, or the text needs none.
std::optional<text_header> header_to_use(std::string_view top, std::uint64_t last_line,
                                         const text_request& asked) {
  if (asked.column) {
    if (auto header = find_header(top, last_line, asked)) return header;
  }
  const auto header = find_header(top, last_line, {asked.entries, asked.hex, {}});
  if (asked.column && !header) {
    throw std::runtime_error(
        fmt::format("no column is named {}, since no header was found above rows with tabs, "
                    "semicolons, commas or blanks between their fields",
                    quote(*asked.column)));
  }
  if (asked.column) {
    fail_at_field(header->names.place.line, 0,
                  fmt::format("no column is named {}; the header has {}", quote(*asked.column),
                              listed(header->names.fields)));
  }
  if (header && header->has_several) {
    fail_at_field(
        header->names.place.line, 0,
        fmt::format("the header has several columns; pick one with --column: {}. Or remove "
                    "the line, to read every number",
                    listed(header->names.fields)));
  }
  return {};
}

[[noreturn]] void fail_without_numbers(text_rows rows, const text_request& asked) {
  const auto is_data = [](const text_row& row) { return !row.place.in_comment; };
  const auto mixed = std::ranges::find_if(
      rows, [&](const text_row& row) { return is_data(row) && row.numbers(asked.hex) > 0; });
  const auto first = mixed != rows.end() ? mixed : std::ranges::find_if(rows, is_data);
  const std::string cause =
      fmt::format("no row of numbers starts in the first {}", in_units(max_top_bytes));
  if (first == rows.end()) fail_at_field(1, 0, cause);
  fail_at_word(*first, asked, ", and " + cause);
}

/// pandas can write a header of 0, 1, 2 and labels that count the rows, which are indices to look
/// at. Returns a note if either seems to be there.
std::string doubt_about(text_rows rows, bool has_title) {
  constexpr std::size_t rows_to_judge = 16;
  const text_row& first = rows[0];
  const bool starts_below = rows.size() > 1 && (first.filled() != rows[1].filled() ||
                                                (first.counts_up() && rows[1].fields[0] == "0"));
  const text_rows labelled = rows.subspan(starts_below ? 1 : 0);
  if (labelled.size() >= rows_to_judge && labelled[0].filled() > 1 &&
      is_numbered(labelled.first(rows_to_judge))) {
    if (labelled[0].filled() > 2) return "with the first column, which may only number the rows";
    fail_at_field(labelled[0].place.line, 1,
                  "the first of two columns numbers the rows. Leave it out, or add a header and "
                  "give --column");
  }
  const auto goes_on = [&](const std::string& next) {
    return next == "0" || next == std::to_string(first.fields.size());
  };
  if (has_title || rows.size() < 2 || !first.counts_up() || goes_on(rows[1].fields[0])) return {};
  return fmt::format("with line {}; if that is a header from pandas, save with header=False",
                     first.place.line);
}

/// In a table that was saved with tabs, two of them enclose an empty cell.
bool has_tabbed_cells(std::string_view numbers) {
  const std::string_view line = numbers.substr(0, numbers.find_first_of("\r\n"));
  const auto has = [&](std::string_view text) { return line.find(text) != std::string_view::npos; };
  return has("\t") && !has("\t\t") && !has(";") && !line.starts_with('\t');
}

/// Every field is an index. `rows` are those after the titles.
text_layout matrix_layout(std::string_view top, text_rows titles, text_rows rows,
                          const text_request& asked) {
  const text_place start = rows[0].place;
  const std::string_view numbers = top.substr(start.offset);
  dialect spoken = has_tabbed_cells(numbers) ? dialect{";\t", true} : all_but_commas;
  if (commas_separate(rows_in(numbers, all_but_commas, 0))) spoken = any_separator;
  text_layout layout{spoken, start, 0, 0,
                     titles.empty() ? "" : fmt::format("from line {}", start.line)};
  settle_thousands(top, !titles.empty() && titles.back().fields.size() == 1, asked, layout);
  if (layout.thousands == 0)
    layout.note = joined_notes(layout.note, doubt_about(rows, !titles.empty()));
  return layout;
}

/// A header is looked for above the first numbers, so a count on top would hide it.
void check_count_above_header(text_rows rows, const text_request& asked) {
  if (rows.size() < 3 || rows[0].filled() > leading_sizes::most_dimensions) return;
  const text_row& next = rows[1];
  if (next.place.in_comment || next.numbers(asked.hex) > 0 || next.count_if(is_missing_value) > 0)
    return;
  fail_at_word(next, asked,
               fmt::format(". If this is a header and line {} a count, start that with \"# \"",
                           rows[0].place.line));
}

}  // namespace

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most_shown = 40;
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    if (!name.empty()) shown.push_back(quote(name));
  }
  const std::size_t all = shown.size();
  shown.resize(std::min(all, most_shown));
  return fmt::format("{}{}", fmt::join(shown, ", "),
                     all > most_shown ? fmt::format(" and {} more", all - most_shown) : "");
}

text_layout find_layout(std::string_view top, const text_request& asked) {
  const std::vector<text_row> rows = rows_in(top, any_separator, no_line);
  const auto first = std::ranges::find_if(rows, [&](const text_row& row) {
    return !row.place.in_comment && row.numbers(asked.hex) == row.filled();
  });
  if (first == rows.begin()) check_count_above_header(rows, asked);
  const auto header = header_to_use(top, first != rows.end() ? first->place.line : no_line, asked);
  if (header && asked.column) {
    const auto names = std::ranges::lower_bound(rows, header->names.place.line, {},
                                                [](const text_row& row) { return row.place.line; });
    check_titles({rows.begin(), names}, nullptr, asked);
    text_layout layout = column_layout(*header, *asked.column);
    settle_thousands(top, false, asked, layout);
    return layout;
  }
  if (first == rows.end()) fail_without_numbers(rows, asked);
  check_titles({rows.begin(), first}, &*first, asked);
  return matrix_layout(top, {rows.begin(), first}, {first, rows.end()}, asked);
}

}  // namespace onchip::cli
