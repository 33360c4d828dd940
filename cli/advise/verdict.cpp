#include "advise/verdict.hpp"

#include <vector>

namespace onchip::cli {
namespace {

placement pick(const rates& all, block_reads reads) {
  struct row {
    placement rank;
    double seconds;
  };
  std::vector<row> rows;
  for (const placement place :
       {placement::global, placement::param, placement::shared, placement::replicated}) {
    if (all.of(place).obstacle.empty()) rows.push_back({place, 1 / net_rate(all, place, reads)});
  }
  return rows[detail::winner(rows)].rank;
}

/// By bisection on the pick itself, so that the threshold and `best` cannot disagree.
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

double net_rate(const rates& all, placement place, block_reads reads) {
  const rate& gross = all.of(place);
  if (!reads) return gross.lookups_per_second;
  const double staging = gross.staging_seconds / all.sm_count / static_cast<double>(*reads);
  return 1 / (1 / gross.lookups_per_second + staging);
}

verdict decide(table_shape table, const rates& all, block_reads reads) {
  // One entry needs no index. As a parameter it is an operand of the instruction that uses it.
  if (table.entries == 1) return {placement::param, placement::param, {}, {}};
  return {pick(all, reads), pick(all, 1), fewest_reads_that_pick(all, is_staged),
          fewest_reads_that_pick(all, [](placement p) { return p == placement::replicated; })};
}

}  // namespace onchip::cli
