// The service time of each hardware unit, from the trial in which that unit is the bottleneck.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "measure/profile.hpp"

namespace onchip::cli {

/// Times are reciprocal throughputs of the whole GPU, in seconds: 32 over the lookups per second.
class unit_rates {
 public:
  /// The times that depend on the size of an entry.
  struct of_width {
    by_placement broadcast;  ///< for a warp whose lanes all read one cached entry
    double replicated;       ///< for any warp
    double packed;           ///< the same, for replicas that are packed
    double constant_entry;   ///< for each distinct entry that a warp reads
  };

  /// Throws `std::runtime_error` if the profile lacks a trial that is needed.
  explicit unit_rates(const profile& found);

  /// Interpolated between the tables that were timed.
  [[nodiscard]] double staging_seconds(table_shape table, placement place) const;

  gpu_identity gpu;
  unsigned shared_bytes;  ///< the most for a block, and about the size of L1
  unsigned constant_cache_bytes = 0;
  std::map<unsigned, of_width> widths;  ///< by the bytes of an entry
  double bank_pass;
  double missed_sector = 0;  ///< for each sector that L1 fetches from L2
  double texture_sector = 0;
  double missed_constant_line = 0;

 private:
  /// Entry bytes, placement, and whether the replicas are packed.
  using layout = std::tuple<unsigned, placement, bool>;
  static layout layout_of(table_shape table, placement place);

  std::map<layout, std::map<double, double>> staging_;  // from bytes to seconds
};

/// The peak lookups per second: every bank of every SM serves one word in every cycle.
double bank_limit(const gpu_identity& gpu, unsigned entry_bytes);

}  // namespace onchip::cli
