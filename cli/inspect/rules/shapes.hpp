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

/// Between them these reach every thread, and give a warp one row or several in each dimension. A
/// kernel that is fast under all of them is not worth compiling the host code for its launches.
inline constexpr std::array<block_shape, 5> screening_shapes{
    {{2, 128}, {64}, {1024}, {2, 2, 64}, {32, 32}}};

/// The shapes of a kernel's launches.
std::vector<block_shape> launches_of(const launch_shapes& all, const std::string& demangled);

}  // namespace onchip::cli::rules
