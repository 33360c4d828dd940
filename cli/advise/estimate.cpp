// A warp's read passes through several units, and takes as long as the busiest of them needs.
#include "advise/estimate.hpp"

#include <algorithm>

namespace onchip::cli {
namespace {

/// The time in whichever unit the indices load most.
double busiest_seconds(const unit_rates& units, table_shape table, const index_counts& counts,
                       placement place) {
  // The share of reads that miss a cache, if they fall evenly on what the stream touches.
  const auto misses = [&](unsigned cache_bytes) {
    return std::max(0.0, 1 - cache_bytes / static_cast<double>(counts.touched_bytes));
  };
  const unit_rates::of_width& width = units.width(table.entry_bytes);
  const double from_l2 = misses(units.shared_bytes) * counts.sectors * units.missed_sector;
  switch (place) {
    case placement::shared: return counts.split_passes * units.bank_pass;
    case placement::replicated: return table.replicas().packed() ? width.packed : width.replicated;
    case placement::global:  // L1 is the same memory as shared, with the same banks
      return std::max(std::max(counts.split_passes, counts.tag_passes) * units.bank_pass, from_l2);
    case placement::texture: return std::max(counts.sectors * units.texture_sector, from_l2);
    case placement::param:
    case placement::constant: break;
  }
  return std::max(counts.distinct * width.constant_entry,
                  misses(units.constant_cache_bytes) * counts.lines * units.missed_constant_line);
}

}  // namespace

rates estimate(const unit_rates& units, table_shape table, const index_counts& counts) {
  rates result{false, units.gpu.name, static_cast<int>(units.gpu.sm_count), {}};
  for (const placement place : all_placements) {
    rate& row =
        result.placements.emplace_back(rate{place, obstacle(table, place, units.shared_bytes)});
    if (!row.obstacle.empty()) continue;
    row.lookups_per_second = 32 / std::max(units.width(table.entry_bytes).least.at(place),
                                           busiest_seconds(units, table, counts, place));
    if (is_staged(place)) row.staging_seconds = units.staging_seconds(table, place);
  }
  return result;
}

}  // namespace onchip::cli
