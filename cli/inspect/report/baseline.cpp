#include "inspect/report/baseline.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>
#include <set>

#include "common/files.hpp"
#include "common/strings.hpp"
#include "inspect/names.hpp"

namespace onchip::cli::report {
namespace {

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
std::array<std::string, 4> identify(const std::string& rule_name, const std::string& kernel,
                                    const std::string& symbol, const std::string& file) {
  return {rule_name, quote(template_name(kernel)), quote(file), quote(template_name(symbol))};
}

/// A report that did not know the symbol matches any, since a later one may know it.
constexpr const char* any_symbol = "";

/// Reports with no `block` could give a computed array the name of its loop counter.
constexpr const char* computed_array = "#";

std::vector<std::string> symbols_of(const nlohmann::json& known) {
  const std::string symbol = known.at("symbol");
  if (symbol.starts_with("parameter ") || symbol.ends_with(" memory") || symbol == "a local array")
    return {any_symbol};
  if (known.contains("block")) return {symbol};
  return {symbol, computed_array};
}

std::vector<std::string> symbols_of(const finding& now) {
  const bool is_computed = now.entries != 0 && now.declaration.line == 0;
  if (is_computed) return {now.symbol, any_symbol, computed_array};
  return {now.symbol, any_symbol};
}

level level_named(const std::string& name) {
  if (name != "note" && name != "warning") throw std::runtime_error("no level is " + quote(name));
  return name == "note" ? level::note : level::warning;
}

/// How a finding can agree with a known one, from the closest.
enum class match : std::uint8_t {
  line,
  column,
  level,
  milder,  ///< the known one is a warning
  launch,  ///< the known one is a note from a report whose shapes never came from launches
};

level level_for(match wanted, const finding& now) {
  return wanted == match::milder   ? level::warning
         : wanted == match::launch ? level::note
                                   : now.severity;
}

unsigned place_for(match wanted, unsigned line, unsigned column) {
  return wanted == match::line ? line : wanted == match::column ? column : 0;
}

struct pairing {
  const std::vector<known_finding>& known;
  const std::vector<finding>& findings;
  std::vector<bool> is_used = std::vector<bool>(known.size());
  std::vector<bool> is_silenced = std::vector<bool>(findings.size());

  /// Pairs those of two groups with the same identity that are still single and agree as wanted.
  void add(match wanted, const std::vector<std::size_t>& earlier,
           const std::vector<std::size_t>& current) {
    std::map<std::pair<level, unsigned>, std::vector<std::size_t>> unused;
    for (const std::size_t k : std::views::reverse(earlier)) {
      const known_finding& then = known[k];
      if (wanted == match::launch && then.has_block) continue;
      unused[{then.severity, place_for(wanted, then.line, then.column)}].push_back(k);
    }
    for (const std::size_t k : current) {
      const finding& now = findings[k];
      if (is_silenced[k] || (wanted == match::launch && !now.needs_launch)) continue;
      auto& candidates =
          unused[{level_for(wanted, now), place_for(wanted, now.where.line, now.where.column)}];
      while (!candidates.empty() && is_used[candidates.back()]) candidates.pop_back();
      if (!candidates.empty()) is_silenced[k] = is_used[candidates.back()] = true;
    }
  }
};

}  // namespace

baseline::baseline(const std::string& file) {
  std::size_t number = 0;
  try {
    const nlohmann::json earlier = read_json(file);
    const std::filesystem::path here = std::filesystem::current_path();
    const std::filesystem::path home = (here / file).parent_path();
    for (const nlohmann::json& found : findings_in(earlier)) {
      ++number;
      const std::string name = found.at("file");
      const std::set<std::string> files{display_path(here / name), display_path(home / name)};
      for (const std::string& path : files) {
        for (const std::string& symbol : symbols_of(found)) {
          by_identity_[identify(found.at("rule"), found.at("kernel"), symbol, path)].push_back(
              known_.size());
        }
      }
      known_.push_back({level_named(found.at("level")), found.at("line"), found.value("column", 0U),
                        found.contains("block")});
    }
  } catch (const std::exception& problem) {
    throw std::runtime_error(fmt::format("baseline {}: {}{}", quote(file),
                                         number == 0 ? "" : fmt::format("finding {}: ", number),
                                         cause_of(problem)));
  }
}

std::vector<finding> baseline::new_among(const std::vector<finding>& findings) const {
  std::map<identity, std::vector<std::size_t>, std::greater<>> groups;  // named symbols come first
  for (std::size_t k = 0; k < findings.size(); ++k) {
    const finding& now = findings[k];
    for (const std::string& symbol : symbols_of(now)) {
      groups[identify(name_of(now.violated), now.kernel, symbol, now.where.file)].push_back(k);
    }
  }
  pairing pairs{known_, findings};
  // The closest matches are paired first, so that the finding which remains is the new one.
  for (const match wanted :
       {match::line, match::column, match::level, match::milder, match::launch}) {
    for (const auto& [key, members] : groups) {
      if (by_identity_.contains(key)) pairs.add(wanted, by_identity_.at(key), members);
    }
  }
  std::vector<finding> fresh;
  for (std::size_t k = 0; k < findings.size(); ++k) {
    if (!pairs.is_silenced[k]) fresh.push_back(findings[k]);
  }
  return fresh;
}

}  // namespace onchip::cli::report
