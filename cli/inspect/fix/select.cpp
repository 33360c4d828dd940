// Decides which edits to offer. All are tried at once, and a set that fails is tried by halves.
#include <span>

#include "inspect/fix/proposals.hpp"

namespace onchip::cli::fix {
namespace {

/// The edits for one table, and the warnings that they are to clear.
struct proposal {
  std::vector<edit> edits;
  std::vector<finding*> findings{};
};

class selection {
 public:
  explicit selection(const analysed_run& run) : run_(run), proposer_(run) {}

  std::vector<std::string> choose(std::span<finding* const> warnings) && {
    std::map<std::tuple<std::string, std::size_t, std::string>, proposal> by_table;
    for (finding* const found : warnings) {
      try {
        const std::vector<edit> edits = proposer_.edits_for(*found);
        const std::tuple table(edits[0].start.file, edits[0].offset, found->symbol);
        by_table.try_emplace(table, edits).first->second.findings.push_back(found);
        movable_.insert(template_name(found->symbol));
      } catch (const std::runtime_error& problem) {
        refuse(*found, problem.what());
      }
    }
    std::vector<proposal> proposals;
    proposals.reserve(by_table.size());
    for (auto& [table, each] : by_table) proposals.push_back(std::move(each));
    if (!proposals.empty()) accept_what_passes(proposals);
    return std::move(refusals_);
  }

 private:
  /// Gives one message for a table, however many warnings it has.
  void refuse(const finding& found, const std::string& why) {
    if (!refused_.insert({found.where.file, found.symbol, why}).second) return;
    refusals_.push_back(fmt::format("{}:{}: no edit for '{}': {}", printable(found.where.file),
                                    found.where.line, found.symbol, why));
  }

  void accept(const proposal& passed) {
    accepted_.insert(accepted_.end(), passed.edits.begin(), passed.edits.end());
    for (finding* const found : passed.findings) found->edits = passed.edits;
  }

  // NOLINTNEXTLINE(misc-no-recursion): it halves the proposals each time
  void accept_what_passes(std::span<const proposal> tried) {
    const std::string why = why_they_fail(tried);
    if (why.empty()) {
      for (const proposal& each : tried) accept(each);
    } else if (tried.size() > 1) {
      accept_what_passes(tried.first(tried.size() / 2));
      accept_what_passes(tried.subspan(tried.size() / 2));
    } else if (!accept_one_declaration(tried[0])) {
      for (const finding* const found : tried[0].findings) refuse(*found, why);
    }
  }

  /// Declarations with the same name may be of different tables, in other namespaces or functions.
  bool accept_one_declaration(const proposal& failed) {
    constexpr std::size_t max_tries = 8;
    if (failed.edits.size() < 2 || failed.edits.size() > max_tries) return false;
    return std::ranges::any_of(failed.edits, [&](const edit& one) {
      const proposal narrower{{one}, failed.findings};
      const bool passes = why_they_fail({&narrower, 1}).empty();
      if (passes) accept(narrower);
      return passes;
    });
  }

  void add_intents(const proposal& tried, std::map<std::size_t, intent>& affected) {
    for (const finding* const found : tried.findings) {
      for (const std::size_t k : proposer_.units_with[report::key_of(*found)]) {
        if (!proposer_.listings[k].real.empty()) affected[k].cleared.push_back(site_of(*found));
      }
    }
    const std::string& symbol = tried.findings[0]->symbol;
    for (std::size_t k = 0; k < run_.units.size(); ++k) {
      const auto includes = [&](const edit& one) {
        return proposer_.listings[k].real.contains(one.start.file);
      };
      if (std::ranges::any_of(tried.edits, includes)) affected.try_emplace(k);
      const rules::table_use* const use = proposer_.use_in(k, symbol);
      if (use != nullptr && use->is_linked &&
          tried.findings[0]->violated == rule::divergent_constant) {
        affected[k].moved.insert(symbol);
      }
    }
  }

  /// Tries the proposals on top of those that were accepted, in every unit that they touch.
  std::string why_they_fail(std::span<const proposal> tried) {
    std::vector<edit> edits = accepted_;
    std::map<std::size_t, intent> intents;
    for (const proposal& each : tried) {
      edits.insert(edits.end(), each.edits.begin(), each.edits.end());
      add_intents(each, intents);
    }
    const std::vector<std::pair<std::size_t, intent>> affected(intents.begin(), intents.end());
    std::vector<std::string> reasons(affected.size());
    in_parallel(affected.size(), run_.options.jobs, "checked with edits", [&](std::size_t n) {
      reasons[n] = why_unit_fails(affected[n].first, edits, affected[n].second);
    });
    std::erase(reasons, "");
    return reasons.empty() ? "" : reasons[0];
  }

  [[nodiscard]] std::string why_unit_fails(std::size_t k, const std::vector<edit>& edits,
                                           const intent& wanted) const {
    const std::string name = quote(display_path(run_.units[k].file));
    if (!run_.results[k].failures.empty() || proposer_.listings[k].real.empty()) {
      return name + " may use it, and could not be analysed";
    }
    try {
      const file_edits edited = edited_files(edits);
      const patched_copy copy(run_.units[k], proposer_.listings[k].spelled, edited);
      const auto is_original = [&](const auto& file) { return edited.contains(real_path(file)); };
      if (std::ranges::any_of(input::files_of(copy.unit()), is_original)) {
        return name + " includes its file by an absolute path, so a copy cannot be tried";
      }
      const launch_shapes launches =
          input::find_launches(copy.unit());  // also compiles the host code
      return why_no_better(run_.results[k], analyse_unit(copy.unit(), run_.options, &launches),
                           wanted, movable_);
    } catch (const std::exception& problem) {
      return "the patched copy does not compile: " + input::first_error_in(problem.what());
    }
  }

  const analysed_run& run_;
  proposer proposer_;
  std::set<std::string> movable_;  // the tables that have a warning
  std::vector<edit> accepted_;
  std::set<std::array<std::string, 3>> refused_;
  std::vector<std::string> refusals_;
};

}  // namespace

std::vector<std::string> add_edits(std::vector<finding>& findings, const analysed_run& run) {
  std::vector<finding*> warnings;
  for (finding& found : findings) {
    const bool has_edit =
        found.violated == rule::divergent_constant || found.violated == rule::per_thread_table;
    if (has_edit && found.severity == level::warning) warnings.push_back(&found);
  }
  return warnings.empty() ? std::vector<std::string>() : selection(run).choose(warnings);
}

}  // namespace onchip::cli::fix
