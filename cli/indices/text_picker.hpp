// Takes the indices from the fields of a text, and sees that no row lacks one.
#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "common/wording.hpp"
#include "indices/text_indices.hpp"
#include "indices/text_layout.hpp"

namespace onchip::cli {

class index_picker {
 public:
  index_picker(const text_layout& layout, const text_request& asked, const index_sink& sink)
      : layout_(layout),
        indices_(asked, layout.thousands, layout.column == 0 ? sizes_in::any_row : sizes_in::no_row,
                 sink) {}

  void field(const std::string& text, const text_place& at) {
    is_quoted_ = at.quoted;
    is_empty_ = text.empty();
    if (at.field == layout_.column) cell_ = text;
    if (text.empty()) return;
    if (layout_.column == 0 && !at.in_comment) {
      if (first_field_ == 0) first_field_ = at.field;  // a sheet's rows may all start further right
      const std::uint64_t expected = filled_ == 0 ? first_field_ : filled_ + 1;
      if (at.field > expected) indices_.add("", at.line, expected);
      if (at.field == 2) check_late_thousands(text, at);
      indices_.add(text, at.line, at.field);
    }
    filled_ = at.field;
  }

  void end_row(const text_place& at) {
    // The first cell of a table's row may be text that starts as a comment does.
    const bool is_a_row = at.field > 1 && at.field == layout_.fields &&
                          !layout_.spoken.blanks_separate && layout_.column > 1;
    if (at.in_comment && !is_a_row) {
      ++comments_;
    } else if (filled_ == 0) {
      if (at.field == 1 && is_quoted_)
        indices_.add("", at.line, 1);  // how pandas writes a lone NaN
    } else if (layout_.column != 0) {
      end_row_of_table(at);
    } else {
      end_row_of_matrix(at);
    }
    filled_ = 0;
  }

  /// Returns a note on what was left out.
  std::string finish() {
    return joined_notes(joined_notes(layout_.note, indices_.finish()),
                        comments_ == 0 ? "" : "less " + counted(comments_, "comment", "comments"));
  }

  /// Set for a last row that stops with no line end and no blank.
  bool may_be_cut = false;

 private:
  /// Some spreadsheets leave out the empty cells at the end of a row.
  void end_row_of_table(const text_place& at) {
    const bool must_be_whole = may_be_cut || layout_.spoken.blanks_separate;
    if (filled_ > layout_.fields || at.field < (must_be_whole ? layout_.fields : layout_.column)) {
      const char* hint = may_be_cut ? "; is the file cut off?" : "";
      if (filled_ > layout_.fields) hint = "; does a number have a thousands separator?";
      fail_at_field(at.line, 0,
                    fmt::format("the row has {}, and the header {}{}",
                                counted(at.field, "field", "fields"), layout_.fields, hint));
    }
    indices_.add(cell_, at.line, layout_.column);
  }

  /// Rows may differ in length, but only the last may be padded to that of the others.
  void end_row_of_matrix(const text_place& at) {
    if (at.field == before_.field && filled_before_ < std::max(filled_, widest_)) {
      fail_at_field(
          before_.line, filled_before_ + 1,
          fmt::format(
              "the cell is empty, so an index is missing{}",
              rows_ == 1 ? ". If the line holds a count or dimensions, start it with \"# \"" : ""));
    }
    if (may_be_cut && !is_empty_ && is_even_ && rows_ > 1 && at.field < before_.field) {
      fail_at_field(at.line, at.field,
                    "the file ends within a row. If it is not cut off, add a line end");
    }
    is_even_ &= rows_++ == 0 || at.field == before_.field;
    widest_ = at.field == before_.field ? std::max(widest_, filled_) : filled_;
    before_ = at;
    filled_before_ = filled_;
    indices_.end_row();
  }

  /// The layout was chosen from the top, where sorted indices may all be below 1 000.
  void check_late_thousands(const std::string& text, const text_place& at) const {
    if (is_even_ && before_.field == 1 && rows_ > leading_sizes::least_indices &&
        text.size() == 3) {
      fail_at_field(at.line, 0,
                    "a second number in a single column may come from a thousands separator; save "
                    "the numbers without one");
    }
  }

  const text_layout& layout_;
  text_indices indices_;
  std::uint64_t comments_ = 0;

  // Of this row, and of its latest field.
  std::string cell_;
  std::uint64_t filled_ = 0;  // the number of its last field that is not empty
  bool is_quoted_ = false;
  bool is_empty_ = false;

  // Of the earlier rows of a matrix.
  std::uint64_t first_field_ = 0;
  std::uint64_t rows_ = 0;
  bool is_even_ = true;
  text_place before_;
  std::uint64_t filled_before_ = 0;
  std::uint64_t widest_ = 0;  // the most `filled_` since the number of fields last changed
};

}  // namespace onchip::cli
