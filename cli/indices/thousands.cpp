// Refuses a sample in which a comma, a point or a space may lie within a number. Each could also
// separate two numbers or start a fraction.
#include "indices/layout.hpp"

namespace onchip::cli {
namespace {

bool is_below_1000(std::string_view text) {
  return text.size() <= 3 && std::ranges::all_of(text, is_digit);
}

[[noreturn]] void fail_as_several(const text_field& cell) {
  fail_at_line(cell.line, quote(cell.text) +
                              " may be several numbers, or one with a decimal comma or a thousands "
                              "separator. Save them without those, or with semicolons between");
}

/// Returns a cell that has `separator` between its thousands, if all cells have it or are too small
/// for it, and most of those that have it would be indices of the table.
const text_field* grouped_cell(const std::vector<text_field>& cells, std::string_view separator,
                               unsigned entries) {
  const text_field* first = nullptr;
  int majority = 0;
  for (const text_field& cell : cells) {
    const std::string_view text = trimmed(cell.text, ",");
    if (const auto value = parse_grouped(text, separator)) {
      if (first == nullptr) first = &cell;
      majority += *value < entries ? 1 : -1;
    } else if (!is_below_1000(text.substr(0, text.find('.')))) {
      return nullptr;
    }
  }
  return majority > 0 ? first : nullptr;
}

/// One column of numbers such as 12,0 or 1 024 would be read as two columns. It gives itself away
/// by a header with one name, by rows of uneven width, or by zeros that no number starts with.
void check_single_column(const std::vector<text_field>& lines, bool has_one_name) {
  const text_field* example = nullptr;
  bool is_suspect = has_one_name;
  bool all_zeros = true;
  for (const text_field& line : lines) {
    if (line.column > 1 || !parse_number(line.text) || trimmed(line.text, ",") != line.text) return;
    const std::size_t cut = line.text.find_first_of(", ");
    is_suspect |= cut == std::string_view::npos && &line != &lines.back();
    if (cut == std::string_view::npos) continue;
    const std::string_view rest = line.text.substr(cut + 1);
    is_suspect |= rest.size() > 1 && rest[0] == '0' && rest.size() != cut;
    all_zeros &= trimmed(rest, "0").empty();
    if (example == nullptr) example = &line;
  }
  if (example != nullptr && (is_suspect || all_zeros)) fail_as_several(*example);
}

/// If one character separates both numbers and thousands, only the 093 of 4,093 shows it.
void check_padded_groups(const std::vector<text_field>& cells) {
  const auto is_padded = [](std::string_view text) { return text.size() == 3 && text[0] == '0'; };
  const auto is_short = [](std::string_view text) { return text.size() < 3; };
  const auto padded = std::ranges::find_if(cells, is_padded, &text_field::text);
  if (padded != cells.end() && std::ranges::all_of(cells, is_below_1000, &text_field::text) &&
      std::ranges::any_of(cells, is_short, &text_field::text)) {
    fail_at_field(*padded, quote(padded->text) +
                               " may be the end of a number with a thousands "
                               "separator; save the numbers without one");
  }
}

}  // namespace

void refuse_thousands(std::string_view sample, bool has_one_name, const text_options& options,
                      const text_layout& layout) {
  if (options.hex) return;
  const auto cells_by = [&](csv_dialect dialect) {
    std::vector<text_field> cells;
    for (csv_reader in(sample, dialect, layout.start, /*is_sample=*/true); in.next_row();) {
      while (in.next_field()) {
        const bool is_read = layout.column == 0 || layout.column == in.field.column;
        if (is_read && !in.is_comment && !in.field.text.empty()) cells.push_back(in.field);
      }
    }
    return cells;
  };
  // 2.000 is 2 if all numbers have a fraction, as from printf's %.3f.
  const std::vector<text_field> cells = cells_by(layout.dialect);
  const text_field* const pointed = grouped_cell(cells, ".", options.entries);
  if (pointed != nullptr && std::ranges::any_of(cells, is_below_1000, &text_field::text)) {
    fail_at_field(*pointed, why_not_index(pointed->text, options));
  }
  if (layout.column != 0) return;

  // The layout's dialect may split numbers at their separator, so try dialects that do not.
  for (const auto& [separator, dialect] :
       {std::pair{",", all_but_commas}, {" ", {";\t", false}}, {" ", {",;\t", false}}}) {
    const std::vector<text_field> whole = cells_by(dialect);
    const text_field* const cell = grouped_cell(whole, separator, options.entries);
    if (cell != nullptr && whole.size() < cells.size()) fail_as_several(*cell);
  }
  const std::vector<text_field> lines = cells_by({";", false});
  if (lines.size() < cells_by(any_separator).size()) check_single_column(lines, has_one_name);
  if (options.entries > 1000) check_padded_groups(cells);
}

}  // namespace onchip::cli
