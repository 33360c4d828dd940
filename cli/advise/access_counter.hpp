// Counts the bank and cache traffic of a stream of indices, and keeps a sample to time on the GPU.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <span>
#include <stdexcept>
#include <vector>

#include "advise/bank_model.hpp"
#include "measure/rates.hpp"

namespace onchip::cli {

class access_counter {
 public:
  static constexpr std::size_t max_sample = std::size_t{1} << 22;

  explicit access_counter(table_shape table)
      : table_(table), touched_(table.bytes() / sector_bytes + 1) {}

  /// Every index must lie within the table.
  void add(std::span<const std::uint32_t> indices) {
    std::uint8_t* const touched = touched_.data();
    const unsigned entry_bytes = table_.entry_bytes;
    while (!indices.empty()) {
      const std::size_t held = totals_.count % batch_.size();
      const std::size_t taken = std::min(indices.size(), warp_size - held % warp_size);
      std::copy_n(indices.begin(), taken, &batch_[held]);
      indices = indices.subspan(taken);
      totals_.count += taken;
      if (totals_.count % warp_size != 0) return;

      const auto warp = std::span(batch_).first(held + taken).last<warp_size>();
      for (const std::uint32_t index : warp) touched[index * entry_bytes / sector_bytes] = 1;
      sample_warp(warp);
      if (held + taken == batch_.size()) count_warps(batch_, warps_in_batch, entry_bytes, totals_);
    }
  }

  /// Throws if the stream has fewer than 32 indices.
  [[nodiscard]] index_counts counts() const {
    const std::uint64_t warps = totals_.count / warp_size;
    if (warps == 0) {
      throw std::runtime_error(
          fmt::format("{} indices are too few, since a warp reads 32", totals_.count));
    }
    index_counts means = totals_;
    count_warps(batch_, warps % warps_in_batch, table_.entry_bytes, means);
    for (double* total : {&means.distinct, &means.passes, &means.split_passes, &means.sectors,
                          &means.lines, &means.tag_passes}) {
      *total /= static_cast<double>(warps);
    }
    means.touched_bytes =
        sector_bytes * static_cast<std::uint64_t>(std::ranges::count(touched_, 1));
    return means;
  }

  /// The whole warps of the stream or, past `max_sample` indices, a uniform sample of runs of them.
  [[nodiscard]] const std::vector<std::uint32_t>& sample() const { return sample_; }

 private:
  // Reservoir sampling. It samples runs of 16 warps, so that neighbours still share cache lines.
  void sample_warp(std::span<const std::uint32_t> warp) {
    if (sample_.size() < max_sample) {
      sample_.insert(sample_.end(), warp.begin(), warp.end());
      return;
    }
    constexpr std::uint64_t run = std::uint64_t{16} * warp_size;
    const std::uint64_t first = totals_.count - warp_size;
    if (first % run == 0) run_slot_ = random_() % (first / run + 1) * run;
    if (run_slot_ < max_sample) std::ranges::copy(warp, &sample_[run_slot_ + first % run]);
  }

  table_shape table_;
  warp_batch batch_{};  // the indices that are not in `totals_` yet
  index_counts totals_;
  std::vector<std::uint8_t> touched_;  // 1 for each sector that was read
  std::vector<std::uint32_t> sample_;
  std::uint64_t run_slot_ = 0;  // the current run's offset in the sample; past its end if dropped
  std::mt19937_64 random_;
};

}  // namespace onchip::cli
