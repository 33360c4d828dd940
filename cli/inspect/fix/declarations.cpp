// Proposes edits from the tokens of a declaration. A wrong proposal fails its verification.
#include "inspect/fix/fix.hpp"
#include "inspect/rules/source_map.hpp"

namespace onchip::cli::fix {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

edit edit_at(const std::string& file, const source_file& source, std::size_t offset,
             std::size_t length, std::string inserted) {
  const unsigned line = source.line_at(offset);
  std::string_view before = source.text().substr(0, offset).substr(source.offset_of(line));
  if (line == 1 && before.starts_with("\xEF\xBB\xBF")) before.remove_prefix(3);
  const auto code_points = std::ranges::count_if(before, [](char c) { return (c & 0xc0) != 0x80; });
  return {{file, line, static_cast<unsigned>(code_points) + 1},
          offset,
          std::string(source.text().substr(offset, length)),
          std::move(inserted),
          std::hash<std::string_view>()(source.text())};
}

/// The statement at the start of `code`, without its brackets and initialisers.
std::string declarators_of(std::string_view code) {
  std::string outside;
  int depth = 0;
  bool in_initialiser = false;
  for (const char c : code) {
    if (depth == 0 && c == ';') break;
    if (is_one_of(c, "([{")) ++depth;
    if (depth == 0 && (c == '=' || c == ',')) in_initialiser = c == '=';
    if (depth == 0 && !in_initialiser) outside += c;
    if (is_one_of(c, ")]}") && --depth == 0) outside += ' ';
    if (depth < 0) break;
  }
  return outside;
}

std::string_view after_blanks(std::string_view code) {
  return code.substr(std::min(code.find_first_not_of(blanks), code.size()));
}

/// Skips the subscripts at the start of `code`, and returns how many there were.
std::size_t skip_subscripts(std::string_view& code) {
  std::size_t count = 0;
  for (; (code = after_blanks(code)).starts_with('['); ++count) {
    int depth = 0;
    do {
      depth += code[0] == '[' ? 1 : code[0] == ']' ? -1 : 0;
      code.remove_prefix(1);
    } while (depth > 0 && !code.empty());
  }
  return count;
}

/// Whether the rest of the block only reads single entries of the array that `code` starts by
/// declaring. This covers the branches that the host or another architecture compiles. Any other
/// use could write to it through a cast, or pick another overload once it is const.
bool only_reads_entries(std::string_view code) {
  std::size_t end = 0;
  for (int depth = 0; end < code.size() && depth >= 0; ++end)
    depth += code[end] == '{' ? 1 : code[end] == '}' ? -1 : 0;
  code = code.substr(0, end);
  const std::string_view name = rules::array_declared_in(code);
  std::size_t at = rules::find_word(code, name);
  std::string_view rest = code.substr(at + name.size());
  const std::size_t rank = skip_subscripts(rest);
  while ((at = rules::find_word(code, name, at + 1)) != nowhere) {
    rest = code.substr(at + name.size());
    const bool is_entry = skip_subscripts(rest) == rank;
    const std::string_view before = trimmed(code.substr(0, at), " \t\r\n(");
    const std::string_view sign = rest.substr(0, rest.find_first_not_of("+-*/%&|^<>=!"));
    const bool compares = sign == "==" || sign == "!=" || sign == "<=" || sign == ">=";
    const bool writes = (sign.ends_with('=') && !compares) || sign == "++" || sign == "--";
    const bool is_address = before.ends_with('&') && !before.ends_with("&&") && code[at - 1] != ' ';
    if (!is_entry || writes || is_address || before.ends_with("++") || before.ends_with("--"))
      return false;
  }
  return !is_one_of(',', declarators_of(code));
}

}  // namespace

bool hides_only_constant(source_file& source) {
  const auto defines = [&](std::string_view name) {
    for (std::size_t at = 0; (at = rules::find_word(source.text(), name, at)) != nowhere; ++at) {
      if (trimmed(source.text().substr(0, at)).ends_with("define")) return true;
    }
    return false;
  };
  return defines("__constant__") && !defines("__device__");
}

std::vector<edit> edits_to_device(const std::string& file, source_file& source,
                                  std::string_view name) {
  constexpr std::string_view keyword = "__constant__";
  std::vector<edit> edits;
  if (source.text().find(keyword) == nowhere) return edits;
  const std::string_view code = source.code();
  for (std::size_t at = 0; (at = rules::find_word(code, keyword, at)) != nowhere;
       at += keyword.size()) {
    const std::size_t line_start = source.offset_of(source.line_at(at));
    const std::string_view before = code.substr(line_start, at - line_start);
    const std::string after = declarators_of(code.substr(at));
    if (trimmed(before).starts_with('#') || rules::find_word(after, name) == nowhere) continue;
    const bool has_device =
        rules::find_word(after, "__device__") != nowhere ||
        rules::find_word(before.substr(before.find_last_of(";{}") + 1), "__device__") != nowhere;
    const std::size_t space =
        has_device && source.text().substr(at + keyword.size()).starts_with(' ') ? 1 : 0;
    edits.push_back(
        edit_at(file, source, at, keyword.size() + space, has_device ? "" : "__device__"));
  }
  return edits;
}

edit edit_to_static(const position& at, source_file& source) {
  const std::size_t start = source.offset_of(at.line, at.column);
  const std::string_view code = source.code().substr(start);
  const std::string_view head = code.substr(0, code.find_first_of("[={"));
  if (rules::find_word(head, "constexpr") != nowhere)
    return edit_at(at.file, source, start, 0, "static ");
  // In `const char* names[]`, the const belongs to the characters.
  const bool is_const = rules::find_word(head, "const", head.rfind('*') + 1) != nowhere;
  if (!is_const && !only_reads_entries(code)) {
    throw std::runtime_error("it is not const, and is used in other ways than by reading an entry");
  }
  const bool replaces_const = rules::find_word(head, "const") == 0 && !is_one_of('*', head);
  return replaces_const ? edit_at(at.file, source, start, 5, "static constexpr")
                        : edit_at(at.file, source, start, 0, "static constexpr ");
}

}  // namespace onchip::cli::fix
