#include "inspect/report/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "common/strings.hpp"
#include "inspect/names.hpp"
#include "inspect/source_files.hpp"

namespace onchip::cli::report {
namespace {

std::string to_text(const position& at) {
  if (at.line == 0) return at.file;
  if (at.column == 0) return fmt::format("{}:{}", at.file, at.line);
  return fmt::format("{}:{}:{}", at.file, at.line, at.column);
}

std::string excerpt(const position& at, source_files& sources) {
  constexpr std::size_t width = 160;
  const std::string_view code = trimmed(sources[at.file].line(at.line));
  if (code.empty()) return {};
  return fmt::format("{:>7} | {}{}\n", at.line, printable(code.substr(0, width)),
                     code.size() > width ? "..." : "");
}

std::string labelled(std::string_view label, std::string_view text) {
  return text.empty() ? "" : fmt::format("  {:<8}{}\n", label, printable(text));
}

std::string diagnostic(const finding& found, source_files& sources) {
  const std::string others =
      found.instances > 1
          ? " and " + counted(found.instances - 1, "more instance", "more instances")
          : "";
  return fmt::format("{}: {}: {} [{}]\n", printable(to_text(found.where)), name_of(found.severity),
                     printable(found.problem), name_of(found.violated)) +
         excerpt(found.where, sources) + labelled("kernel:", found.kernel + others) +
         labelled("inside:", to_text(found.inside)) + labelled("unsure:", found.unsure) +
         labelled("why:", found.cause) + labelled("cost:", found.cost) +
         labelled("fix:", found.fix);
}

}  // namespace

std::size_t summary::count(level wanted) const {
  return static_cast<std::size_t>(std::ranges::count(findings, wanted, &finding::severity));
}

merge_key key_of(const finding& found) {
  return {found.where.file, found.where.line, found.violated, template_name(found.kernel),
          template_name(found.symbol)};
}

std::vector<finding> merge(const std::vector<finding>& findings) {
  struct group {
    const finding* worst = nullptr;
    std::set<std::string_view> kernels;
    bool needs_launch = true;
  };
  std::map<merge_key, group> groups;
  for (const finding& found : findings) {
    auto& [worst, kernels, needs_launch] = groups[key_of(found)];
    kernels.insert(found.kernel);
    needs_launch &= found.needs_launch || found.severity == level::note;
    // A tie goes to the kernel whose name sorts first, so the order of the inputs does not matter.
    if (worst == nullptr || std::tie(found.severity, found.ways, worst->kernel) >
                                std::tie(worst->severity, worst->ways, found.kernel)) {
      worst = &found;
    }
  }
  std::vector<finding> merged;
  merged.reserve(groups.size());
  for (const auto& [key, same] : groups) {
    merged.emplace_back(*same.worst).instances = same.kernels.size();
    merged.back().needs_launch = same.needs_launch;
  }
  return merged;
}

std::string message_of(const finding& found) {
  std::string message;
  for (std::string clause : {found.problem, found.cause, found.cost, found.fix, found.unsure}) {
    if (clause.empty()) continue;
    clause[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(clause[0])));
    message += (message.empty() ? "" : " ") + clause + '.';
  }
  return message;
}

std::string as_text(const summary& all) {
  source_files sources;
  std::string text;
  for (const finding& found : all.findings) text += diagnostic(found, sources) + '\n';
  return text + fmt::format("{}, {} and {} silenced in {} of {}{}{}\n",
                            counted(all.count(level::warning), "warning", "warnings"),
                            counted(all.count(level::note), "note", "notes"), grouped(all.silenced),
                            counted(all.kernels, "kernel", "kernels"),
                            counted(all.files, "file", "files"),
                            all.fixed == 0 ? "" : "; " + grouped(all.fixed) + " fixed",
                            all.failures.empty()
                                ? ""
                                : "; " + counted(all.failures.size(), "failure", "failures"));
}

std::string as_json(const summary& all) {
  using json = nlohmann::ordered_json;
  const auto if_known = [](std::uint64_t number) { return number == 0 ? json() : json(number); };
  json findings = json::array();
  for (const finding& found : all.findings) {
    const json inside{
        {"file", found.inside.file}, {"line", found.inside.line}, {"column", found.inside.column}};
    findings.push_back({{"rule", name_of(found.violated)},
                        {"level", name_of(found.severity)},
                        {"kernel", found.kernel},
                        {"symbol", found.symbol},
                        {"file", found.where.file},
                        {"line", found.where.line},
                        {"column", found.where.column},
                        {"message", message_of(found)},
                        {"fix", found.fix},
                        {"table_bytes", if_known(found.table_bytes)},
                        {"ways", if_known(found.ways)},
                        {"instances", found.instances},
                        {"block", {found.block.x, found.block.y, found.block.z}},
                        {"block_from", name_of(found.block_from)},
                        {"unsure", found.unsure.empty() ? json() : json(found.unsure)},
                        {"inside", found.inside.file.empty() ? json() : inside}});
  }
  json failures = json::array();
  for (const failure& failed : all.failures) {
    failures.push_back({{"file", failed.file}, {"message", failed.message}});
  }
  const json whole{{"schema", 1},
                   {"findings", findings},
                   {"failures", failures},
                   {"files", all.files},
                   {"kernels", all.kernels},
                   {"silenced", all.silenced},
                   {"fixed", all.fixed},
                   {"files_without_kernels", all.without_kernels}};
  return whole.dump(2, ' ', true, json::error_handler_t::replace) + '\n';
}

}  // namespace onchip::cli::report
