// Reads indices from text, as printf, Python, NumPy, pandas, a JSON library or a spreadsheet writes
// it. The readers return a note on what they skipped, and throw `std::runtime_error` with the line.
#pragma once

#include "indices/csv.hpp"
#include "indices/index_file.hpp"
#include "indices/input_file.hpp"
#include "indices/numbers.hpp"

namespace onchip::cli {

std::string read_text(input_file& in, const text_options& given, const index_sink& sink);

/// Reads one JSON object, an array of objects, or an object on each line. The indices are the
/// values of the key `options.column`, or else of the only key that has numbers.
std::string read_json_objects(std::string_view text, const text_options& options,
                              const index_sink& sink);

/// Converts fields to indices, and passes those on in pieces.
class index_writer {
 public:
  index_writer(const text_options& options, const index_sink& sink, std::size_t fields_to_skip = 0)
      : options_(options), sink_(sink), to_skip_(fields_to_skip) {}

  void add(const text_field& field) {
    if (to_skip_ > 0) {
      --to_skip_;
      return;
    }
    const double number = parse_number(field.text, options_.hex, options_.thousands).value_or(-1);
    if (!is_index(number, options_.entries))
      fail_at_field(field, why_not_index(field.text, options_));
    add_index(number);
  }

  void add_index(double number) {
    indices_.push_back(static_cast<std::uint32_t>(number));
    if (indices_.size() == 1U << 14) flush();
  }

  static void end_row() {}

  void flush() {
    sink_(indices_);
    indices_.clear();
  }

 private:
  const text_options& options_;
  const index_sink& sink_;
  std::size_t to_skip_;
  std::vector<std::uint32_t> indices_;
};

}  // namespace onchip::cli
