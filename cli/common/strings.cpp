#include "common/strings.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <sstream>

namespace onchip::cli {

std::string quote(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string printable(std::string_view text) {
  const std::string valid = nlohmann::json::parse(quote(text));
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(valid[at]); };
  std::string safe;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    const bool is_c1_control = byte(at) == 0xc2 && byte(at + 1) < 0xa0;
    const bool is_control = byte(at) < 0x20 || byte(at) == 0x7f || is_c1_control;
    safe += valid[at] == '\t' ? " " : is_control ? "\uFFFD" : valid.substr(at, 1);
    if (is_c1_control) ++at;
  }
  return safe;
}

std::string_view trimmed(std::string_view text, std::string_view set) {
  text = text.substr(0, text.find_last_not_of(set) + 1);
  return text.empty() ? text : text.substr(text.find_first_not_of(set));
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (std::size_t at = 0; (at = text.find(from)) != std::string_view::npos;) {
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::string quoted_list(std::vector<std::string> names) {
  std::erase(names, "");
  const std::size_t count = std::min<std::size_t>(names.size(), 40);
  std::string list;
  for (std::size_t k = 0; k < count; ++k) list.append(k == 0 ? "" : ", ").append(quote(names[k]));
  return count < names.size() ? fmt::format("{} and {} more", list, names.size() - count) : list;
}

std::string grouped(std::uint64_t number) { return fmt::format("{}", fmt::group_digits(number)); }

std::string counted(std::uint64_t number, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", grouped(number), number == 1 ? one : many);
}

std::string in_units(std::uint64_t bytes) {
  if (bytes % (1U << 20) == 0) return fmt::format("{} MB", bytes >> 20);
  return bytes % (1U << 10) == 0 ? fmt::format("{} KB", bytes >> 10) : fmt::format("{} B", bytes);
}

std::string paragraph(const std::string& text, std::string_view indent) {
  constexpr std::size_t width = 80;
  std::istringstream words(text);
  std::string lines;
  std::string line;
  for (std::string word; words >> word; line += word) {
    if (!line.empty() && line.size() + 1 + word.size() > width) {
      lines += line + '\n';
      line.clear();
    }
    line += line.empty() ? indent : " ";
  }
  return lines + line + '\n';
}

}  // namespace onchip::cli
