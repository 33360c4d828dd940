#include "indices/layout.hpp"

#include <limits>
#include <span>

#include "indices/leading_sizes.hpp"

namespace onchip::cli {
namespace {

struct sample_row {
  text_position at;
  bool is_comment = false;
  std::vector<std::string> fields;
  std::size_t filled = 0;  ///< the number of fields that are not empty

  [[nodiscard]] std::size_t numbers(bool hex = false) const {
    const auto parses = [hex](const auto& field) { return parse_number(field, hex).has_value(); };
    return static_cast<std::size_t>(std::ranges::count_if(fields, parses));
  }
};

using row_span = std::span<const sample_row>;

/// Omits empty rows, and the comments below line `last_comment`.
std::vector<sample_row> split_rows(std::string_view sample, csv_dialect dialect,
                                   text_position start = {}, std::uint64_t last_comment = 0) {
  std::vector<sample_row> rows;
  for (csv_reader in(sample, dialect, start, /*is_sample=*/true); in.next_row();) {
    sample_row row{in.row, in.is_comment, {}};
    while (in.next_field()) {
      std::string& text = row.fields.emplace_back(in.field.text);
      // Within quotes a quote is doubled. A field that is only "" stands for a missing value.
      if (text.size() > 2) text = replace_all(text, R"("")", "\"");
      row.filled += text.empty() ? 0U : 1U;
    }
    if (row.filled > 0 && (!row.is_comment || row.at.line <= last_comment)) rows.push_back(row);
  }
  return rows;
}

constexpr std::uint64_t no_line = std::numeric_limits<std::uint64_t>::max();

std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find_first_of("\r\n"));
}

/// Whether the text starts with a bracket, or with a call such as `array(`.
bool opens_list(std::string_view text) {
  text = trimmed(text);
  const std::size_t at = text.find_first_of("[({ \t,;\"");
  if (at == std::string_view::npos) return false;
  return at == 0 ? is_one_of(text[0], "[({") : text[at] == '(' && is_alpha(text[0]);
}

/// Brackets in a title or a header are followed by numbers that no brackets enclose.
bool encloses_all_numbers(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '#')
      at += first_line(text.substr(at)).size() - 1;
    else if (is_one_of(text[at], "[({"))
      ++depth;
    else if (is_one_of(text[at], "])}"))
      --depth;
    else if (depth == 0 && is_digit(text[at]) && (at == 0 || !is_alpha(text[at - 1])))
      return false;
  }
  return true;
}

/// Whether the row reads 0, 1, 2, which is how pandas names columns that have no names.
bool counts_up(const sample_row& row) {
  for (std::size_t k = 0; k < row.fields.size(); ++k) {
    if (row.fields[k] != std::to_string(k)) return false;
  }
  return true;
}

/// Whether the first column counts the rows, as the row labels of pandas and R do.
bool is_numbered(row_span rows) {
  const std::size_t first = rows[0].fields[0] == "1" ? 1 : 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (rows[k].fields[0] != std::to_string(first + k)) return false;
  }
  return rows.size() > 1;
}

/// Whether the field is how a program or a spreadsheet marks a cell that has no value.
bool is_missing_value(const std::string& field) {
  constexpr std::array marks{"NA",   "N/A", "n/a", "<NA>",  "NULL", "null",
                             "None", "-",   "?",   R"("")", "#N/A"};
  return std::ranges::count(marks, field) > 0 ||
         (field.starts_with('#') && is_one_of(field.back(), "!?"));
}

[[noreturn]] void fail_at_first_word(const sample_row& row, const text_options& options,
                                     const std::string& remark) {
  const auto word = std::ranges::find_if(row.fields, [&](const std::string& field) {
    return !field.empty() && !parse_number(field, options.hex);
  });
  fail_at_field({{}, row.at.line, static_cast<std::uint64_t>(word - row.fields.begin()) + 1},
                why_not_index(*word, options) + remark);
}

