// The rule unloaded-table: a kernel reads an `onchip::staged` table and never writes it. PTX has no
// types, so such a table is known by the line information of the code that uses it.
#include <algorithm>

#include "inspect/rules/rules.hpp"

namespace onchip::cli::rules {
namespace {

bool is_from_staged(const ptx::module& module, const ptx::instruction& instruction) {
  std::uint32_t at = instruction.location;
  for (unsigned depth = 0; at != none && depth < ptx::max_nesting; ++depth) {
    const auto file = module.files.find(module.locations[at].file);
    if (file != module.files.end() && file->second.ends_with("onchip/staged.cuh")) return true;
    at = module.locations[at].inlined_at;
  }
  return false;
}

/// The variables that the header names. The reads through `data()` have only the user's lines.
std::set<std::uint32_t> named_by_staged(const ptx::module& module, const dataflow::trace& trace) {
  std::set<std::uint32_t> variables;
  for (const ptx::function* const code : trace.functions) {
    for (const ptx::instruction& each : code->body) {
      for (const ptx::operand& input : code->inputs_of(each)) {
        if (input.kind == ptx::operand::form::variable && is_from_staged(module, each))
          variables.insert(input.id);
      }
    }
  }
  return variables;
}

}  // namespace

std::vector<assessment> check_staged_tables(const ptx::module& module,
                                            const dataflow::trace& trace) {
  std::map<std::uint32_t, std::uint32_t> first_reads;
  std::set<std::uint32_t> written;
  for (const dataflow::access& access : trace.accesses) {
    if (access.space != ptx::state_space::shared) continue;
    const ptx::instruction& at = *trace.points[access.point].at;
    if (at.code.kind == ptx::op::load || at.code.kind == ptx::op::load_matrix) {
      first_reads.try_emplace(access.variable, access.point);
    } else if (access.variable == none && is_from_staged(module, at)) {
      return {};  // some table is loaded, and it is not known which
    } else {
      written.insert(access.variable);
    }
  }
  std::erase_if(first_reads, [&](const auto& read) {
    return read.first == none || written.contains(read.first);
  });
  if (first_reads.empty()) return {};

  const std::set<std::uint32_t> named = named_by_staged(module, trace);
  std::vector<assessment> found;
  for (const auto& [table, point] : first_reads) {
    if (!named.contains(table) && !is_from_staged(module, *trace.points[point].at)) continue;
    found.push_back({rule::unloaded_table, point, table, warp_size, !trace.has_unknown_call, 1,
                     module.variables[table].bytes});
  }
  return found;
}

}  // namespace onchip::cli::rules
