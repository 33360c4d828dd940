#include "inspect/report/suppression.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

#include "common/files.hpp"
#include "common/strings.hpp"
#include "inspect/names.hpp"

namespace onchip::cli::report {
namespace {

struct split_line {
  std::string comments;
  bool has_code = false;
};

/// Returns the length of the string literal at the start of `text`.
std::size_t literal_length(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
  return at + 1;
}

split_line split_off_comments(std::string_view line) {
  split_line result;
  while (!(line = trimmed(line)).empty()) {
    std::size_t length = 1;
    if (line.starts_with("//") || line.starts_with("/*")) {
      length = line[1] == '/' ? line.size() : std::min(line.find("*/", 2), line.size()) + 2;
      result.comments += line.substr(0, length);
    } else {
      result.has_code = true;
      if (line.starts_with('"')) length = literal_length(line);
      if (line.starts_with("'\"") || line.starts_with("\\\"")) length = 2;  // the literal '"'
    }
    line.remove_prefix(std::min(length, line.size()));
  }
  return result;
}

/// The names of the rules that the comments silence.
std::vector<std::string> ignored_rules(std::string_view comments) {
  constexpr std::string_view tool = "onchip:";
  constexpr std::string_view verb = "ignore";
  std::vector<std::string> names;
  for (std::size_t at = 0; (at = comments.find(tool)) != std::string_view::npos;) {
    comments = trimmed(comments.substr(at + tool.size()));
    if (!comments.starts_with(verb)) continue;
    const std::string rest(comments.substr(verb.size()));
    if (std::isalnum(static_cast<unsigned char>(rest[0])) != 0 || rest[0] == '-') continue;
    if (!trimmed(rest).starts_with('(')) {
      for (const rule each : all_rules) names.emplace_back(name_of(each));
      continue;
    }
    std::istringstream list(rest.substr(0, rest.find(')')).substr(rest.find('(') + 1));
    for (std::string name; std::getline(list, name, ',');) names.emplace_back(trimmed(name));
  }
  return names;
}

const nlohmann::json& findings_in(const nlohmann::json& earlier) {
  if (earlier.contains("schema") && earlier["schema"] != 1) {
    throw std::runtime_error(
        fmt::format("has schema {:.20}, and this onchip reads schema 1", earlier["schema"].dump()));
  }
  if (earlier.contains("schema") && earlier.contains("findings") && earlier["findings"].is_array())
    return earlier["findings"];
  throw std::runtime_error("is not a report of onchip inspect --format json");
}

/// Quoting replaces invalid UTF-8, as writing the report did.
std::array<std::string, 3> identify(const std::string& rule_name, const std::string& kernel,
                                    const std::string& symbol) {
  return {rule_name, quote(template_name(kernel)), quote(template_name(symbol))};
}

level level_named(const std::string& name) {
  if (name != "note" && name != "warning") throw std::runtime_error("no level is " + quote(name));
  return name == "note" ? level::note : level::warning;
}

}  // namespace

bool ignore_comments::silence(const finding& found) {
  bool silenced = false;
  for (const position& at : {found.where, found.inside}) {
    if (at.line == 0) continue;
    for (const unsigned line : {at.line, at.line - 1}) {
      const split_line text = split_off_comments(sources_.line(at.file, line));
      if (line != at.line && text.has_code) continue;
      for (const std::string& name : ignored_rules(text.comments)) {
        silenced |= name == name_of(found.violated);
        if (std::ranges::any_of(all_rules, [&](rule each) { return name == name_of(each); }))
          continue;
        warnings_.insert(fmt::format("{}:{}: no rule is named {}", at.file, line, quote(name)));
      }
    }
  }
  return silenced;
}

baseline::baseline(const std::string& file) {
  std::size_t number = 0;
  try {
    const nlohmann::json earlier = read_json(file);
    const std::filesystem::path here = std::filesystem::current_path();
    const std::filesystem::path home = (here / file).parent_path();
    for (const nlohmann::json& found : findings_in(earlier)) {
      ++number;
      const std::string name = found.at("file");
      known_[identify(found.at("rule"), found.at("kernel"), found.at("symbol"))].push_back(
          {{quote(display_path(here / name)), quote(display_path(home / name))},
           level_named(found.at("level")),
           found.at("line"),
           found.value("column", 0U)});
    }
  } catch (const std::exception& problem) {
    throw std::runtime_error(fmt::format("baseline {}: {}{}", quote(file),
                                         number == 0 ? "" : fmt::format("finding {}: ", number),
                                         cause_of(problem)));
  }
}

std::vector<finding> baseline::new_among(const std::vector<finding>& findings) const {
  std::vector<finding> fresh = findings;
  auto unused = known_;
  // The closest matches are paired first, so that the finding which remains is the new one.
  constexpr int unrelated = 4;
  const auto distance = [](const known_finding& then, const finding& now) {
    if (then.severity != now.severity) return then.severity > now.severity ? 3 : unrelated;
    return then.line == now.where.line ? 0 : then.column == now.where.column ? 1 : 2;
  };
  for (int wanted = 0; wanted < unrelated; ++wanted) {
    std::erase_if(fresh, [&](const finding& now) {
      auto& earlier = unused[identify(name_of(now.violated), now.kernel, now.symbol)];
      const std::string file = quote(now.where.file);
      const auto match = std::ranges::find_if(earlier, [&](const known_finding& then) {
        return std::ranges::count(then.files, file) > 0 && distance(then, now) == wanted;
      });
      if (match == earlier.end()) return false;
      earlier.erase(match);
      return true;
    });
  }
  return fresh;
}

}  // namespace onchip::cli::report
