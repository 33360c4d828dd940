// Reads indices from text, as printf, Python, NumPy, pandas or a spreadsheet writes it.
#include <iconv.h>

#include <set>

#include "indices/layout.hpp"
#include "indices/leading_sizes.hpp"
#include "indices/list.hpp"
#include "indices/readers.hpp"

namespace onchip::cli {
namespace {

/// Removes a byte-order mark. UTF-16, which PowerShell and Excel write with a mark, is converted
/// into `storage`. Other bytes pass unchanged, since digits are the same in every ASCII superset.
std::string_view as_utf8(std::string_view bytes, bool is_sample, std::string& storage) {
  if (bytes.starts_with("\xEF\xBB\xBF")) return bytes.substr(3);
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;
  const std::unique_ptr<void, int (*)(iconv_t)> utf16(iconv_open("UTF-8", "UTF-16"), iconv_close);
  storage.resize(bytes.size() / 2 * 3);
  char* from = const_cast<char*>(bytes.data());
  char* to = storage.data();
  std::size_t left = bytes.size();
  std::size_t room = storage.size();
  iconv(utf16.get(), &from, &left, &to, &room);
  if (left > (is_sample ? 2U : 0U)) {  // a sample may end between the halves of a surrogate pair
    fail_at_byte(bytes.size() - left, "the UTF-16 text is damaged or cut off");
  }
  return {storage.data(), to};
}

/// The start of the text, cut at the end of a row, or of a field if the rows are long.
std::string sample_of(std::string_view text) {
  const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  text = text.substr(0, sample_bytes);
  if (const auto* const found = std::ranges::find_if(text, is_control); found != text.end()) {
    fail_at_byte(static_cast<std::uint64_t>(found - text.begin()),
                 "this is neither text nor a .npy file; for a raw dump, give --index-type");
  }
  // A full window of UTF-16 gives one character fewer than a sample, because of its mark.
  if (text.size() < sample_bytes - 1) return std::string(text);
  const std::size_t row_end = text.find_last_of("\r\n") + 1;
  const std::size_t end = row_end > text.size() / 2 ? row_end : text.find_last_of("\r\n \t,;") + 1;
  return std::string(end > 0 ? text.substr(0, end) : text);
}

/// Converts fields to indices, and passes those on in pieces.
struct index_writer {
  const text_options& options;
  const index_sink& sink;
  leading_sizes sizes{};
  std::vector<std::uint32_t> indices{};

  void add(const text_field& field) {
    const double number = parse_number(field.text, options.hex).value_or(-1);
    if (!is_index(number, options.entries)) {
      const bool leads = sizes.count < max_dimensions && number >= options.entries;
      fail_at_field(field, why_not_index(field.text, options) +
                               (leads ? "; if it is a count or a dimension, remove it" : ""));
    }
    // Programs write a size in decimal even above indices in hex.
    sizes.add(options.hex ? parse_number(field.text).value_or(number) : number);
    indices.push_back(static_cast<std::uint32_t>(number));
    if (indices.size() == 1U << 14) sink(std::exchange(indices, {}));
  }
};

/// Reads the values of the key that --column names, or else of the only key that has numbers.
/// Returns that key, which is empty for a plain list.
std::string read_list(std::string_view text, text_position start, index_writer& out) {
  std::set<std::string, std::less<>> keys;
  list_scanner scanner;
  scanner.on_value = [&](const text_field& value, std::string_view key) {
    if (!keys.contains(key) && parse_number(value.text, out.options.hex)) keys.emplace(key);
  };
  scanner.scan(text, start);
  const std::string wanted = out.options.column.value_or(keys.empty() ? "" : *keys.begin());
  if (out.options.column ? !keys.contains(wanted) : keys.size() > 1) {
    throw std::runtime_error("pick one of the keys that have numbers with --column: " +
                             quoted_list({keys.begin(), keys.end()}));
  }
  scanner.on_value = [&](const text_field& value, std::string_view key) {
    if (key == wanted || keys.empty()) out.add(value);
  };
  scanner.on_end = [&] { out.sizes.end_row(); };
  scanner.scan(text, start);
  return wanted;
}

/// Throws unless the row that `in` has just read fits the header.
void check_width(const csv_reader& in, std::uint64_t last_filled, const text_layout& layout) {
  const std::uint64_t width = in.field.column;
  // Some spreadsheets omit the empty cells at the end of a row.
  const bool must_be_full = in.may_be_cut_off() || layout.dialect.blanks_separate;
  if (last_filled > layout.width || width < (must_be_full ? layout.width : layout.column)) {
    const char* hint = in.may_be_cut_off() ? "; is the file cut off?" : "";
    if (last_filled > layout.width) hint = "; does a number have a thousands separator?";
    fail_at_line(in.row.line, fmt::format("the row has {}, and the header {}{}",
                                          counted(width, "field", "fields"), layout.width, hint));
  }
}

/// Reads one column of a table. Returns the number of comments.
std::uint64_t read_column(csv_reader in, const text_layout& layout, index_writer& out) {
  std::uint64_t comments = 0;
  while (in.next_row()) {
    text_field cell;
    std::uint64_t last_filled = 0;
    while (in.next_field()) {
      if (in.field.column == layout.column) cell = in.field;
      if (!in.field.text.empty()) last_filled = in.field.column;
    }
    // The first cell of a real row may be text that starts as a comment does.
    if (in.is_comment &&
        (in.field.column != layout.width || layout.column == 1 || layout.dialect.blanks_separate)) {
      ++comments;
      continue;
    }
    if (last_filled == 0) continue;
    check_width(in, last_filled, layout);
    out.add(cell);
  }
  return comments;
}

/// Compares each row of a matrix with the one above. Rows may differ in length, but a row that is
/// padded with empty cells, cut off, or split at a thousands separator is an error.
class row_checker {
 public:
  void check(const csv_reader& in, std::uint64_t last_filled, std::string_view second_field) {
    const std::uint64_t width = in.field.column;
    if (width == width_ && last_filled_.column < std::max(last_filled, most_filled_)) {
      fail_at_field(
          {{}, last_filled_.line, last_filled_.column + 1},
          std::string("the cell is empty, so an index is missing") +
              (rows_ == 1 ? ". If the line holds a count or dimensions, start it with \"# \""
                          : ""));
    }
    if (is_even_ && rows_ > 1 && width < width_ && last_filled == width && in.may_be_cut_off()) {
      fail_at_field(in.field, "the file ends within a row. If it is not cut off, add a line end");
    }
    // Sorted indices may all be below 1 000 in the sample, which then shows no separator.
    if (is_even_ && width_ == 1 && rows_ > min_indices && second_field.size() == 3) {
      fail_at_line(in.row.line,
                   "a second number in a single column may come from a thousands separator; save "
                   "the numbers without one");
    }
    is_even_ &= rows_++ == 0 || width == width_;
    most_filled_ = width == width_ ? std::max(most_filled_, last_filled) : last_filled;
    width_ = width;
    last_filled_ = {{}, in.row.line, last_filled};
  }

