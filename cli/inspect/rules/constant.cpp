// The rule divergent-constant: the constant cache serves a warp one address at a time.
#include <algorithm>
#include <cmath>
#include <map>

#include "inspect/rules/rules.hpp"

namespace onchip::cli::rules {
namespace {

/// The expected number of distinct addresses, if each group of lanes draws its index at random.
double expected_addresses(const assessment& assessed, const dataflow::value& address,
                          unsigned groups) {
  double choices = address.cardinality;
  if (assessed.table_bytes != 0) {
    const auto entries = std::max<std::uint64_t>(assessed.table_bytes / assessed.entry_bytes, 1);
    choices = std::min(choices, static_cast<double>(entries));
  }
  if (address.kind == dataflow::form::affine) return std::min<double>(groups, choices);
  return choices * (1 - std::pow(1 - 1 / choices, groups));
}

/// If an index across the grid is clamped, only the warps at the border read anything but the entry
/// at the limit. Returns how many entries lie before that, or a large number if there is no clamp.
std::uint64_t border_width(const assessment& assessed, const dataflow::value& address) {
  if (address.clamped_to == 0) return dataflow::max_cardinality;
  const auto step = static_cast<std::int16_t>(address.at(1) - address.at(0));
  const std::uint64_t entries =
      assessed.table_bytes / std::max(assessed.entry_bytes, static_cast<unsigned>(std::abs(step)));
  return entries != 0 ? std::min<std::uint64_t>(entries, address.clamped_to) : address.clamped_to;
}

/// Returns a hash that is equal for all copies which unrolling makes of one statement.
dataflow::word statement_of(const ptx::module& module, const dataflow::point& place) {
  dataflow::word hash = place.caller;
  std::uint32_t at = place.at->location;
  for (unsigned depth = 0; at != none && depth < ptx::max_nesting; ++depth) {
    const ptx::location& frame = module.locations[at];
    hash = dataflow::hash_of({hash, frame.file, frame.line, frame.column});
    at = frame.inlined_at;
  }
  return hash;
}

}  // namespace

void ignore_remainder_loops(const ptx::module& module, const dataflow::trace& trace,
                            std::span<assessment> assessments) {
  struct copies {
    std::map<std::uint32_t, std::size_t> uniform_by_loop;
    std::vector<std::size_t> divergent;
  };
  std::map<std::pair<std::uint32_t, dataflow::word>, copies> statements;
  for (std::size_t i = 0; i < assessments.size(); ++i) {
    const dataflow::access& access = trace.accesses[i];
    const dataflow::point& place = trace.points[access.point];
    if (assessments[i].violated != rule::divergent_constant || place.at->location == none) continue;
    copies& all = statements[{access.variable, statement_of(module, place)}];
    if (assessments[i].ways > 1) all.divergent.push_back(i);
    if (access.observations.empty() && access.loop != none) ++all.uniform_by_loop[access.loop];
  }
  for (auto& [statement, all] : statements) {
    for (const std::size_t i : all.divergent) all.uniform_by_loop.erase(trace.accesses[i].loop);
    const std::size_t remainder_reads = all.divergent.size();
    if (std::ranges::none_of(all.uniform_by_loop,
                             [&](const auto& loop) { return loop.second > remainder_reads; }))
      continue;
    for (const std::size_t i : all.divergent)
      assessments[i] = {rule::divergent_constant, assessments[i].point, assessments[i].variable};
  }
}

assessment check_constant(const ptx::module& module, const dataflow::trace& trace,
                          const dataflow::access& access) {
  assessment assessed{rule::divergent_constant, access.point, access.variable};
  assessed.entry_bytes = std::clamp(trace.points[access.point].at->code.bytes(), 1U, 16U);
  if (access.variable != none) assessed.table_bytes = module.variables[access.variable].bytes;
  if (access.staged) return assessed;
  for (const dataflow::observation& seen : access.observations) {
    const std::uint64_t border = border_width(assessed, seen.address);
    if (border <= warp_size) continue;
    double total = 0;
    unsigned warps = 0;
    std::pair<unsigned, unsigned> most{};
    for (unsigned warp = 0; warp < trace.pool->threads() / warp_size; ++warp) {
      // The constant cache acts as a single bank, which serves one address in a pass.
      const unsigned groups = bank_passes(addresses_of(assessed, seen, warp), 1, 1);
      if (groups == 0) continue;
      total += expected_addresses(assessed, seen.address, groups);
      ++warps;
      if (groups > most.first) most = {groups, warp};
    }
    const auto ways = warps != 0 ? static_cast<unsigned>(std::lround(total / warps)) : 0;
    if (ways <= assessed.ways) continue;
    assessed.ways = ways;
    assessed.is_warning = !access.maybe_elsewhere && border > std::uint64_t{2} * warp_size;
    assessed.worst = &seen;
    assessed.warp = most.second;
  }
  return assessed;
}

}  // namespace onchip::cli::rules
