#include "indices/text_thousands.hpp"

#include <fmt/format.h>

#include <array>
#include <tuple>

#include "common/wording.hpp"
#include "indices/text_rows.hpp"

namespace onchip::cli {
namespace {

/// Above this many rows, a first one that differs from them is left to the check for a count.
constexpr std::size_t rows_below_a_count = 16;

struct text_cell {
  std::string text;
  std::uint64_t line;
};

/// The top of a text, from its first row of numbers on.
struct number_rows {
  std::string_view text;
  std::uint64_t lines_above;
  std::uint64_t column;

  [[nodiscard]] std::vector<text_row> rows(dialect spoken) const {
    std::vector<text_row> all = rows_in(text, spoken, 0);
    if (column == 0 && all.size() > rows_below_a_count) all.erase(all.begin());
    for (text_row& row : all) row.place.line += lines_above;
    return all;
  }

  /// Those that should hold an index.
  [[nodiscard]] std::vector<text_cell> cells(dialect spoken) const {
    std::vector<text_cell> all;
    for (const text_row& row : rows(spoken)) {
      for (std::size_t k = 0; k < row.fields.size(); ++k) {
        if (!row.fields[k].empty() && (column == 0 || k + 1 == column))
          all.push_back({row.fields[k], row.place.line});
      }
    }
    return all;
  }
};

bool is_below_1000(std::string_view text) {
  return text.size() <= 3 && text.find_first_not_of("0123456789") == std::string_view::npos;
}

/// What speaks for a separator of thousands.
struct thousands_evidence {
  text_cell first;               ///< that has it
  std::size_t cells = 0;         ///< that have it
  std::size_t in_table = 0;      ///< of those, if it is one
  bool has_odd_zeros = false;    ///< as in 4,093: nobody pads one number and not its neighbour
  bool has_no_fraction = false;  ///< as in 967 or 1.048.576, which a fixed precision cannot give
  bool is_all_zeros = true;      ///< as in 2,000, which is an index as a fraction too
  bool has_stray_commas = false;

