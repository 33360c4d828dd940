// Compares the analysis of a patched copy with that of the original.
#pragma once

#include "inspect/fix/fix.hpp"
#include "inspect/names.hpp"

namespace onchip::cli::fix {

/// What stays the same in a patched copy: the line, the rule, the kernel and the symbol.
using finding_site = std::tuple<unsigned, rule, std::string, std::string>;

inline finding_site site_of(const finding& found) {
  return {found.where.line, found.violated, template_name(found.kernel),
          template_name(found.symbol)};
}

inline std::map<finding_site, level> levels_of(const std::vector<finding>& findings) {
  std::map<finding_site, level> levels;
  for (const finding& found : findings)
    levels[site_of(found)] = std::max(levels[site_of(found)], found.severity);
  return levels;
}

/// Why a table that left constant memory could be slower now, or nothing.
inline std::string why_slower(const rules::table_use& before, const rules::table_use& after) {
  if (!before.uniform_reader.empty()) {
    return fmt::format("{} may read '{}' at one address in a warp, which would get slower",
                       before.uniform_reader, before.name);
  }
  for (const auto& [kernel, depth] : before.depths) {
    if (!after.depths.contains(kernel))
      return fmt::format("{} would no longer read '{}' from memory", kernel, before.name);
    if (after.depths.at(kernel) > depth) {
      return fmt::format("{} would read '{}' within a loop, and no longer once before it", kernel,
                         before.name);
    }
  }
  return {};
}

/// What the edits are to do in one unit.
struct intent {
  std::vector<finding_site> cleared;
  std::set<std::string> moved;  ///< linked tables, which must move in every unit or in none
};

/// Why the patched unit is not an improvement, or nothing. Only the tables in `movable` may move.
inline std::string why_no_better(const analysis& before, const analysis& after,
                                 const intent& wanted, const std::set<std::string>& movable) {
  if (!after.failures.empty()) return "the patched copy cannot be analysed: " + after.failures[0];
  for (const auto& [table, use] : before.tables) {
    const auto now = after.tables.find(table);
    const bool stays = now != after.tables.end() && now->second.is_constant;
    if (stays && use.is_linked && wanted.moved.contains(use.name))
      return "not all of its declarations can be edited";
    if (stays || !use.is_constant) continue;
    if (!movable.contains(template_name(use.name)))
      return fmt::format("'{}' would move with it", use.name);
    std::string why = why_slower(use, now != after.tables.end() ? now->second : rules::table_use{});
    if (!why.empty()) return why;
  }
  const std::map<finding_site, level> old = levels_of(before.findings);
  const std::map<finding_site, level> current = levels_of(after.findings);
  for (const auto& [site, severity] : current) {
    if (old.contains(site) && old.at(site) >= severity) continue;
    return fmt::format("it would cause a {} at line {}", name_of(std::get<rule>(site)),
                       std::get<unsigned>(site));
  }
  const auto remains = [&](const finding_site& site) { return current.contains(site); };
  return std::ranges::any_of(wanted.cleared, remains) ? "the finding would remain" : "";
}

}  // namespace onchip::cli::fix
