// Indices under a key of JSON objects: one object, an array of records, or a record on each line.
#pragma once

#include "indices/text.hpp"
#include "indices/text_source.hpp"

namespace onchip::cli {

bool has_json_objects(std::string_view top);

/// The key is `asked.column`, or else the only one with numbers. `rest` follows `top`. Returns a
/// note with the key. Throws `std::runtime_error`.
std::string read_json_objects(std::string_view top, text_source& rest, const text_request& asked,
                              const index_sink& sink);

}  // namespace onchip::cli
