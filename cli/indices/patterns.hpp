// Indices for those who have no file of them.
#pragma once

#include <array>
#include <string_view>

#include "indices/index_file.hpp"

namespace onchip::cli {

inline constexpr std::array<std::string_view, 3> pattern_names{"uniform", "linear", "random"};

/// In `uniform` a warp reads one random entry, in `linear` 32 consecutive ones, and in `random`
/// each lane its own. The indices are the same on every run and every platform.
void generate_pattern(std::string_view pattern, unsigned entries, unsigned warps,
                      const index_sink& sink);

}  // namespace onchip::cli
