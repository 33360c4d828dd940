#include "inspect/rules/source_map.hpp"

#include <algorithm>
#include <array>

namespace onchip::cli::rules {
namespace {

bool is_library(std::string_view file) {
  constexpr std::array<std::string_view, 7> folders{
      "/usr/include/",    "include/onchip/",    "/include/cccl/", "/include/cub/",
      "/include/thrust/", "/include/cuda/std/", "/include/c++/"};
  return std::ranges::any_of(folders, [&](std::string_view folder) {
    return file.find(folder) != std::string_view::npos;
  });
}

constexpr std::size_t nowhere = std::string_view::npos;
constexpr unsigned max_signature_lines = 100;

}  // namespace

std::string_view name_at_end(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(blanks) + 1);
  std::size_t start = text.size();
  while (start > 0 && is_in_name(text[start - 1])) --start;
  return text.substr(start);
}

source_site locate(const ptx::module& module, const dataflow::trace& trace,
                   const dataflow::point& place) {
  constexpr std::size_t max_frames = 256;
  std::vector<const ptx::location*> frames;  // from the innermost out
  for (const dataflow::point* p = &place; p != nullptr;
       p = p->caller != ptx::none ? &trace.points[p->caller] : nullptr) {
    std::uint32_t at = p->at->location;
    for (std::size_t depth = 0; at != ptx::none && depth < max_frames; ++depth) {
      const ptx::location& frame = module.locations[at];
      if (frame.line != 0 && module.files.contains(frame.file)) frames.push_back(&frame);
      at = frame.inlined_at;
    }
  }
  if (frames.empty()) {
    const ptx::location in_ptx{ptx::none, place.at->line};
    return {in_ptx, in_ptx};
  }
  const auto outermost = std::ranges::find_if(
      frames.rbegin(), frames.rend(),
      [&](const auto* frame) { return !is_library(module.files.at(frame->file)); });
  const std::uint32_t file = outermost != frames.rend() ? (*outermost)->file : frames.back()->file;
  const bool in_cub =
      module.files.at(frames.front()->file).find("/cub/block/") != std::string::npos;
  return {**std::ranges::find(frames, file, &ptx::location::file), *frames.front(),
          in_cub || outermost == frames.rend()};
}

position position_of(const ptx::module& module, const ptx::location& place) {
  const auto file = module.files.find(place.file);
  return {file != module.files.end() ? file->second : "", place.line, place.column};
}

std::size_t find_word(std::string_view text, std::string_view name, std::size_t from) {
  for (std::size_t at = text.find(name, from); at != nowhere; at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !is_in_name(text[at - 1])) && (end == text.size() || !is_in_name(text[end])))
      return at;
  }
  return nowhere;
}

bool declares_with_initialiser(std::string_view code) {
  const std::string_view head = code.substr(0, code.find_first_of("[={;"));
  const std::string_view name = name_at_end(head);
  const bool has_type = !trimmed(head.substr(0, head.rfind(name)), " \t\r\n*").empty();
  const std::size_t next = code.find_first_of("={;");
  return !name.empty() && has_type &&
         head.find_first_of(head.find("__align__") != nowhere ? ".-+" : "(.-+") == nowhere &&
         next != nowhere && code[next] != ';';
}

bool has_only_literals(std::string_view code) {
  constexpr std::array<std::string_view, 15> keywords{
      "const", "constexpr", "signed", "unsigned", "bool", "char",  "short", "int",
      "long",  "float",     "double", "std",      "true", "false", "uint"};
  code = code.substr(0, code.find(';'));
  const std::string_view name = array_declared_in(code);
  for (std::size_t at = 0, end = 0; at < code.size(); at = end + 1) {
    for (end = at; end < code.size() && (is_in_name(code[end]) || code[end] == '.');) ++end;
    const std::string_view word = code.substr(at, end - at);
    const bool is_macro = std::ranges::none_of(word, [](char c) { return c >= 'a' && c <= 'z'; });
    const bool is_builtin =
        std::ranges::count(keywords, trimmed(word, "234")) > 0 || word.ends_with("_t");
    if (!is_macro && !is_builtin && !is_one_of(word[0], "0123456789.") && word != name)
      return false;
  }
  return true;
}

std::string_view array_declared_in(std::string_view line) {
  const std::size_t end = line.find_first_of("[={");
  return end == nowhere ? std::string_view() : name_at_end(line.substr(0, end));
}

std::vector<std::string> parameter_names(source_files& sources, const position& where,
                                         std::string_view function) {
  source_file& source = sources[where.file];
  const std::size_t first = source.offset_of(where.line);
  const std::string_view text =
      source.code().substr(first, source.offset_of(where.line + max_signature_lines) - first);
  std::vector<std::string> names;
  std::size_t start = text.find('(', find_word(text, name_at_end(function)));
  int depth = 0;
  for (std::size_t i = start; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '(' || c == '<' || c == '{') ++depth;
    if (c == ')' || c == '>' || c == '}') --depth;
    if (depth != (c == ',' ? 1 : 0)) continue;
    const std::string_view parameter = text.substr(start, i - start);
    names.emplace_back(name_at_end(parameter.substr(0, parameter.find('='))));
    if (depth == 0) return names;
    start = i;
  }
  return {};
}

}  // namespace onchip::cli::rules
