// Attributes an assessment to a line and a name in the user's source. nvcc moves and merges
// accesses, so their line information can mislead.
#pragma once

#include "inspect/rules/rules.hpp"
#include "inspect/rules/source_map.hpp"

namespace onchip::cli::rules {

inline bool is_parameter(const ptx::module& module, const assessment& assessed) {
  return assessed.variable != none && module.variables[assessed.variable].kernel_parameter != 0;
}

/// For each register of a function, the instructions that read it, in order.
using register_uses = std::vector<std::vector<const ptx::instruction*>>;

struct attributor {
  const ptx::module& module;
  source_files sources{};
  std::map<const ptx::function*, register_uses> uses{};

  /// Returns a finding with only its `symbol`, `where`, `inside`, `unsure` and `declaration`.
  finding attribute(const dataflow::trace& trace, const assessment& assessed,
                    const source_site& place);
};

}  // namespace onchip::cli::rules
