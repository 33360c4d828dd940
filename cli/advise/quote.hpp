// Shows a user's text in a message.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace onchip::cli {

/// In double quotes, with control characters escaped and invalid UTF-8 replaced.
inline std::string quote(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace onchip::cli
