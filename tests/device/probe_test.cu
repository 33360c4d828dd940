// What `onchip probe` finds by experiment, against what the driver says.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>

#include "measure/measure.hpp"
#include "probe/profile_file.hpp"
#include "support.cuh"

namespace {

using probe = gpu_test;
using onchip::cli::placement;

void expect_the_drivers_budget(const onchip::cli::shared_budget& found) {
  const onchip::device limits = onchip::device::current();
  EXPECT_EQ(found.without_opt_in, 48 * 1024);
  EXPECT_EQ(found.with_opt_in, limits.shared_bytes_per_block);
  EXPECT_EQ(found.reserved, limits.reserved_bytes_per_block);
  EXPECT_LE(found.dynamic_start, limits.reserved_bytes_per_block);
  EXPECT_EQ(found.taken_by_parameters, 0);
  EXPECT_EQ(found.blocks_per_sm.back().blocks, limits.max_blocks_per_sm);
  for (const onchip::cli::occupancy& row : found.blocks_per_sm) {
    EXPECT_EQ(row.bytes, onchip::budget(limits, 0).max_dynamic_bytes(row.blocks));
  }
}

TEST_F(probe, finds_the_limits_that_the_driver_states_and_times_whatever_fits) {
  std::vector<double> shares;
  const onchip::cli::profile found =
      onchip::cli::probe_gpu([&](const std::string&, double done) { shares.push_back(done); });
  EXPECT_TRUE(std::is_sorted(shares.begin(), shares.end()) && shares.back() < 1);

  expect_the_drivers_budget(found.shared);
  EXPECT_EQ(found.limits.parameter_bytes, onchip::detail::max_parameter_bytes);
  EXPECT_EQ(found.limits.constant_bytes,
            onchip::detail::attribute_of(0, cudaDevAttrTotalConstantMemory));
  for (const onchip::cli::lookup_trial& trial : found.lookups) {
    for (const placement place : onchip::cli::all_placements) {
      const bool fits = why_unavailable(trial.table, place, found.shared.with_opt_in).empty();
      EXPECT_EQ(trial.lookups_per_second.count(place), fits ? 1 : 0);
      EXPECT_EQ(trial.latency_cycles.count(place), fits ? 1 : 0);
    }
  }

  const std::string file = testing::TempDir() + "onchip-probe-" + std::to_string(getpid());
  std::ofstream(file) << as_json(found);
  EXPECT_EQ(as_json(onchip::cli::load_profile(file)), as_json(found));
  EXPECT_EQ(std::remove(file.c_str()), 0);
}

TEST_F(probe, names_a_gpu_that_is_not_there) {
  EXPECT_THAT(message_of<std::runtime_error>([] { onchip::cli::select_gpu(1000); }),
              HasSubstr("there is no GPU 1000"));
}

}  // namespace