  [[nodiscard]] bool fits_table() const { return 2 * in_table > cells; }
  /// A few such numbers may as well be mistakes.
  [[nodiscard]] bool is_usable() const { return cells >= 8 && !is_all_zeros && !has_stray_commas; }
};

/// Nothing unless some cells have the separator, and all others are too small for it.
std::optional<thousands_evidence> evidence_for(char separator, const std::vector<text_cell>& cells,
                                               unsigned entries) {
  const std::string_view mark(&separator, 1);
  thousands_evidence found;
  for (const text_cell& cell : cells) {
    std::string_view text = cell.text;
    while (text.starts_with(',')) text.remove_prefix(1);
    while (text.ends_with(',')) text.remove_suffix(1);
    found.has_stray_commas |= text.size() != cell.text.size();
    const auto value = with_thousands(text, mark);
    text = whole_part(text, mark);
    found.has_no_fraction |= !value || *value >= 1e6;
    if (!value) {
      if (is_below_1000(text) && (text.size() < 2 || text[0] != '0')) continue;
      return {};
    }
    if (found.cells++ == 0) found.first = cell;
    found.in_table += *value < entries ? 1U : 0U;
    found.has_odd_zeros |= text.size() % 4 != 3 && text[text.size() - 3] == '0';
    found.is_all_zeros &= text.ends_with("000");
  }
  return found.cells > 0 ? std::optional(found) : std::nullopt;
}

[[noreturn]] void fail_as_several(const text_cell& cell) {
  fail_at_field(cell.line, 0,
                fmt::format("{} may be several numbers, or one with a decimal comma or a thousands "
                            "separator. Save them without those, or with semicolons between",
                            quote(cell.text)));
}

/// A separator at which `layout` would cut the numbers, and a dialect that keeps them whole.
std::optional<std::pair<char, dialect>> separator_between_fields(const number_rows& numbers,
                                                                 const text_layout& layout,
                                                                 unsigned entries) {
  constexpr std::array<std::pair<char, dialect>, 3> choices{
      {{',', all_but_commas}, {' ', {";\t", false}}, {' ', {",;\t", false}}}};
  const std::size_t fields = numbers.cells(layout.spoken).size();
  for (const auto& [separator, spoken] : choices) {
    const std::vector<text_cell> cells = numbers.cells(spoken);
    const auto found = evidence_for(separator, cells, entries);
    if (!found || cells.size() >= fields) continue;
    if (found->has_odd_zeros && found->is_usable()) return {{separator, spoken}};
    if (found->fits_table()) fail_as_several(found->first);
  }
  return {};
}

/// A comma or a point that would else start a fraction, which no index has. Gives 0 for none.
char separator_within_fields(const std::vector<text_cell>& cells, dialect spoken,
                             unsigned entries) {
  const auto comma = evidence_for(',', cells, entries);
  if (comma && comma->fits_table() && comma->is_usable()) return ',';
  // printf's %.3f looks the same, and where points separate thousands, commas start fractions.
  const auto point = evidence_for('.', cells, entries);
  if (!point || !point->fits_table() || !point->has_no_fraction) return 0;
  if (point->is_usable() && spoken.delimiters.find(',') == std::string_view::npos) return '.';
  fail_at_field(point->first.line, 0, complaint_about(point->first.text, {entries, false, {}}));
}

/// One column of 12,0 or of 1,024 or 1 024 would pass for several. It shows in a header of one
/// name, in rows of uneven width, or in zeros that nobody writes for a number of its own. Each of
/// `lines` is a single field.
void check_single_column(text_rows lines, bool has_one_name) {
  const text_row* first_cut = nullptr;
  bool uneven = false;
  bool odd_zeros = false;
  bool all_zeros = true;
  for (const text_row& row : lines) {
    const std::string_view text = row.fields[0];
    if (row.filled() > 1 || !number_in(text, false)) return;
    const std::size_t cut = text.find_first_of(", ");
    if (cut == std::string_view::npos) {
      uneven |= &row != &lines.back();
      continue;
    }
    if (cut == 0 || cut + 1 == text.size()) return;
    const std::string_view rest = text.substr(cut + 1);
    odd_zeros |= rest.size() > 1 && rest[0] == '0' && rest.size() != cut;
    all_zeros &= rest.find_first_not_of('0') == std::string_view::npos;
    if (first_cut == nullptr) first_cut = &row;
  }
  if (first_cut != nullptr && (has_one_name || uneven || odd_zeros || all_zeros))
    fail_as_several({first_cut->fields[0], first_cut->place.line});
}

/// Where one character separates both numbers and thousands, only the 093 of 4,093 shows it.
void check_groups_of_digits(const std::vector<text_cell>& cells) {
  const auto is_padded = [](const std::string& text) { return text.size() == 3 && text[0] == '0'; };
  const auto is_short = [](const std::string& text) { return text.size() < 3; };
  const auto padded = std::ranges::find_if(cells, is_padded, &text_cell::text);
  if (padded == cells.end() || !std::ranges::all_of(cells, is_below_1000, &text_cell::text) ||
      std::ranges::none_of(cells, is_short, &text_cell::text)) {
    return;
  }
  fail_at_field(padded->line, 0,
                fmt::format("{} may be the end of a number with a thousands separator. Save the "
                            "numbers without separators and leading zeros",
                            quote(padded->text)));
}

}  // namespace

void settle_thousands(std::string_view top, bool has_one_name, const text_request& asked,
                      text_layout& layout) {
  if (asked.hex) return;
  const number_rows numbers{top.substr(layout.start.offset), layout.start.line - 1, layout.column};
  const std::vector<text_cell> cells = numbers.cells(layout.spoken);
  layout.thousands = separator_within_fields(cells, layout.spoken, asked.entries);
  if (layout.column == 0 && layout.thousands == 0) {
    const auto is_wide = [](const text_row& row) { return row.filled() > 1; };
    if (const auto found = separator_between_fields(numbers, layout, asked.entries)) {
      std::tie(layout.thousands, layout.spoken) = *found;
    } else if (std::ranges::any_of(numbers.rows(any_separator), is_wide)) {
      check_single_column(numbers.rows({";", false}), has_one_name);
      if (asked.entries > 1000) check_groups_of_digits(cells);
    }
  }
  if (layout.thousands == 0) return;
  layout.note = joined_notes(
      layout.note, fmt::format("with {} between thousands", quote({&layout.thousands, 1})));
}

}  // namespace onchip::cli
