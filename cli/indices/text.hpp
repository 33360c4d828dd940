// Indices in text, as printf, Python, NumPy, pandas, a JSON library or a spreadsheet writes it.
#pragma once

#include <optional>
#include <string>

#include "indices/byte_source.hpp"
#include "indices/sink.hpp"

namespace onchip::cli {

struct text_request {
  unsigned entries = 0;
  bool hex = false;  ///< also where a number has no 0x
  std::optional<std::string> column;
};

/// Returns a note on what was left out. Throws `std::runtime_error` with the line and the field.
std::string read_text(byte_source& in, const text_request& asked, const index_sink& sink);

}  // namespace onchip::cli
