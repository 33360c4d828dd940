// Runs the experiments of `onchip probe` in order, and collects them into a profile.
#include "indices/patterns.hpp"
#include "measure/experiments.hpp"
#include "measure/measure.hpp"

namespace onchip::cli {
namespace {

/// Enough to touch 98% of the sectors of the largest table.
constexpr unsigned warps_of_indices = 1U << 14;

/// Tables of 4-byte entries at each power of two to well past L1, and others at every second.
std::vector<table_shape> tables_to_try() {
  std::vector<table_shape> tables;
  for (const unsigned width : entry_widths) {
    const bool words = width == 4;
    const unsigned most = words ? 1U << 20 : 1U << 17;
    for (unsigned entries = words ? 16 : 32; entries <= most; entries *= words ? 2 : 4) {
      tables.push_back({entries, width});
    }
  }
  return tables;
}

std::vector<std::uint32_t> indices_in(std::string_view pattern, table_shape table) {
  std::vector<std::uint32_t> indices;
  generate_pattern(pattern, table.entries, warps_of_indices,
                   [&](auto warp) { indices.insert(indices.end(), warp.begin(), warp.end()); });
  return indices;
}

}  // namespace

profile probe_gpu(const probe_progress& progress) {
  constexpr double before_lookups = 0.15;  // the rough share of the time that comes first
  profile found;
  progress("the budget of shared memory", 0);
  found.gpu = identify_gpu();
  found.shared = find_budget();
  progress("the limits of parameters and constants", before_lookups * 0.25);
  found.limits = find_kernel_limits();
  progress("persistence, arguments and latencies", before_lookups * 0.75);
  found.persistence = measure_persistence();
  found.argument_costs = time_argument_passing();
  found.seconds = time_sync_latencies();

  const std::vector<table_shape> tables = tables_to_try();
  const double step = (1 - before_lookups) / static_cast<double>(tables.size());
  double done = before_lookups;
  for (const table_shape table : tables) {
    progress("lookups of " + std::to_string(table.entry_bytes) + "-byte entries", done);
    done += step;
    if (staging_trial trial = time_staging(table); !trial.seconds.empty()) {
      found.staging.push_back(std::move(trial));
    }
    for (const std::string_view pattern : pattern_names) {
      found.lookups.push_back(
          time_lookups(table, std::string(pattern), indices_in(pattern, table)));
    }
  }
  return found;
}

}  // namespace onchip::cli
