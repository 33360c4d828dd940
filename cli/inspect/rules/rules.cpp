#include "inspect/rules/rules.hpp"

#include <algorithm>
#include <limits>

namespace onchip::cli::rules {
namespace {

/// CUDA's maths library has tables and scratch arrays of its own, which no user can change.
bool is_toolkit_name(std::string_view name) {
  return name.starts_with("__cudart_") || name.starts_with("__internal_");
}

void note_other_accesses(const dataflow::trace& trace, std::span<assessment> all) {
  std::set<std::uint32_t> indexed_by_data;
  std::set<std::uint32_t> hold_fragments;
  for (const dataflow::access& access : trace.accesses) {
    const auto by_data = [](const dataflow::observation& seen) { return seen.address.from_data; };
    if (std::ranges::any_of(access.observations, by_data)) indexed_by_data.insert(access.variable);
    if (trace.points[access.point].at->code.kind == ptx::op::fragment)
      hold_fragments.insert(access.variable);
  }
  for (assessment& each : all) {
    each.indexed_by_data = indexed_by_data.contains(each.variable);
    each.holds_fragments = hold_fragments.contains(each.variable);
  }
}

}  // namespace

warp_addresses addresses_of(const assessment& assessed, const dataflow::observation& seen,
                            unsigned warp) {
  const dataflow::value& address = seen.address;
  const bool bounded =
      address.kind == dataflow::form::affine && address.exact && assessed.table_bytes != 0;
  const bool absolute = bounded && address.base == dataflow::base_of_variable(assessed.variable);
  const auto size =
      static_cast<std::int64_t>(std::min<std::uint64_t>(assessed.table_bytes, 1U << 31));
  constexpr std::int64_t absent = std::numeric_limits<std::int64_t>::max();
  warp_addresses all{};
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    const std::int64_t at = static_cast<std::int32_t>(address.at(warp * warp_size + lane));
    const bool active = (seen.active[warp] >> lane & 1) != 0;
    all[lane] = active && (!absolute || (at >= 0 && at < size)) ? at : absent;
  }
  const std::int64_t lowest = std::ranges::min(all);
  for (std::int64_t& at : all)
    at = at == absent || (bounded && at - lowest >= size) ? -1 : at - lowest;
  return all;
}

std::vector<assessment> apply_rules(const ptx::module& module, const dataflow::trace& trace) {
  std::vector<assessment> all;
  all.reserve(trace.accesses.size());
  for (const dataflow::access& access : trace.accesses) {
    all.push_back(access.space == ptx::state_space::shared ? check_banks(module, trace, access)
                                                           : check_constant(module, trace, access));
  }
  ignore_remainder_loops(module, trace, all);
  note_other_accesses(trace, all);
  std::ranges::copy(check_staged_tables(module, trace), std::back_inserter(all));
  for (const auto& [point, table] : trace.permuted_arrays) {
    all.push_back(
        {rule::permuted_array, point, table, warp_size, true, 1, module.variables[table].bytes});
  }
  for (const dataflow::stack_table& table : trace.stack_tables) {
    const bool one_number = table.parameter != none && module.variables[table.parameter].bytes <= 8;
    if (one_number || is_toolkit_name(trace.points[table.point].code->name)) continue;
    assessment& made =
        all.emplace_back(assessment{rule::per_thread_table, table.point, table.parameter});
    made.ways = warp_size;
    made.is_warning = true;
    made.entry_bytes = table.entry_bytes;
    made.table_bytes =
        table.parameter != none ? module.variables[table.parameter].bytes : table.bytes;
  }
  for (assessment& each : all) {
    if (each.variable != none && is_toolkit_name(module.variables[each.variable].name)) {
      each = {each.violated, each.point, each.variable};
    }
  }
  return all;
}

}  // namespace onchip::cli::rules
