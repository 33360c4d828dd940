// Generates the synthetic index streams of --pattern.
#pragma once

#include <array>
#include <random>
#include <string_view>

#include "indices/index_file.hpp"

namespace onchip::cli {

inline constexpr std::array<std::string_view, 3> pattern_names{"uniform", "linear", "random"};

/// In `uniform` a warp reads one random entry, in `linear` 32 consecutive ones, and in `random`
/// each lane its own. The indices are the same on every run and every platform.
inline void generate_pattern(std::string_view pattern, unsigned entries, unsigned warps,
                             const index_sink& sink) {
  const bool scattered = pattern == "random";
  const bool linear = pattern == "linear";
  std::mt19937_64 random(entries);
  std::array<std::uint32_t, 32> warp{};
  for (unsigned w = 0; w < warps; ++w) {
    const std::uint64_t first = linear ? w * warp.size() : random();
    for (unsigned lane = 0; lane < warp.size(); ++lane) {
      const std::uint64_t index = scattered ? random() : first + (linear ? lane : 0);
      warp[lane] = static_cast<std::uint32_t>(index % entries);
    }
    sink(warp);
  }
}

}  // namespace onchip::cli
