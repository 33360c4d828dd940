#include "indices/text.hpp"

#include <algorithm>

#include "indices/json_objects.hpp"
#include "indices/text_layout.hpp"
#include "indices/text_list.hpp"
#include "indices/text_picker.hpp"
#include "indices/text_source.hpp"

namespace onchip::cli {
namespace {

/// Up to the end of a row, or of a field where rows are long.
std::string_view whole_fields(std::string_view top) {
  if (top.size() < max_top_bytes) return top;
  const std::size_t rows = top.find_last_of("\r\n") + 1;
  const std::size_t fields = top.find_last_of(" \t,;") + 1;
  return top.substr(0, rows > top.size() / 2 ? rows : std::max({rows, fields, max_field_bytes}));
}

void refuse_binary(std::string_view top) {
  const auto is_control = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  if (const auto* const found = std::ranges::find_if(top, is_control); found != top.end()) {
    fail_at_byte(static_cast<std::uint64_t>(found - top.begin()),
                 "this is neither text nor a .npy file; for a raw dump, give --index-type");
  }
}

}  // namespace

std::string read_text(byte_source& in, const text_request& asked, const index_sink& sink) {
  text_source text(in);
  const std::string_view top = text.next(max_top_bytes + 1);
  refuse_binary(top);
  if (has_json_objects(top)) return read_json_objects(top, text, asked, sink);
  if (const auto start = find_list(whole_fields(top)); start && !asked.column) {
    return read_list(top, *start, text, asked, sink);
  }
  const text_layout layout = find_layout(whole_fields(top), asked);
  index_picker picker(layout, asked, sink);
  field_scanner scanner(layout.spoken, layout.start, picker);
  for (std::string_view piece = top.substr(layout.start.offset); !piece.empty();
       piece = text.next(max_top_bytes)) {
    scanner.feed(piece);
  }
  if (scanner.is_open()) {
    fail_at_field(scanner.place().line, scanner.place().field + 1, "the file ends within quotes");
  }
  picker.may_be_cut = !scanner.is_after_blank();
  scanner.finish();
  return picker.finish();
}

}  // namespace onchip::cli
