// The microbenchmarks of `onchip probe`. Each runs on the current GPU and checks its own results.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "measure/profile.hpp"

namespace onchip::cli {

gpu_identity identify_gpu();
shared_budget find_budget();
kernel_limits find_kernel_limits();
shared_persistence measure_persistence();
std::vector<argument_cost> time_argument_passing();
sync_latencies time_sync_latencies();

/// The result has no times if the table does not fit in shared memory.
staging_trial time_staging(table_shape table);

/// The table's size is a power of two, and `indices` holds whole warps in that pattern.
lookup_trial time_lookups(table_shape table, const std::string& pattern,
                          const std::vector<std::uint32_t>& indices);

}  // namespace onchip::cli