 private:
  std::uint64_t rows_ = 0;
  bool is_even_ = true;            // all rows so far have the same width
  std::uint64_t width_ = 0;        // of the row above, with its empty cells
  text_field last_filled_;         // the last cell of the row above that is not empty
  std::uint64_t most_filled_ = 0;  // the highest such column since the width last changed
};

/// Reads every field, row by row. Returns the number of comments.
std::uint64_t read_matrix(csv_reader in, index_writer& out) {
  std::uint64_t comments = 0;
  std::uint64_t first_column = 0;  // all rows of a sheet may start further right than column 1
  for (row_checker rows; in.next_row(); comments += in.is_comment ? 1 : 0) {
    std::uint64_t last_filled = 0;
    std::string_view second_field;
    while (in.next_field()) {
      if (in.is_comment || in.field.text.empty()) continue;
      if (first_column == 0) first_column = in.field.column;
      const std::uint64_t expected = last_filled == 0 ? first_column : last_filled + 1;
      if (in.field.column > expected) out.add({"", in.row.line, expected});
      if (in.field.column == 2) second_field = in.field.text;
      out.add(in.field);
      last_filled = in.field.column;
    }
    if (last_filled == 0) continue;
    rows.check(in, last_filled, second_field);
    out.sizes.end_row();
  }
  return comments;
}

}  // namespace

std::string read_text(input_file& in, const text_options& options, const index_sink& sink) {
  std::string storage;
  const std::string sample = sample_of(as_utf8(in.window(), true, storage));
  const std::optional<text_position> list = find_list(sample);
  text_layout layout = list ? text_layout{{}, *list} : find_layout(sample, options);
  const std::string_view text = as_utf8(in.map(), false, storage);
  const csv_reader rows(text, layout.dialect, layout.start);
  index_writer out{options, sink};
  std::uint64_t comments = 0;
  if (!list)
    comments = layout.column == 0 ? read_matrix(rows, out) : read_column(rows, layout, out);
  const std::string key = list ? read_list(text, *list, out) : "";
  if (list && key.empty()) {
    std::string bare = sample.substr(list->offset);
    std::erase_if(bare, [](char c) { return is_one_of(c, "[](){}"); });
    refuse_thousands(bare, false, options, {any_separator, {list->line, 0}});
  }
  if (!key.empty()) layout.notes.push_back("key " + quote(key));
  if (list && list->line > 1) layout.notes.push_back(fmt::format("from line {}", list->line));
  sink(out.indices);
  if (layout.column == 0 && key.empty()) {
    layout.notes.push_back(out.sizes.check(layout.start.line, list.has_value()));
  }
  if (comments > 0) layout.notes.push_back("less " + counted(comments, "comment", "comments"));
  std::erase(layout.notes, "");
  return fmt::to_string(fmt::join(layout.notes, ", "));
}

}  // namespace onchip::cli
