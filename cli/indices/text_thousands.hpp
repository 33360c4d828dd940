// Works out whether a comma, a point or a blank stands within the numbers of a text.
#pragma once

#include "indices/text_layout.hpp"

namespace onchip::cli {

/// Gives `layout` a thousands separator and the dialect for it, if the rows of `top` leave no doubt
/// about one. Throws `std::runtime_error` if they could be read in two ways. `has_one_name` says
/// that a single name stands above them.
void settle_thousands(std::string_view top, bool has_one_name, const text_request& asked,
                      text_layout& layout);

}  // namespace onchip::cli