struct header_row {
  csv_dialect dialect;
  sample_row names;  // with an empty name above a column of row labels
  text_position first_row;
  bool has_several = false;
};

/// numpy.savetxt writes a header as it is given, so its separator may differ from the numbers'.
void split_names(sample_row& row, const sample_row& next, csv_dialect dialect) {
  if (row.fields.size() > 1 || next.filled < 2 || (!row.is_comment && !dialect.blanks_separate))
    return;
  const std::vector<sample_row> parts = split_rows(row.fields[0], any_separator);
  if (parts.size() == 1 && parts[0].fields.size() == next.fields.size()) {
    row = {row.at, row.is_comment, parts[0].fields, parts[0].filled};
  }
}

/// A header has names, and as many of them as the rows below have fields. A title does not.
std::optional<header_row> as_header(csv_dialect dialect, sample_row row, row_span below,
                                    const text_options& options) {
  const sample_row& next = below[0];
  split_names(row, next, dialect);
  if (options.column && std::ranges::count(row.fields, *options.column) == 0) return {};
  // pandas leaves the name above its row labels empty, and R and printed frames omit that field.
  const bool has_labels = row.fields[0].empty() && !next.fields[0].empty() &&
                          !row.fields.back().empty() && row.fields.size() == next.fields.size();
  const bool has_names = options.column
                             ? counts_up(row) || row.numbers() < row.filled
                             : row.numbers(options.hex) == 0 && next.numbers(options.hex) > 0;
  if (!has_labels && !has_names) return {};
  const std::size_t width = std::ranges::max(below, {}, &sample_row::filled).filled;
  // Under a single name, a comma is more likely part of a number than the end of a row label.
  const bool omits_label = row.fields.size() + 1 == next.fields.size() && row.filled + 1 == width &&
                           (row.filled > 1 || dialect.delimiters != ",") && is_numbered(below);
  if (omits_label) row.fields.insert(row.fields.begin(), "");

  bool several =
      has_labels || omits_label || (row.filled > 1 && width > 1 && row.fields.size() + 1 >= width);
  if (dialect.blanks_separate) {
    const auto has_delimiter = [](const auto& text) {
      return text.ends_with(',') || text.ends_with(';');
    };
    several =
        several && row.fields.size() == width && std::ranges::none_of(next.fields, has_delimiter);
  }
  const bool single = width == 1 && (row.filled == 1 || row.fields.size() == next.fields.size());
  if (!several && !single) return {};
  return header_row{dialect, std::move(row), next.at, several};
}

/// Finds a header on or above `last_line`, which must have `options.column` if that is given. One
/// with several names is preferred, and among comments the last one is.
std::optional<header_row> find_header(std::string_view sample, std::uint64_t last_line,
                                      const text_options& options) {
  constexpr std::size_t rows_to_compare = 20;
  std::optional<header_row> single;
  // A delimiter comes after those in whose cells it may occur.
  for (const csv_dialect dialect :
       {csv_dialect{"\t", false}, {";", false}, {",", false}, {"", true}}) {
    const std::vector<sample_row> rows = split_rows(sample, dialect, {}, last_line);
    std::optional<header_row> found;
    auto next = rows.begin();
    for (auto row = rows.begin(); row != rows.end() && row->at.line <= last_line; ++row) {
      next = std::ranges::find(std::max(next, row + 1), rows.end(), false, &sample_row::is_comment);
      const row_span below(next, rows.end());
      if (below.empty()) break;
      const auto header =
          as_header(dialect, *row, below.first(std::min(below.size(), rows_to_compare)), options);
      if (header && (header->has_several || !found || !found->has_several)) found = header;
      if (found && found->has_several && !row->is_comment) break;
    }
    if (found && found->has_several) return found;
    if (!single) single = found;
  }
  return single;
}

