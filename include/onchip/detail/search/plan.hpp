// Sizes a sorted table's guide, and decides what is staged, from sizes alone. The thresholds come
// from timing random keys on an H100.
#pragma once

#include <cstddef>
#include <onchip/detail/core/limits.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/search/ref.cuh>
#include <onchip/device.cuh>

namespace onchip::detail {

/// At least two buckets for each edge, so that evenly spaced edges never share one.
__host__ __device__ constexpr unsigned guide_buckets(unsigned edges) {
  unsigned buckets = 32;
  while (buckets / 2 < edges && buckets < max_buckets) buckets *= 2;
  return buckets;
}

/// The `shift` of `first_bucket` for a segmented table. The edges of all segments together have at
/// most as many buckets as a whole table, and so has any one segment with its own bucket added.
/// With 355 segments of 11,303 doubles, twice that made XSBench 1 to 4% faster, and half 1 to 4%
/// slower.
constexpr unsigned segment_shift(unsigned edges) {
  unsigned shift = 0;
  while (2 * edges >> shift >= max_buckets) ++shift;
  return shift;
}

/// The top levels of a table that does not fit. More would take L1 from the rest of the search.
inline constexpr std::size_t top_levels_bytes = 32768;

/// What to stage in at most `max_bytes`. The guide is made coarser before any edge is left out.
constexpr sorted_staging plan_staging(unsigned edges, std::size_t edge_bytes,
                                      std::size_t max_bytes) {
  const auto bytes_of = [=](unsigned count) {
    return ceil_div<std::size_t>(count * edge_bytes, widest_load) * widest_load;
  };
  if (edges <= 0xffff) {  // a word of the staged guide holds two numbers of edges
    for (unsigned shift = 0; shift <= 5; ++shift) {
      const unsigned buckets = guide_buckets(edges) >> shift;
      if (bytes_of(edges) + buckets * sizeof(unsigned) > max_bytes) continue;
      return {edges, 0, buckets, shift, static_cast<unsigned>(bytes_of(edges))};
    }
  }
  unsigned shift = 1;
  while (bytes_of(edges >> shift) > min_of(max_bytes, top_levels_bytes)) ++shift;
  return {edges >> shift, shift, 0, 0, static_cast<unsigned>(bytes_of(edges >> shift))};
}

/// Whether `keys` repay the staging of `bytes` in each block.
inline bool staging_repays(const device& limits, std::size_t keys, std::size_t bytes) {
  return keys / static_cast<std::size_t>(limits.sm_count) >= 2048 + bytes / 16;
}

/// L1 serves the search of a small table at the speed of DRAM, which is 5% faster than staging it.
inline bool l1_keeps_up(std::size_t staged_bytes, std::size_t bytes_per_key) {
  return staged_bytes <= 8192 && bytes_per_key >= 8;
}

/// How many times its bytes the staging of a sorted table counts as, when the grid is sized. It
/// reads a guide that is wider and finer than the one that it writes.
inline constexpr std::size_t staging_weight = 16;

}  // namespace onchip::detail
