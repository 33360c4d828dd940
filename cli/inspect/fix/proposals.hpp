// Finds the declarations that an edit for a warning must change, among the files of the run.
#pragma once

#include "inspect/fix/patched_copy.hpp"
#include "inspect/fix/verify.hpp"
#include "inspect/report/summary.hpp"

namespace onchip::cli::fix {

/// The files of a unit. It has none unless it is a source that can be preprocessed.
struct listing {
  std::vector<std::filesystem::path> spelled;
  std::set<std::string> real;
};

class proposer {
 public:
  explicit proposer(const analysed_run& run) : listings(run.units.size()), run_(run) {
    for (std::size_t k = 0; k < run.units.size(); ++k) {
      for (const finding& found : run.results[k].findings)
        units_with[report::key_of(found)].insert(k);
    }
    in_parallel(run.units.size(), run.options.jobs, "listed",
                [&](std::size_t k) { list_files(k); });
  }

  /// Throws with the reason if there is no edit to try.
  std::vector<edit> edits_for(const finding& found) {
    std::set<std::size_t> owners = units_with[report::key_of(found)];
    std::erase_if(owners, [&](std::size_t k) { return listings[k].real.empty(); });
    if (owners.empty()) throw std::runtime_error("only a source can be patched and compiled");
    std::vector<edit> edits = found.violated == rule::divergent_constant
                                  ? to_device(found.symbol, owners)
                                  : to_static(found);
    const auto is_header = [](const edit& each) { return !each.start.file.ends_with(".cu"); };
    if (!is_complete_ && std::ranges::any_of(edits, is_header)) {
      throw std::runtime_error("a file that could not be analysed may include its header");
    }
    return edits;
  }

  /// The unit's constant table of this name, or null.
  [[nodiscard]] const rules::table_use* use_in(std::size_t unit, const std::string& name) const {
    for (const auto& [table, use] : run_.results[unit].tables) {
      if (use.is_constant && use.name == name) return &use;
    }
    return nullptr;
  }

  std::vector<listing> listings;
  std::map<report::merge_key, std::set<std::size_t>> units_with;

 private:
  void list_files(std::size_t k) {
    if (run_.units[k].kind != input::unit_kind::source) return;
    try {
      listings[k].spelled = input::files_of(run_.units[k]);
      for (const std::filesystem::path& file : listings[k].spelled)
        listings[k].real.insert(real_path(file));
    } catch (const std::runtime_error&) {
      is_complete_ = false;
    }
  }

  std::vector<edit> to_static(const finding& found) {
    // ptxas turns a table this small into a few compares and moves, which may beat a load's
    // latency.
    constexpr std::uint64_t max_selected_entries = 4;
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

  /// In relocatable code, every unit that declares the table must change with its definition.
  void add_linked_units(const std::string& symbol, std::set<std::size_t>& owners) const {
    if (!run_.units[*owners.begin()].is_from_database) {
      throw std::runtime_error(
          "with -rdc other files may declare it, so give the compilation database");
    }
    bool is_defined = false;
    for (std::size_t k = 0; k < run_.units.size(); ++k) {
      const rules::table_use* const use = use_in(k, symbol);
      if (!is_complete_ || !run_.results[k].failures.empty()) {
        throw std::runtime_error("a file that could not be analysed may declare it");
      }
      if (use == nullptr || !use->is_linked) continue;
      owners.insert(k);
      is_defined |= !use->is_extern;
    }
    if (!is_defined) throw std::runtime_error("no file that was analysed defines it");
  }

  std::vector<edit> to_device(const std::string& symbol, std::set<std::size_t> owners) {
    const rules::table_use* const table = use_in(*owners.begin(), symbol);
    if (table == nullptr) throw std::runtime_error("it is no __constant__ variable");
    if (table->is_linked) add_linked_units(symbol, owners);
    const auto [known, is_new] = to_device_.try_emplace({symbol, owners});
    if (!known->second.empty()) return known->second;

    std::set<std::string> files;
    for (const std::size_t k : owners) {
      const rules::table_use* const use = use_in(k, symbol);
      if (use != nullptr && !use->uniform_reader.empty())
        throw std::runtime_error(why_slower(*use, {}));
      files.insert(listings[k].real.begin(), listings[k].real.end());
    }
    std::erase_if(files, [](const std::string& file) { return file.starts_with('/'); });
    const std::string name = template_name(symbol);
    std::vector<edit> edits;
    for (const std::string& file : files) {
      if (hides_only_constant(sources_[file])) {
        throw std::runtime_error(quote(file) +
                                 " defines __constant__ for host compilers, and not __device__");
      }
      std::ranges::move(edits_to_device(file, sources_[file], name.substr(name.rfind(':') + 1)),
                        std::back_inserter(edits));
    }
    if (edits.empty())
      throw std::runtime_error("no file in the current folder declares it with __constant__");
    return known->second = edits;
  }

  const analysed_run& run_;
  std::atomic<bool> is_complete_ = run_.is_complete;
  source_files sources_;
  std::map<std::pair<std::string, std::set<std::size_t>>, std::vector<edit>> to_device_;
};

}  // namespace onchip::cli::fix
