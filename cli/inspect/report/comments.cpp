#include "inspect/report/comments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <sstream>
#include <vector>

#include "common/wording.hpp"

namespace onchip::cli::report {
namespace {

struct split_line {
  std::string comments;
  bool has_code = false;
};

/// Of the string literal at the start of `text`.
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
      if (line.starts_with("'\"") || line.starts_with("\\\"")) length = 2;  // a character, '"'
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

}  // namespace

bool ignore_comments::silence(const finding& found) {
  bool silenced = false;
  for (const position& at : {found.where, found.inside}) {
    if (at.line == 0) continue;
    silenced |= line_silences(at.file, at.line, false, found.broken);
    silenced |= line_silences(at.file, at.line - 1, true, found.broken);
  }
  return silenced;
}

bool ignore_comments::line_silences(const std::string& file, unsigned line, bool must_be_alone,
                                    rule broken) {
  const split_line text = split_off_comments(sources_.line(file, line));
  if (must_be_alone && text.has_code) return false;
  const std::vector<std::string> names = ignored_rules(text.comments);
  for (const std::string& name : names) {
    if (std::ranges::none_of(all_rules, [&](rule each) { return name == name_of(each); })) {
      complaints_.insert(fmt::format("{}:{}: no rule is named {}", file, line, quote(name)));
    }
  }
  return std::ranges::find(names, name_of(broken)) != names.end();
}

}  // namespace onchip::cli::report
