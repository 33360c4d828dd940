// What `onchip probe` measures. A profile holds no derived figures, so that a later release can
// make a better estimate from an old profile.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "measure/rates.hpp"

namespace onchip::cli {

struct gpu_identity {
  std::string name;
  unsigned compute_capability = 0;  ///< 90 for sm_90
  unsigned sm_count = 0;
  double clock_hz = 0;
};

/// The most dynamic shared bytes that a block can have if `blocks` are to be resident on one SM.
struct occupancy {
  unsigned blocks = 0;
  unsigned bytes = 0;
};

/// In bytes, for a kernel with no static shared memory.
struct shared_budget {
  unsigned without_opt_in = 0;
  unsigned with_opt_in = 0;
  unsigned reserved = 0;       ///< by the system, for each block
  unsigned dynamic_start = 0;  ///< the address of the first dynamic byte
  unsigned taken_by_parameters = 0;
  std::vector<occupancy> blocks_per_sm;
};

struct kernel_limits {
  unsigned parameter_bytes = 0;
  unsigned constant_bytes = 0;
};

/// The fraction of the words that a launch wrote to shared memory which a later launch still finds.
struct shared_persistence {
  double after_nothing = 0;
  double after_another_kernel = 0;
};

/// Seconds for each launch of a series in which every launch gets `bytes` of new arguments.
struct argument_cost {
  unsigned bytes = 0;
  double param = 0;
  double constant = 0;
  double global = 0;
};

/// In seconds.
struct sync_latencies {
  double launch = 0;  ///< for each of a back-to-back series
  double launch_and_wait = 0;
  double grid_barrier = 0;
  double resident_call = 0;
};

/// A figure for each placement that the table fits.
using by_placement = std::map<placement, double>;

struct lookup_trial {
  table_shape table;
  std::string pattern;
  by_placement lookups_per_second;
  by_placement latency_cycles;
};

struct staging_trial {
  table_shape table;
  by_placement seconds;  ///< for which one block's staging occupies its SM
};

struct profile {
  gpu_identity gpu;
  shared_budget shared;
  kernel_limits limits;
  shared_persistence persistence;
  std::vector<argument_cost> argument_costs;
  sync_latencies seconds;
  std::vector<staging_trial> staging;
  std::vector<lookup_trial> lookups;
};

}  // namespace onchip::cli
