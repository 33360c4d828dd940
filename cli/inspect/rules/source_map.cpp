#include "inspect/rules/source_map.hpp"

#include <algorithm>
#include <array>
#include <cctype>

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

bool in_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::size_t find_word(std::string_view text, std::string_view name) {
  for (std::size_t at = text.find(name); at != nowhere; at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !in_name(text[at - 1])) && (end == text.size() || !in_name(text[end])))
      return at;
  }
  return nowhere;
}

std::string_view name_at_end(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r") + 1);
  std::size_t start = text.size();
  while (start > 0 && in_name(text[start - 1])) --start;
  return text.substr(start);
}

}  // namespace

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

bool mentions(std::string_view line, std::string_view name) {
  return find_word(line, name) != nowhere;
}

std::string_view array_declared_in(std::string_view line) {
  const std::size_t end = line.find_first_of("[={");
  return end == nowhere ? std::string_view() : name_at_end(line.substr(0, end));
}

std::vector<std::string> parameter_names(source_files& sources, const position& where,
                                         std::string_view function) {
  std::string text;
  for (unsigned i = 0; i < max_signature_lines; ++i) {
    const std::string_view line = sources.line(where.file, where.line + i);
    text.append(line.substr(0, line.find("//"))).append(" ");
  }
  std::vector<std::string> names;
  std::size_t start = text.find('(', find_word(text, name_at_end(function)));
  int depth = 0;
  for (std::size_t i = start; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '(' || c == '<' || c == '{') ++depth;
    if (c == ')' || c == '>' || c == '}') --depth;
    if (depth != (c == ',' ? 1 : 0)) continue;
    const std::string_view parameter = std::string_view(text).substr(start, i - start);
    names.emplace_back(name_at_end(parameter.substr(0, parameter.find('='))));
    if (depth == 0) return names;
    start = i;
  }
  return {};
}

}  // namespace onchip::cli::rules
