// A bottleneck model: a warp's read passes through several hardware units, such as the banks, L1's
// tags and L2, and takes as long as the busiest of them needs.
#include "advise/estimate.hpp"

#include <algorithm>
#include <vector>

namespace onchip::cli {
namespace {

/// The time that a warp's read takes in the hardware unit that these indices load most.
double busiest_seconds(const unit_rates& units, table_shape table, const index_counts& counts,
                       placement place) {
  // The miss rate of a cache, assuming that reads fall uniformly on the bytes that are touched.
  const auto misses = [&](unsigned cache_bytes) {
    return std::max(0.0, 1 - cache_bytes / static_cast<double>(counts.touched_bytes));
  };
  const unit_rates::of_width& width = units.widths.at(table.entry_bytes);
  const double from_l2 = misses(units.shared_bytes) * counts.sectors * units.missed_sector;
  switch (place) {
    case placement::shared: return counts.split_passes * units.bank_pass;
    case placement::replicated: return table.replicas().packed() ? width.packed : width.replicated;
    case placement::global:  // L1 is the same SRAM as shared memory, with the same banks
      return std::max(std::max(counts.split_passes, counts.tag_passes) * units.bank_pass, from_l2);
    case placement::texture: return std::max(counts.sectors * units.texture_sector, from_l2);
    case placement::param:
    case placement::constant: break;
  }
  return std::max(counts.distinct * width.constant_entry,
                  misses(units.constant_cache_bytes) * counts.lines * units.missed_constant_line);
}

placement pick(const rates& all, block_reads reads) {
  struct row {
    placement rank;
    double seconds;
  };
  std::vector<row> rows;
  for (const placement place :
       {placement::global, placement::param, placement::shared, placement::replicated}) {
    if (all.of(place).why_unavailable.empty())
      rows.push_back({place, 1 / net_rate(all, place, reads)});
  }
  return rows[detail::winner(rows)].rank;
}

/// Bisects on `pick` itself, so that the threshold cannot disagree with the recommendation.
template <class Predicate>
block_reads fewest_reads_that_pick(const rates& all, Predicate wanted) {
  if (!wanted(pick(all, max_block_reads))) return {};
  std::uint64_t too_few = 0;
  std::uint64_t enough = max_block_reads;
  while (enough - too_few > 1) {
    const std::uint64_t middle = too_few + (enough - too_few) / 2;
    (wanted(pick(all, middle)) ? enough : too_few) = middle;
  }
  return enough;
}

}  // namespace

rates estimate(const unit_rates& units, table_shape table, const index_counts& counts) {
  rates result{false, units.gpu.name, static_cast<int>(units.gpu.sm_count), {}};
  for (const placement place : all_placements) {
    rate& row = result.placements.emplace_back(
        rate{place, why_unavailable(table, place, units.shared_bytes)});
    if (!row.why_unavailable.empty()) continue;
    row.lookups_per_second = 32 / std::max(units.widths.at(table.entry_bytes).broadcast.at(place),
                                           busiest_seconds(units, table, counts, place));
    if (is_staged(place)) row.staging_seconds = units.staging_seconds(table, place);
  }
  return result;
}

double net_rate(const rates& all, placement place, block_reads reads) {
  const rate& gross = all.of(place);
  if (!reads) return gross.lookups_per_second;
  const double staging = gross.staging_seconds / all.sm_count / static_cast<double>(*reads);
  return 1 / (1 / gross.lookups_per_second + staging);
}

recommendation recommend(table_shape table, const rates& all, block_reads reads) {
  // One entry needs no index. As a parameter it is an operand of the instruction that uses it.
  if (table.entries == 1) return {placement::param, placement::param, {}, {}};
  return {pick(all, reads), pick(all, 1), fewest_reads_that_pick(all, is_staged),
          fewest_reads_that_pick(all, [](placement p) { return p == placement::replicated; })};
}

}  // namespace onchip::cli
