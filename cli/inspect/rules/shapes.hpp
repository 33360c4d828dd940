// Chooses the block shapes under which a kernel is analysed.
#pragma once

#include <set>

#include "inspect/ptx/syntax.hpp"

namespace onchip::cli::rules {

struct candidate_shapes {
  shape_origin origin{};
  std::vector<block_shape> usual;        ///< if guessed, a warning must hold in all of them
  std::optional<block_shape> unusual{};  ///< can only turn a warning into a note
};

/// From --block or the kernel's attributes, or else guessed. Also adds to `names_used` each name in
/// `given` that matches the kernel.
candidate_shapes shapes_for(const ptx::module& module, const ptx::function& kernel,
                            const std::string& demangled, const given_shapes& given,
                            std::set<std::string>& names_used);

/// Whether the kernel or a callee names memory in which a block's shape could cause a finding.
bool depends_on_shape(const ptx::module& module, const ptx::function& kernel);

/// The shapes of a kernel's launches.
std::vector<block_shape> launches_of(const launch_shapes& all, const std::string& demangled);

}  // namespace onchip::cli::rules