/// Whether the last title, which lies right above `numbers`, could be the first row of the data.
bool may_be_data(row_span titles, const sample_row& numbers) {
  const sample_row& last = titles.back();
  const auto is_value = [](const std::string& text) {
    return is_digit(text[0]) || is_missing_value(text);
  };
  if (last.filled == numbers.filled && std::ranges::any_of(last.fields, is_value)) return true;
  if (titles.size() < 2 || numbers.filled > 1) return false;
  const sample_row& above = titles[titles.size() - 2];  // a lone word there looks like the header
  return above.fields.size() == 1 && !above.is_comment && !is_missing_value(above.fields[0]) &&
         above.at.line + 1 == last.at.line && !above.fields[0].starts_with("sep=");
}

/// A row of numbers with a bad value among them must not be skipped as a title.
void check_titles(row_span titles, bool last_may_be_data, const text_options& options) {
  for (const sample_row& row : titles) {
    const bool is_data =
        2 * row.numbers(options.hex) > row.filled || (last_may_be_data && &row == &titles.back());
    if (row.is_comment || !is_data) continue;
    fail_at_first_word(
        row, options,
        ". If this line is a header, give --column; if a title, start it with \"# \"");
  }
}

/// Commas are part of the numbers if they all stand as in 12,0 or 1,024 beside another separator.
/// `rows` must have been split at everything but commas.
bool commas_separate(row_span rows) {
  bool any = false;
  for (const sample_row& row : rows) {
    for (const std::string& field : row.fields) {
      if (!is_one_of(',', field)) continue;
      if (field.starts_with(',') || field.ends_with(',') || !parse_number(field)) return true;
      any = true;
    }
  }
  return any && std::ranges::all_of(rows, [](const sample_row& row) { return row.filled == 1; });
}

/// pandas writes a header of 0, 1, 2 and labels that count the rows, and both look like indices.
/// Returns a note if either seems to be there.
std::string check_for_pandas(row_span rows, bool has_title) {
  constexpr std::size_t rows_to_check = 16;
  if (rows.size() < 2) return {};
  const std::string& second = rows[1].fields[0];
  const bool has_header = rows[0].filled != rows[1].filled || (counts_up(rows[0]) && second == "0");
  const row_span body = rows.subspan(has_header ? 1 : 0);
  if (body.size() >= rows_to_check && body[0].filled > 1 &&
      is_numbered(body.first(rows_to_check))) {
    if (body[0].filled > 2) return "with the first column, which may only number the rows";
    fail_at_field({{}, body[0].at.line, 1},
                  "the first of two columns numbers the rows. Leave it out, or add a header and "
                  "give --column");
  }
  const bool counting_goes_on = second == "0" || second == std::to_string(rows[0].fields.size());
  if (has_title || !counts_up(rows[0]) || counting_goes_on) return {};
  return fmt::format("with line {}; if that is a header from pandas, save with header=False",
                     rows[0].at.line);
}

/// The layout in which every field of `rows` is an index.
text_layout matrix_layout(std::string_view sample, row_span titles, row_span rows,
                          const text_options& options) {
  check_titles(titles, !titles.empty() && may_be_data(titles, rows[0]), options);
  text_layout layout{all_but_commas, rows[0].at};
  // In a sheet that was saved with tabs, two tabs in a later row enclose an empty cell.
  const std::string_view line = first_line(sample.substr(layout.start.offset));
  if (is_one_of('\t', line) && line.find("\t\t") == std::string_view::npos &&
      !is_one_of(';', line) && line[0] != '\t') {
    layout.dialect = {";\t", true};
  }
  if (commas_separate(split_rows(sample, all_but_commas, layout.start)))
    layout.dialect = any_separator;
  if (!titles.empty()) layout.notes = {fmt::format("from line {}", layout.start.line)};
  refuse_thousands(sample, !titles.empty() && titles.back().fields.size() == 1, options, layout);
  layout.notes.push_back(check_for_pandas(rows, !titles.empty()));
  return layout;
}

