// The report for people, in the form of a compiler's diagnostics.
#include <fmt/format.h>

#include "common/wording.hpp"
#include "inspect/report/summary.hpp"
#include "inspect/source_files.hpp"

namespace onchip::cli::report {
namespace {

std::string spelled(const position& at) {
  if (at.line == 0) return at.file;
  if (at.column == 0) return fmt::format("{}:{}", at.file, at.line);
  return fmt::format("{}:{}:{}", at.file, at.line, at.column);
}

std::string excerpt(const position& at, source_files& sources) {
  constexpr std::size_t width = 160;
  const std::string_view code = trimmed(sources.line(at.file, at.line));
  if (code.empty()) return {};
  return fmt::format("{:>7} | {}{}\n", at.line, printable(code.substr(0, width)),
                     code.size() > width ? "..." : "");
}

std::string labelled(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("  {:<8}{}\n", label, printable(text));
}

std::string diagnostic(const merged_finding& found, source_files& sources) {
  const std::string others =
      found.instances > 1
          ? " and " + counted(found.instances - 1, "more instance", "more instances")
          : "";
  return fmt::format("{}: {}: {} [{}]\n", printable(spelled(found.where)), name_of(found.severity),
                     printable(found.problem), name_of(found.broken)) +
         excerpt(found.where, sources) + labelled("kernel:", found.kernel + others) +
         labelled("inside:", spelled(found.inside)) + labelled("why:", found.cause) +
         labelled("cost:", found.cost) + labelled("fix:", found.fix);
}

}  // namespace

std::string as_text(const summary& all) {
  source_files sources;
  std::string text;
  for (const merged_finding& found : all.findings) text += diagnostic(found, sources) + '\n';
  return text + fmt::format("{}, {} and {} silenced in {} of {}{}\n",
                            counted(all.count(level::warning), "warning", "warnings"),
                            counted(all.count(level::note), "note", "notes"), grouped(all.silenced),
                            counted(all.kernels, "kernel", "kernels"),
                            counted(all.files, "file", "files"),
                            all.failures.empty()
                                ? ""
                                : "; " + counted(all.failures.size(), "failure", "failures"));
}

}  // namespace onchip::cli::report
