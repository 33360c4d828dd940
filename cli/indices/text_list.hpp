// Indices between brackets: a JSON array, a C initialiser, or what Python, NumPy or PyTorch prints.
// Only the first of these is JSON, so a JSON parser would not do.
#pragma once

#include <optional>

#include "indices/text.hpp"
#include "indices/text_fields.hpp"
#include "indices/text_source.hpp"

namespace onchip::cli {

/// Where the list or a count above it starts, after any titles. Nothing if `top` holds no list.
std::optional<text_place> find_list(std::string_view top);

/// `rest` follows `top`. Returns a note on what was left out. Throws `std::runtime_error` with the
/// line and the field.
std::string read_list(std::string_view top, text_place start, text_source& rest,
                      const text_request& asked, const index_sink& sink);

}  // namespace onchip::cli
