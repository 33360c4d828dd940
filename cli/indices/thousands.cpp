// Decides whether a comma, a point or a space within the numbers separates thousands. Each could
// also separate two numbers or start a fraction, so the sample must rule those readings out.
#include "indices/layout.hpp"

namespace onchip::cli {
namespace {

struct sample_cell {
  std::string text;
  std::uint64_t line = 0;
};

/// The rows of numbers, split by `dialect`. The first of many rows is left out, since it may hold
/// dimensions such as `128 128`.
std::vector<sample_row> number_rows(std::string_view sample, const text_layout& layout,
                                    csv_dialect dialect) {
  std::vector<sample_row> rows = split_rows(sample, dialect, layout.start);
  if (layout.column == 0 && rows.size() > 16) rows.erase(rows.begin());
  return rows;
}

std::vector<sample_cell> index_cells(std::string_view sample, const text_layout& layout,
                                     csv_dialect dialect) {
  std::vector<sample_cell> cells;
  for (const sample_row& row : number_rows(sample, layout, dialect)) {
    for (std::size_t k = 0; k < row.fields.size(); ++k) {
      if (row.fields[k].empty() || (layout.column != 0 && layout.column != k + 1)) continue;
      cells.push_back({row.fields[k], row.at.line});
    }
  }
  return cells;
}

bool is_below_1000(std::string_view text) {
  return text.size() <= 3 && std::ranges::all_of(text, is_digit);
}

/// The evidence that a character separates thousands.
struct grouping {
  sample_cell example;
  bool is_consistent = false;     // enough cells have it to rule out mistakes and fractions of .000
  bool fits_table = false;        // most cells that have it would be indices of the table
  bool has_padded_group = false;  // as in 4,093: no program pads one number but not its neighbour
  bool has_no_fraction = false;   // as in 967 or 1.048.576, which printf's %.3f cannot give
};

/// Finds no evidence unless every cell has the separator or is too small for it.
grouping grouping_by(char separator, const std::vector<sample_cell>& cells, unsigned entries) {
  grouping found;
  std::size_t count = 0;
  std::size_t in_table = 0;
  bool all_zeros = true;
  bool has_stray_commas = false;
  for (const sample_cell& cell : cells) {
    std::string_view text = trimmed(cell.text, ",");
    has_stray_commas |= text != cell.text;
    const auto value = parse_grouped(text, {&separator, 1});
    text = whole_part(text, separator);
    found.has_no_fraction |= !value || *value >= 1e6;
    if (!value && is_below_1000(text) && (text.size() < 2 || text[0] != '0')) continue;
    if (!value) return {};
    if (count++ == 0) found.example = cell;
    in_table += *value < entries ? 1U : 0U;
    found.has_padded_group |= text.size() % 4 != 3 && text[text.size() - 3] == '0';
    all_zeros &= text.ends_with("000");
  }
  found.is_consistent = count >= 8 && !all_zeros && !has_stray_commas;
  found.fits_table = 2 * in_table > count;
  return found;
}

[[noreturn]] void fail_as_several(const sample_cell& cell) {
  fail_at_line(cell.line, quote(cell.text) +
                              " may be several numbers, or one with a decimal comma or a thousands "
                              "separator. Save them without those, or with semicolons between");
}

/// Finds a comma or a point that `dialect` leaves within the cells. Returns 0 if there is none.
char separator_within(const std::vector<sample_cell>& cells, csv_dialect dialect,
                      unsigned entries) {
  const grouping comma = grouping_by(',', cells, entries);
  if (comma.fits_table && comma.is_consistent) return ',';
  const grouping point = grouping_by('.', cells, entries);
  if (!point.fits_table || !point.has_no_fraction) return 0;
  // Where points separate thousands, commas start fractions and cannot be delimiters.
  if (point.is_consistent && !is_one_of(',', dialect.delimiters)) return '.';
  fail_at_line(point.example.line, why_not_index(point.example.text, {entries}));
}

/// One column of numbers such as 12,0 or 1 024 would be read as two columns. It gives itself away
/// by a header with one name, by rows of uneven width, or by zeros that no number starts with.
/// `lines` must have been split only at semicolons.
void check_single_column(const std::vector<sample_row>& lines, bool has_one_name) {
  std::optional<sample_cell> example;
  bool is_suspect = has_one_name;
  bool all_zeros = true;
  for (const sample_row& row : lines) {
    const std::string_view text = row.fields[0];
    if (row.filled > 1 || !parse_number(text) || trimmed(text, ",") != text) return;
    const std::size_t cut = text.find_first_of(", ");
    if (cut == std::string_view::npos) {
      is_suspect |= &row != &lines.back();
      continue;
    }
    const std::string_view rest = text.substr(cut + 1);
    is_suspect |= rest.size() > 1 && rest[0] == '0' && rest.size() != cut;
    all_zeros &= trimmed(rest, "0").empty();
    if (!example) example = {row.fields[0], row.at.line};
  }
  if (example && (is_suspect || all_zeros)) fail_as_several(*example);
}

/// If one character separates both numbers and thousands, only the 093 of 4,093 shows it.
void check_padded_groups(const std::vector<sample_cell>& cells) {
  const auto is_padded = [](const std::string& text) { return text.size() == 3 && text[0] == '0'; };
  const auto is_short = [](const std::string& text) { return text.size() < 3; };
  const auto padded = std::ranges::find_if(cells, is_padded, &sample_cell::text);
  if (padded != cells.end() && std::ranges::all_of(cells, is_below_1000, &sample_cell::text) &&
      std::ranges::any_of(cells, is_short, &sample_cell::text)) {
    fail_at_line(padded->line, quote(padded->text) +
                                   " may be the end of a number with a thousands separator. Save "
                                   "the numbers without separators and leading zeros");
  }
}

}  // namespace

void find_thousands(std::string_view sample, bool has_one_name, const text_options& options,
                    text_layout& layout) {
  if (options.hex) return;
  const std::vector<sample_cell> cells = index_cells(sample, layout, layout.dialect);
  layout.thousands = separator_within(cells, layout.dialect, options.entries);
  if (layout.column != 0 || layout.thousands != 0) return;

  // The layout's dialect may split numbers at their separator, so try dialects that do not.
  for (const auto& [separator, dialect] :
       {std::pair{',', all_but_commas}, {' ', {";\t", false}}, {' ', {",;\t", false}}}) {
    const std::vector<sample_cell> unsplit = index_cells(sample, layout, dialect);
    if (unsplit.size() >= cells.size()) continue;
    const grouping found = grouping_by(separator, unsplit, options.entries);
    if (found.has_padded_group && found.is_consistent) {
      layout.thousands = separator;
      layout.dialect = dialect;
      return;
    }
    if (found.fits_table) fail_as_several(found.example);
  }
  const auto is_wide = [](const sample_row& row) { return row.filled > 1; };
  if (std::ranges::none_of(number_rows(sample, layout, any_separator), is_wide)) return;
  check_single_column(number_rows(sample, layout, {";", false}), has_one_name);
  if (options.entries > 1000) check_padded_groups(cells);
}

}  // namespace onchip::cli
