// Counts what a stream of indices asks of the hardware, and keeps a sample of it to time.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "measure/rates.hpp"

namespace onchip::cli {

/// A warp reads 32 consecutive indices. Means are over whole warps.
struct index_counts {
  std::uint64_t count = 0;  ///< all indices
  double distinct = 0;      ///< entries
  double passes = 0;        ///< a pass serves one word from each bank
  double split_passes = 0;  ///< the same when wide entries go by half or quarter warps, as they do
  double sectors = 0;       ///< of 32 bytes
  double lines = 0;         ///< of 128 bytes
  double tag_passes = 0;    ///< of L1, which looks up one line in each of its tag banks in a pass
  std::uint64_t touched_bytes = 0;  ///< all the sectors that any warp reads
};

class survey {
 public:
  static constexpr std::size_t max_sample = std::size_t{1} << 22;

  explicit survey(table_shape table);

  /// Every index must lie within the table.
  void add(std::span<const std::uint32_t> indices);

  /// Throws if there is no whole warp.
  [[nodiscard]] index_counts counts() const;

  /// All whole warps, or, past `max_sample` indices, runs of them drawn evenly from all.
  [[nodiscard]] const std::vector<std::uint32_t>& sample() const { return sample_; }

 private:
  void count_warp();
  void sample_warp();

  table_shape table_;
  std::vector<std::uint32_t> warp_;
  index_counts totals_;
  std::vector<bool> touched_;
  std::vector<std::uint32_t> sample_;
  std::uint64_t run_slot_ = 0;  // where in the sample the current run goes, if anywhere
  std::mt19937_64 random_;
};

}  // namespace onchip::cli