/// The layout in which the indices are the column that is named `name`.
text_layout column_layout(std::string_view sample, row_span rows, const header_row& header,
                          const std::string& name, const text_options& options) {
  const auto is_title = [&](const sample_row& row) { return row.at.line < header.names.at.line; };
  check_titles({rows.begin(), std::ranges::find_if_not(rows, is_title)}, false, options);
  const std::vector<std::string>& names = header.names.fields;
  if (std::ranges::count(names, name) > 1) {
    fail_at_line(header.names.at.line, "several columns are named " + quote(name));
  }
  const auto column =
      static_cast<std::uint64_t>(std::ranges::find(names, name) - names.begin()) + 1;
  text_layout layout{header.dialect, header.first_row, column, names.size()};
  layout.notes = {fmt::format("column {}, from line {}", quote(name), layout.start.line)};
  refuse_thousands(sample, false, options, layout);
  return layout;
}

/// Throws if --column names no column, or is missing though the header has several.
void check_column_option(const std::optional<header_row>& header, const text_options& options) {
  const std::string names = header ? quoted_list(header->names.fields) : "";
  if (options.column) {
    const std::string problem = "no column is named " + quote(*options.column);
    if (header) fail_at_line(header->names.at.line, problem + "; the header has " + names);
    throw std::runtime_error(problem +
                             ", since no header was found above rows with tabs, semicolons, commas "
                             "or blanks between their fields");
  }
  if (!header || !header->has_several) return;
  fail_at_line(header->names.at.line, "the header has several columns; pick one with --column: " +
                                          names + ". Or remove the line, to read every number");
}

}  // namespace

std::optional<text_position> find_list(std::string_view sample) {
  const std::string_view start =
      trimmed(sample, "[ \t\r\n");  // of JSON, whose strings may hold anything
  if (start.starts_with('{') && trimmed(start.substr(1)).starts_with('"')) return text_position{};
  std::size_t numbers = 0;  // in the titles, which may give a count or a shape
  for (const sample_row& row : split_rows(sample, any_separator)) {
    const std::string_view line = first_line(sample.substr(row.at.offset));
    // A name may come first, as in `indices = [` or `int indices[64] = {`.
    const std::size_t label = opens_list(line) ? 0 : line.find_first_of("=:") + 1;
    if (opens_list(line.substr(label))) {
      if (!encloses_all_numbers(sample.substr(row.at.offset + label))) return {};
      return text_position{row.at.line, row.at.offset + label};
    }
    numbers += row.numbers();
    if (numbers > max_dimensions) return {};
  }
  return {};
}

text_layout find_layout(std::string_view sample, const text_options& options) {
  const std::vector<sample_row> rows = split_rows(sample, any_separator, {}, no_line);
  const auto first = std::ranges::find_if(rows, [&](const sample_row& row) {
    return !row.is_comment && row.numbers(options.hex) == row.filled;
  });
  // A header is looked for above the first row of numbers, so a count on top would hide it.
  if (first == rows.begin() && rows.size() > 2 && first->filled <= max_dimensions &&
      !rows[1].is_comment && rows[1].numbers(options.hex) == 0 &&
      std::ranges::none_of(rows[1].fields, is_missing_value)) {
    fail_at_first_word(rows[1], options, ". If this is a header, remove the count above it");
  }
  const std::uint64_t last_line = first != rows.end() ? first->at.line : no_line;
  if (options.column) {
    const auto header = find_header(sample, last_line, options);
    if (header) return column_layout(sample, rows, *header, *options.column, options);
  }
  check_column_option(find_header(sample, last_line, {options.entries, options.hex}), options);
  if (first != rows.end())
    return matrix_layout(sample, {rows.begin(), first}, {first, rows.end()}, options);

  // The row to blame is the first that has a number, or else the first that is not a comment.
  const std::string cause = "no row of numbers starts in the first " + in_units(sample_bytes);
  const auto blamed = std::ranges::max_element(rows, {}, [&](const sample_row& row) {
    return std::pair(!row.is_comment, row.numbers(options.hex) > 0);
  });
  if (blamed == rows.end() || blamed->is_comment) fail_at_line(1, cause);
  fail_at_first_word(*blamed, options, ", and " + cause);
}

}  // namespace onchip::cli
