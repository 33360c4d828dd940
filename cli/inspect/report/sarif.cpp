// The report for code scanning services, in SARIF 2.1.0.
#include <fmt/format.h>

#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "common/strings.hpp"
#include "inspect/names.hpp"
#include "inspect/report/summary.hpp"

namespace onchip::cli::report {
namespace {

using sarif = nlohmann::ordered_json;

constexpr const char* source_root = "SRCROOT";

/// For each rule: its short description, its full description and its help.
constexpr std::array<std::array<const char*, 3>, all_rules.size()> rule_descriptions{{
    {"The lanes of a warp read constant memory at different addresses.",
     "Constant memory and kernel parameters serve a warp one address at a time, so a table that "
     "each lane indexes differently takes up to 32 turns for a read.",
     "Move the table to shared or global memory; onchip advise says which."},
    {"Every thread builds its own copy of a table.",
     "A constant array or a parameter is copied to local memory by each thread, which then reads "
     "it from there.",
     "Keep one copy of the table that all threads read."},
    {"The lanes of a warp collide in the banks of shared memory.",
     "A bank serves one word at a time, so an access takes as many passes as there are different "
     "words in its busiest bank.",
     "Pad, swizzle or replicate the array, so that the lanes meet different banks."},
    {"A fixed table of indices forces a local array to the stack.",
     "An array stays in registers only if the compiler knows every index, and it does not read "
     "them "
     "from a table that the host could change.",
     "Make the table an onchip::immediate or a constexpr array, and unroll its loops."},
    {"A kernel reads a staged table that it never loads.",
     "Shared memory starts with whatever an earlier block left, so the entries are arbitrary.",
     "Call load on the table at the start of the kernel."},
}};

std::string percent_encoded(std::string_view path) {
  std::string uri;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool stays = std::isalnum(byte) != 0 || is_one_of(c, "/-._~");
    uri += stays ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// Braces would be read as placeholders, and square brackets as links.
sarif message_with(std::string_view plain) {
  std::string text;
  for (const char c : plain) {
    if (c == '{' || c == '}') text += c;
    if (c == '[' || c == ']' || c == '\\') text += '\\';
    text += c;
  }
  return {{"text", text}};
}

sarif artifact_at(const std::string& file) {
  if (file.starts_with('/')) return {{"uri", "file://" + percent_encoded(file)}};
  return {{"uri", percent_encoded(file)}, {"uriBaseId", source_root}};
}

sarif fix_with(const std::vector<edit>& edits) {
  sarif fix{{"description",
             message_with(fmt::format("Declare it {}.", edits[0].inserted.empty()
                                                            ? "__device__"
                                                            : trimmed(edits[0].inserted)))}};
  sarif& changes = fix["artifactChanges"];
  for (const edit& each : edits) {
    const sarif artifact = artifact_at(each.start.file);
    if (changes.empty() || changes.back()["artifactLocation"] != artifact) {
      changes.push_back({{"artifactLocation", artifact}});
    }
    const sarif region{{"startLine", each.start.line},
                       {"startColumn", each.start.column},
                       {"endColumn", each.start.column + each.removed.size()}};
    changes.back()["replacements"].push_back(
        {{"deletedRegion", region}, {"insertedContent", {{"text", each.inserted}}}});
  }
  return fix;
}

sarif location_of(const position& at) {
  sarif physical{{"artifactLocation", artifact_at(at.file)}};
  if (at.line > 0) physical["region"]["startLine"] = at.line;
  if (at.line > 0 && at.column > 0) physical["region"]["startColumn"] = at.column;
  return {{"physicalLocation", physical}};
}

sarif described(rule which) {
  const auto& [brief, full, help] = rule_descriptions.at(static_cast<std::size_t>(which));
  return {{"id", name_of(which)},
          {"shortDescription", message_with(brief)},
          {"fullDescription", message_with(full)},
          {"help", message_with(help)},
          {"properties", {{"tags", sarif::array({"performance"})}}}};
}

sarif result_of(const finding& found) {
  sarif location = location_of(found.where);
  location["logicalLocations"].push_back({{"name", template_name(found.kernel)},
                                          {"fullyQualifiedName", found.kernel},
                                          {"kind", "function"}});
  sarif result{{"ruleId", name_of(found.violated)},
               {"ruleIndex", static_cast<int>(found.violated)},
               {"level", name_of(found.severity)},
               {"message", message_with(message_of(found))},
               {"locations", sarif::array({location})},
               {"properties", {{"symbol", found.symbol}, {"instances", found.instances}}}};
  if (!found.inside.file.empty()) {
    sarif related = location_of(found.inside);
    related["message"] = message_with("The access itself.");
    result["relatedLocations"].push_back(related);
  }
  if (!found.edits.empty()) result["fixes"].push_back(fix_with(found.edits));
  return result;
}

sarif invocation_of(const summary& all) {
  sarif invocation{{"executionSuccessful", all.failures.empty()}};
  const auto notify = [&](const char* level, const std::string& file, std::string_view message) {
    sarif notification{{"level", level}, {"message", message_with(message)}};
    if (!file.empty()) notification["locations"].push_back(location_of({file}));
    invocation["toolExecutionNotifications"].push_back(notification);
  };
  for (const failure& failed : all.failures) notify("error", failed.file, failed.message);
  for (const std::string& file : all.without_kernels) notify("warning", file, "gives no kernel");
  return invocation;
}

}  // namespace

std::string as_sarif(const summary& all, std::string_view version) {
  sarif run;
  run["tool"]["driver"] = {{"name", "onchip"}, {"version", version}};
  for (const rule each : all_rules) run["tool"]["driver"]["rules"].push_back(described(each));
  run["originalUriBaseIds"][source_root]["uri"] =
      "file://" + percent_encoded((std::filesystem::current_path() / "").string());
  run["invocations"].push_back(invocation_of(all));
  run["columnKind"] = "unicodeCodePoints";
  run["results"] = sarif::array();
  for (const finding& found : all.findings) run["results"].push_back(result_of(found));

  const sarif log{{"$schema",
                   "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                   "sarif-schema-2.1.0.json"},
                  {"version", "2.1.0"},
                  {"runs", sarif::array({run})}};
  return log.dump(2, ' ', true, sarif::error_handler_t::replace) + '\n';
}

}  // namespace onchip::cli::report
