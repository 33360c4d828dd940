#include "inspect/report/ignore_comments.hpp"

#include <fmt/format.h>

#include <cctype>
#include <sstream>

namespace onchip::cli::report {
namespace {

std::string comments_in(std::string_view line) {
  std::string comments = without_comments(line);
  for (std::size_t at = 0; at < line.size(); ++at)
    comments[at] = comments[at] == ' ' ? line[at] : ' ';
  return comments;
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

}  // namespace

bool ignore_comments::silence(const finding& found) {
  bool silenced = false;
  for (const position& at : {found.where, found.inside}) {
    if (at.line == 0) continue;
    for (const unsigned line : {at.line, at.line - 1}) {
      const std::string_view text = sources_[at.file].line(line);
      if (line != at.line && !trimmed(without_comments(text)).empty()) continue;
      for (const std::string& name : ignored_rules(comments_in(text))) {
        silenced |= name == name_of(found.violated);
        if (std::ranges::any_of(all_rules, [&](rule each) { return name == name_of(each); }))
          continue;
        warnings_.insert(fmt::format("{}:{}: no rule is named {}", at.file, line, quote(name)));
      }
    }
  }
  return silenced;
}

}  // namespace onchip::cli::report
