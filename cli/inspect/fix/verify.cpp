// Decides which edits to offer. All are tried at once, and a set that fails is tried by halves.
#include <span>

#include "inspect/fix/patched_copy.hpp"
#include "inspect/report/summary.hpp"

namespace onchip::cli::fix {
namespace {

/// ptxas turns a table this small into a few compares and moves, which may beat the latency of a
/// load.
constexpr std::uint64_t max_selected_entries = 4;

/// The edits for one table, and the warnings that they are to clear.
struct proposal {
  std::vector<edit> edits;
  std::vector<finding*> findings{};
};

/// What stays the same in a patched copy: the line, the rule, the kernel and the symbol.
using site_levels = std::map<std::tuple<unsigned, rule, std::string, std::string>, level>;

site_levels::key_type site_of(const finding& found) {
  return {found.where.line, found.violated, template_name(found.kernel),
          template_name(found.symbol)};
}

site_levels levels_of(const std::vector<finding>& findings) {
  site_levels levels;
  for (const finding& found : findings)
    levels[site_of(found)] = std::max(levels[site_of(found)], found.severity);
  return levels;
}

/// Why a table that left constant memory could be slower there, or nothing.
std::string why_slower(const rules::table_use& before, const rules::table_use& after) {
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

/// Why the patched unit is not an improvement, or nothing.
std::string why_no_better(const analysis& before, const analysis& after,
                          const std::vector<site_levels::key_type>& cleared) {
  if (!after.failures.empty()) return "the patched copy cannot be analysed: " + after.failures[0];
  for (const auto& [table, use] : before.tables) {
    const auto now = after.tables.find(table);
    if (!use.is_constant || (now != after.tables.end() && now->second.is_constant)) continue;
    std::string why = why_slower(use, now != after.tables.end() ? now->second : rules::table_use{});
    if (!why.empty()) return why;
  }
  const site_levels old = levels_of(before.findings);
  const site_levels current = levels_of(after.findings);
  for (const auto& [site, severity] : current) {
    if (old.contains(site) && old.at(site) >= severity) continue;
    return fmt::format("it would cause a {} at line {}", name_of(std::get<rule>(site)),
                       std::get<unsigned>(site));
  }
  const auto remains = [&](const auto& site) { return current.contains(site); };
  return std::ranges::any_of(cleared, remains) ? "the finding would remain" : "";
}

std::string first_error_in(const std::string& log) {
  const std::size_t at = log.find("error");
  return at == std::string::npos ? log : log.substr(at, log.find('\n', at) - at);
}

class verifier {
 public:
  verifier(const std::vector<input::unit>& units, const std::vector<unit_analysis>& results,
           const analysis_options& options)
      : units_(units), results_(results), options_(options), listings_(units.size()) {
    for (std::size_t k = 0; k < units.size(); ++k) {
      for (const finding& found : results[k].findings) units_with_[report::key_of(found)].insert(k);
    }
    in_parallel(units.size(), options.jobs, "listed", [&](std::size_t k) { list_files(k); });
  }

  std::vector<std::string> run(std::span<finding* const> warnings) && {
    std::map<std::pair<std::string, std::size_t>, proposal> by_first_edit;
    for (finding* const found : warnings) {
      try {
        const std::vector<edit> edits = propose(*found);
        by_first_edit.try_emplace({edits[0].start.file, edits[0].offset}, edits)
            .first->second.findings.push_back(found);
      } catch (const std::runtime_error& problem) {
        refuse(*found, problem.what());
      }
    }
    std::vector<proposal> proposals;
    proposals.reserve(by_first_edit.size());
    for (auto& [place, each] : by_first_edit) proposals.push_back(std::move(each));
    if (!proposals.empty()) accept_what_passes(proposals);
    return std::move(refusals_);
  }

 private:
  struct listing {
    std::vector<std::filesystem::path> spelled;
    std::set<std::string> real;
    bool has_failed = false;
  };

  void list_files(std::size_t k) {
    if (units_[k].kind != input::unit_kind::source) return;
    try {
      listings_[k].spelled = input::files_of(units_[k]);
      for (const std::filesystem::path& file : listings_[k].spelled)
        listings_[k].real.insert(real_path(file));
    } catch (const std::runtime_error&) {
      listings_[k].has_failed = true;
    }
  }

  void refuse(const finding& found, const std::string& why) {
    refusals_.push_back(fmt::format("{}:{}: no edit for '{}': {}", printable(found.where.file),
                                    found.where.line, found.symbol, why));
  }

  /// Throws with the reason if there is no edit to try.
  std::vector<edit> propose(const finding& found) {
    std::set<std::size_t> owners = units_with_[report::key_of(found)];
    std::erase_if(owners, [&](std::size_t k) { return listings_[k].real.empty(); });
    if (owners.empty()) throw std::runtime_error("only a source can be patched and compiled");
    if (found.violated == rule::divergent_constant) return move_to_device(found, owners);
    if (found.declaration.line == 0)
      throw std::runtime_error("it is no local array with an initialiser");
    if (found.entries <= max_selected_entries) {
      throw std::runtime_error(
          "with so few entries, ptxas may select one faster than it could load it");
    }
    const std::string file = real_path(found.declaration.file);
    if (file.starts_with('/'))
      throw std::runtime_error("it is declared outside the current folder");
    return {
        edit_to_static({file, found.declaration.line, found.declaration.column}, sources_[file])};
  }

  std::vector<edit> move_to_device(const finding& found, std::set<std::size_t> owners) {
    const auto use_in = [&](std::size_t k) -> const rules::table_use* {
      for (const auto& [table, use] : results_[k].tables) {
        if (use.is_constant && use.name == found.symbol) return &use;
      }
      return nullptr;
    };
    const std::size_t first = *owners.begin();
    if (use_in(first) == nullptr) throw std::runtime_error("it is no __constant__ variable");
    if (use_in(first)->is_linked) {  // its declarations in other files must change with it
      if (!units_[first].is_from_database) {
        throw std::runtime_error(
            "with -rdc other files may declare it, so give the compilation database");
      }
      for (std::size_t k = 0; k < units_.size(); ++k) {
        if (use_in(k) != nullptr && use_in(k)->is_linked) owners.insert(k);
      }
    }
    std::set<std::string> files;
    for (const std::size_t k : owners) {
      if (use_in(k) != nullptr && !use_in(k)->uniform_reader.empty())
        throw std::runtime_error(why_slower(*use_in(k), {}));
      files.insert(listings_[k].real.begin(), listings_[k].real.end());
    }
    const std::string name = template_name(found.symbol);
    std::vector<edit> edits;
    for (const std::string& file : files) {
      if (file.starts_with('/')) continue;
      std::ranges::move(edits_to_device(file, sources_[file], name.substr(name.rfind(':') + 1)),
                        std::back_inserter(edits));
    }
    if (edits.empty())
      throw std::runtime_error("no file in the current folder declares it with __constant__");
    return edits;
  }

  // NOLINTNEXTLINE(misc-no-recursion): it halves the proposals each time
  void accept_what_passes(std::span<const proposal> tried) {
    const std::string why = why_they_fail(tried);
    if (!why.empty() && tried.size() > 1) {
      accept_what_passes(tried.first(tried.size() / 2));
      accept_what_passes(tried.subspan(tried.size() / 2));
      return;
    }
    for (const proposal& each : tried) {
      if (why.empty()) accepted_.insert(accepted_.end(), each.edits.begin(), each.edits.end());
      for (finding* const found : each.findings) {
        if (why.empty()) found->edits = each.edits;
        if (!why.empty()) refuse(*found, why);
      }
    }
  }

  /// Tries the proposals on top of those that were accepted, in every unit that they touch.
  std::string why_they_fail(std::span<const proposal> tried) {
    std::vector<edit> edits = accepted_;
    std::set<std::string> touched;
    std::vector<std::vector<site_levels::key_type>> cleared(units_.size());
    for (const proposal& each : tried) {
      for (const edit& one : each.edits) touched.insert(edits.emplace_back(one).start.file);
      for (const finding* const found : each.findings) {
        for (const std::size_t k : units_with_[report::key_of(*found)])
          cleared[k].push_back(site_of(*found));
      }
    }
    std::vector<std::size_t> affected;
    for (std::size_t k = 0; k < units_.size(); ++k) {
      const auto includes = [&](const std::string& file) {
        return listings_[k].has_failed ? !file.ends_with(".cu") : listings_[k].real.contains(file);
      };
      if (std::ranges::any_of(touched, includes)) affected.push_back(k);
    }
    std::vector<std::string> reasons(affected.size());
    in_parallel(affected.size(), options_.jobs, "checked with edits", [&](std::size_t n) {
      reasons[n] = why_unit_fails(affected[n], edits, cleared[affected[n]]);
    });
    std::erase(reasons, "");
    return reasons.empty() ? "" : reasons[0];
  }

  [[nodiscard]] std::string why_unit_fails(
      std::size_t k, const std::vector<edit>& edits,
      const std::vector<site_levels::key_type>& cleared) const {
    if (!results_[k].failures.empty()) {
      return quote(display_path(units_[k].file)) + " may use it, and could not be analysed";
    }
    try {
      const patched_copy copy(units_[k], listings_[k].spelled, edited_files(edits));
      const launch_shapes launches =
          input::find_launches(copy.unit());  // also compiles the host code
      return why_no_better(results_[k], analyse_unit(copy.unit(), options_, &launches), cleared);
    } catch (const std::exception& problem) {
      return "the patched copy does not compile: " + first_error_in(problem.what());
    }
  }

  const std::vector<input::unit>& units_;
  const std::vector<unit_analysis>& results_;
  const analysis_options& options_;
  std::vector<listing> listings_;
  std::map<report::merge_key, std::set<std::size_t>> units_with_;
  source_files sources_;
  std::vector<edit> accepted_;
  std::vector<std::string> refusals_;
};

}  // namespace

std::vector<std::string> add_edits(std::vector<finding>& findings,
                                   const std::vector<input::unit>& units,
                                   const std::vector<unit_analysis>& results,
                                   const analysis_options& options) {
  std::vector<finding*> warnings;
  for (finding& found : findings) {
    const bool has_edit =
        found.violated == rule::divergent_constant || found.violated == rule::per_thread_table;
    if (has_edit && found.severity == level::warning) warnings.push_back(&found);
  }
  return warnings.empty() ? std::vector<std::string>()
                          : verifier(units, results, options).run(warnings);
}

}  // namespace onchip::cli::fix
