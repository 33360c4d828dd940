// Writes the text of a finding, with a cost from the performance model that `advise` uses.
#pragma once

#include <map>

#include "advise/estimate.hpp"
#include "inspect/rules/attribute.hpp"

namespace onchip::cli::rules {

struct costs {
  rates all;
  recommendation choice;
  double in_order = 0;  ///< lookups per second in shared memory, with consecutive indices
};

struct describer {
  const ptx::module& module;
  const unit_rates& gpu;
  std::map<std::vector<std::int64_t>, costs> known_costs{};
  attributor places{module};

  /// Leaves the kernel and the block to the caller.
  finding describe(const dataflow::trace& trace, const assessment& assessed,
                   const source_site& place);
};

}  // namespace onchip::cli::rules
