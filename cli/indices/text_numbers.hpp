// From a field of text to an index.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "indices/text.hpp"

namespace onchip::cli {

/// Decimal with an optional sign, fraction and exponent, or hex. A comma or a point in it starts
/// the fraction, unless it is `thousands`; a blank, an apostrophe or an underscore separates
/// thousands. Gives NaN where a comma may do either, and nothing for a word.
std::optional<double> number_in(std::string_view field, bool hex, char thousands = 0);

/// The value of a field that has the form of 1,024, 1,048,576 or 1,024.00.
std::optional<double> with_thousands(std::string_view field, std::string_view separator);

/// Without a fraction that has only zeros.
std::string_view whole_part(std::string_view field, std::string_view thousands);

/// Why the field is no index.
std::string complaint_about(std::string_view field, const text_request& asked, char thousands = 0);

}  // namespace onchip::cli
