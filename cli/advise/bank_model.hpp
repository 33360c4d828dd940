// The model of shared-memory bank conflicts and of L1 traffic, for both `advise` and `inspect`.
//
// Each of the 32 banks serves one word in a pass, which Nsight Compute calls a wavefront, and lanes
// that read the same word share it by broadcast. Accesses of 8 and 16 bytes are served in phases of
// half and quarter warps, and only the lanes of one phase compete for the banks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <onchip/detail/core/limits.cuh>
#include <span>

namespace onchip::cli {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned sector_bytes = 32;
inline constexpr unsigned line_bytes = detail::bank_count * detail::bank_bytes;

/// The passes that these lanes take together: the most distinct units that any one bank must serve,
/// where consecutive units lie in consecutive banks. A negative address stands for an inactive
/// lane.
inline unsigned bank_passes(std::span<const std::int64_t> addresses, unsigned unit_bytes,
                            unsigned banks) {
  std::array<unsigned, detail::bank_count> per_bank{};
  std::array<std::int64_t, warp_size> units{};
  for (unsigned lane = 0; lane < addresses.size(); ++lane) {
    const std::int64_t unit = units[lane] = addresses[lane] < 0 ? -1 : addresses[lane] / unit_bytes;
    if (unit >= 0 && std::count(units.begin(), units.begin() + lane, unit) == 0) {
      ++per_bank[static_cast<std::size_t>(unit) % banks];
    }
  }
  return std::ranges::max(per_bank);
}

/// The n of a warp's n-way bank conflict: the passes that its worst phase takes.
inline unsigned conflict_degree(std::span<const std::int64_t, warp_size> addresses,
                                unsigned access_bytes) {
  const unsigned unit_bytes = std::max(access_bytes, detail::bank_bytes);
  const unsigned phase = line_bytes / unit_bytes;
  unsigned degree = 1;
  for (unsigned first = 0; first < warp_size; first += phase) {
    degree = std::max(degree, bank_passes(addresses.subspan(first, phase), unit_bytes, phase));
  }
  return degree;
}

/// Each warp reads 32 consecutive indices of a stream. The doubles are means over whole warps.
struct index_counts {
  std::uint64_t count = 0;  ///< all indices
  double distinct = 0;      ///< entries
  double passes = 0;        ///< over the banks, if the whole warp were one phase
  double split_passes = 0;  ///< over the banks, summed over the warp's phases
  double sectors = 0;       ///< of 32 bytes
  double lines = 0;         ///< of 128 bytes
  double tag_passes = 0;    ///< over L1's tag banks, each of which looks up one line in a pass
  std::uint64_t touched_bytes = 0;  ///< in all the sectors that any warp reads
};

/// Warps are counted in batches, so that each SIMD instruction of the CPU works on several warps.
inline constexpr unsigned warps_in_batch = 16;
using warp_batch = std::array<std::uint32_t, std::size_t{warps_in_batch} * warp_size>;

/// Adds the counts of the batch's first `warps` to `sums`. It is the vectorised form of
/// `bank_passes`, and a test holds the two equal.
void count_warps(const warp_batch& indices, unsigned warps, unsigned entry_bytes,
                 index_counts& sums);

}  // namespace onchip::cli
