#include "advise/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace onchip::cli {
namespace {

constexpr unsigned warp_size = 32;
constexpr unsigned sector_bytes = 32;
constexpr unsigned line_bytes = detail::bank_count * detail::bank_bytes;
constexpr unsigned tag_banks = 4;  // of L1; fits global rates from 16 to 1,024 lines within 3%

/// Calls `use` once for each distinct value of `address / unit`.
template <class Use>
void for_each_distinct(std::span<const std::uint32_t> sorted, unsigned unit, Use use) {
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    if (i == 0 || sorted[i] / unit != sorted[i - 1] / unit) use(sorted[i] / unit);
  }
}

unsigned count_distinct(std::span<const std::uint32_t> sorted, unsigned unit) {
  unsigned count = 0;
  for_each_distinct(sorted, unit, [&](std::uint32_t) { ++count; });
  return count;
}

/// The longest queue at any of `banks` banks, which take turns every `unit` bytes. Lanes that read
/// the same unit share a place in it.
unsigned longest_queue(std::span<const std::uint32_t> sorted, unsigned unit, unsigned banks) {
  std::array<unsigned, detail::bank_count> queues{};
  for_each_distinct(sorted, unit, [&](std::uint32_t which) { ++queues[which % banks]; });
  return std::ranges::max(queues);
}

/// Whether every lane reads what the lane `distance` from it reads.
bool paired(std::span<const std::uint32_t> warp, unsigned distance) {
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    if (warp[lane] != warp[lane ^ distance]) return false;
  }
  return true;
}

}  // namespace

survey::survey(table_shape table) : table_(table), touched_(table.bytes() / sector_bytes + 1) {}

void survey::add(std::span<const std::uint32_t> indices) {
  for (const std::uint32_t index : indices) {
    warp_.push_back(index);
    ++totals_.count;
    if (warp_.size() < warp_size) continue;
    sample_warp();
    count_warp();
    warp_.clear();
  }
}

void survey::count_warp() {
  std::array<std::uint32_t, warp_size> addresses{};
  std::ranges::transform(warp_, addresses.begin(),
                         [&](std::uint32_t index) { return index * table_.entry_bytes; });
  const unsigned slot_bytes = table_.replicas().slot_bytes();
  const unsigned slots = line_bytes / slot_bytes;
  // Wide entries go by half or quarter warps, and by twice as many lanes if those read in pairs.
  const unsigned lanes =
      slots < warp_size && (paired(warp_, 1) || paired(warp_, 2)) ? 2 * slots : slots;
  for (unsigned first = 0; first < warp_size; first += lanes) {
    const auto part = std::span(addresses).subspan(first, lanes);
    std::ranges::sort(part);
    totals_.split_passes += longest_queue(part, slot_bytes, slots);
  }
  if (lanes < warp_size) std::ranges::sort(addresses);
  totals_.distinct += count_distinct(addresses, 1);
  totals_.passes += longest_queue(addresses, slot_bytes, slots);
  totals_.lines += count_distinct(addresses, line_bytes);
  totals_.tag_passes += longest_queue(addresses, line_bytes, tag_banks);
  for_each_distinct(addresses, sector_bytes, [&](std::uint32_t sector) {
    ++totals_.sectors;
    if (!touched_[sector]) totals_.touched_bytes += sector_bytes;
    touched_[sector] = true;
  });
}

// Reservoir sampling, by runs of warps so that neighbours still share cache lines.
void survey::sample_warp() {
  if (sample_.size() < max_sample) {
    sample_.insert(sample_.end(), warp_.begin(), warp_.end());
    return;
  }
  constexpr std::uint64_t run = std::uint64_t{16} * warp_size;
  const std::uint64_t first = totals_.count - warp_size;
  if (first % run == 0) run_slot_ = random_() % (first / run + 1) * run;
  if (run_slot_ < max_sample) std::ranges::copy(warp_, &sample_[run_slot_ + first % run]);
}

index_counts survey::counts() const {
  const std::uint64_t warps = totals_.count / warp_size;
  if (warps == 0) {
    throw std::runtime_error(
        fmt::format("{} indices are too few, since a warp reads 32", totals_.count));
  }
  index_counts means = totals_;
  for (double* total : {&means.distinct, &means.passes, &means.split_passes, &means.sectors,
                        &means.lines, &means.tag_passes}) {
    *total /= static_cast<double>(warps);
  }
  return means;
}

}  // namespace onchip::cli
