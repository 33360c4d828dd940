// Collects how a module reads its constant and global tables, which decides whether moving one out
// of constant memory could make any reader slower.
#pragma once

#include "inspect/names.hpp"
#include "inspect/rules/rules.hpp"

namespace onchip::cli::rules {

struct table_use {
  std::string name;  ///< as in the source
  bool is_constant = false;
  bool is_linked = false;
  bool is_extern = false;
  /// A function in which a warp may read it at one address, which constant memory serves best.
  std::string uniform_reader{};
  /// For each kernel that reads it, the most loops around a read.
  std::map<std::string, std::uint32_t> depths{};
};

/// By the variable's demangled name.
using table_uses = std::map<std::string, table_use>;

class table_use_collector {
 public:
  explicit table_use_collector(const ptx::module& module) : module_(module) {}

  void add(const std::string& kernel, const dataflow::trace& trace,
           std::span<const assessment> assessments) {
    for (const auto& [table, depth] : trace.read_depths) {
      std::uint32_t& most = use_of(table).depths[kernel];
      most = std::max(most, depth);
    }
    bool has_unknown_read = false;
    for (std::size_t k = 0; k < trace.accesses.size(); ++k) {
      const dataflow::access& read = trace.accesses[k];
      if (read.space != ptx::state_space::constant) continue;
      has_unknown_read |= read.variable == none;
      const bool diverges = assessments[k].ways > 1 || (read.staged && !read.observations.empty());
      if (read.variable != none && (!diverges || read.is_opaque))
        use_of(read.variable).uniform_reader = kernel;
    }
    for (const ptx::function* const code : trace.functions)
      is_understood_.try_emplace(code, true).first->second &= !has_unknown_read;
  }

  /// Code that was not followed may read any table that it names in any way.
  table_uses finish() && {
    for (const ptx::function& code : module_.functions) {
      const bool is_understood = is_understood_[&code];
      for (const ptx::instruction& each : code.body) {
        for (const ptx::operand& used : code.inputs_of(each)) {
          if (used.kind != ptx::operand::form::variable ||
              module_.variables[used.id].space != ptx::state_space::constant)
            continue;
          table_use& use = use_of(used.id);
          const bool is_uniform = !is_understood || each.code.kind == ptx::op::load;
          if (is_uniform && use.uniform_reader.empty()) use.uniform_reader = demangle(code.name);
        }
      }
    }
    for (std::uint32_t table = 0; table < module_.variables.size(); ++table) {
      if (module_.variables[table].space == ptx::state_space::constant) use_of(table);
    }
    table_uses all;
    for (auto& [table, use] : uses_)
      all.emplace(demangle(module_.variables[table].name), std::move(use));
    return all;
  }

 private:
  table_use& use_of(std::uint32_t table) {
    const auto [entry, is_new] = uses_.try_emplace(table);
    const ptx::variable& declared = module_.variables[table];
    if (is_new) {
      entry->second = {name_in_source(declared.name), declared.space == ptx::state_space::constant,
                       declared.is_linked, declared.is_extern};
    }
    return entry->second;
  }

  const ptx::module& module_;
  std::map<std::uint32_t, table_use> uses_;
  std::map<const ptx::function*, bool> is_understood_;
};

}  // namespace onchip::cli::rules
