// Picks a placement from the rates, and works out when staging pays.
#pragma once

#include <cstdint>
#include <optional>

#include "measure/rates.hpp"

namespace onchip::cli {

/// How many reads a block makes, all its threads together. None means so many that staging is free.
using block_reads = std::optional<std::uint64_t>;

inline constexpr std::uint64_t max_block_reads = std::uint64_t{1} << 40;

/// Only the library's four placements can be picked. Constant and texture are there to compare.
struct verdict {
  placement best{};
  placement best_with_few_reads{};
  block_reads staging_pays_from;  ///< the fewest reads that pick shared or replicated, if any do
  block_reads replicas_pay_from;  ///< the fewest that pick replicated, if any do
};

/// Lookups per second with staging included.
double net_rate(const rates& all, placement place, block_reads reads);

verdict decide(table_shape table, const rates& all, block_reads reads);

}  // namespace onchip::cli
