// Chooses a histogram's store and grid from sizes alone. The times are from an H100, for 2^28
// random samples.
#pragma once

#include <cstddef>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/histogram/kernel.cuh>
#include <onchip/device.cuh>

namespace onchip::detail {

struct histogram_sizes {
  unsigned samples;
  unsigned bins;           // of all channels
  unsigned counter_bytes;  // in shared memory
  unsigned sample_bytes;
  bool is_weighted;
};

struct histogram_plan {
  bool is_hashed;
  unsigned block_bins;  // the bins of one part, or the slots of a hashed store
  unsigned copies;
  unsigned blocks;  // for each part
};

/// Each part takes 140 us for counts, and 480 for weights. A hashed store takes 3,000 for either,
/// but far less on smooth or skewed samples.
inline constexpr unsigned max_count_parts = 12;
inline constexpr unsigned max_weight_parts = 4;

inline histogram_plan plan_histogram(const device& limits, const histogram_sizes& sizes) {
  // One block on each SM is as fast as two, and has all of the shared memory.
  constexpr unsigned min_block_samples = 4 * histogram_threads;
  const auto sms = static_cast<unsigned>(limits.sm_count);
  const unsigned blocks = min_of(ceil_div(sizes.samples, min_block_samples), sms);
  const unsigned block_samples = ceil_div(sizes.samples, blocks);

  // Leave room for the flush's header, the spare counter's copies and the padding.
  const auto room = static_cast<unsigned>(limits.shared_bytes_per_block) - 256;
  const unsigned fitting = room / sizes.counter_bytes / (bank_count + 1) * bank_count;

  // A block clears and flushes every counter. For 64 bytes that takes as long as one atomic on a
  // random total.
  const unsigned parts = ceil_div(sizes.bins, fitting);
  const unsigned max_parts = sizes.is_weighted ? max_weight_parts : max_count_parts;
  if (parts > min_of(max_parts, sms) || sizes.bins * sizes.counter_bytes / 64 > block_samples) {
    const unsigned slots = room / (sizes.counter_bytes + unsigned{sizeof(unsigned)});
    return {true, min_of(slots, block_samples / 4 + 1), 1, blocks};
  }

  // Unweighted samples wider than a byte arrive slowly enough for one copy, even with bank
  // conflicts, and the hardware merges a warp's increments of the same counter.
  const bool gains_from_copies = sizes.is_weighted || sizes.sample_bytes == 1;
  const unsigned repaid = block_samples / sizes.counter_bytes * 2;
  unsigned copies = 1;
  while (gains_from_copies && copies < bank_count &&
         2 * copies * sizes.bins <= min_of(fitting, repaid)) {
    copies *= 2;
  }
  return {false, ceil_div(sizes.bins, parts), copies, min_of(blocks, sms / parts)};
}

}  // namespace onchip::detail
