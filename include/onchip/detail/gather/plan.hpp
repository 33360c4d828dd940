// Chooses whether `gather` stages its table, and its grid, from sizes alone. The thresholds come
// from timing random indices on an H100, with 2^16 to 2^28 of them and tables of 1 to 220 KB.
#pragma once

#include <cstddef>
#include <onchip/detail/gather/kernel.cuh>
#include <onchip/device.cuh>

namespace onchip::detail {

struct gather_sizes {
  std::size_t count;  // of indices
  std::size_t index_bytes;
  std::size_t entry_bytes;
  std::size_t table_bytes;
};

struct gather_plan {
  bool staged;
  unsigned threads;
  unsigned packets_per_block;
};

inline bool staging_pays(const device& limits, const gather_sizes& sizes) {
  const std::size_t per_sm = sizes.count / static_cast<std::size_t>(limits.sm_count);
  if (sizes.table_bytes > limits.shared_bytes_per_block) return false;
  if (sizes.table_bytes < 4096 || per_sm < 7000) return false;
  // L1 serves about 700 G scattered reads a second while it holds both the table and the streamed
  // data. That keeps up with DRAM, unless an index and an entry total 4 bytes or less.
  const bool dram_bound = sizes.index_bytes + sizes.entry_bytes > 4 && per_sm > 100'000;
  return !dram_bound || sizes.table_bytes > limits.shared_bytes_per_sm * 6 / 10;
}

inline gather_plan plan_grid(const device& limits, const gather_sizes& sizes, bool staged) {
  const std::size_t packets = sizes.count / packet_length(sizes.index_bytes, sizes.entry_bytes);
  if (!staged) {
    // One packet for each thread runs at copy speed. Small blocks spread small inputs over the SMs.
    const unsigned threads = direct_gather_threads / (packets < 1U << 16 ? 2 : 1);
    return {false, threads, threads};
  }
  // On long arrays a single wave of blocks takes 3% to 6% longer than several waves. Every block
  // copies the table, so waves are added only while each block still moves several times as many
  // bytes as it stages.
  const auto sms = static_cast<std::size_t>(limits.sm_count);
  const std::size_t min_moved = 4 * (sizes.table_bytes > 65'536 ? sizes.table_bytes : 65'536);
  const std::size_t moved_per_sm = sizes.count / sms * (sizes.index_bytes + sizes.entry_bytes);
  const std::size_t blocks = sms * (moved_per_sm > min_moved ? moved_per_sm / min_moved : 1);
  constexpr unsigned unit = 128;  // packets, so a block's bytes are a multiple of a cache line
  return {true, staged_gather_threads, static_cast<unsigned>(packets / blocks / unit + 1) * unit};
}

inline gather_plan plan_gather(const device& limits, const gather_sizes& sizes) {
  return plan_grid(limits, sizes, staging_pays(limits, sizes));
}

}  // namespace onchip::detail
