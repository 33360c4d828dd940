// Predicts each placement's throughput with no GPU, and recommends a placement from throughputs.
#pragma once

#include <cstdint>
#include <optional>

#include "advise/access_counter.hpp"
#include "measure/rates.hpp"
#include "probe/unit_rates.hpp"

namespace onchip::cli {

rates estimate(const unit_rates& units, table_shape table, const index_counts& counts);

/// The reads of all threads of a block together. No value means so many that staging is free.
using block_reads = std::optional<std::uint64_t>;

inline constexpr std::uint64_t max_block_reads = std::uint64_t{1} << 40;

/// Constant and texture memory are never recommended. They are reported only for comparison.
struct recommendation {
  placement best{};
  placement best_with_few_reads{};
  block_reads staging_pays_from;  ///< the fewest reads that pick shared or replicated, if any do
  block_reads replicas_pay_from;  ///< the fewest that pick replicated, if any do
};

/// Lookups per second with staging included.
double net_rate(const rates& all, placement place, block_reads reads);

recommendation recommend(table_shape table, const rates& all, block_reads reads);

}  // namespace onchip::cli
