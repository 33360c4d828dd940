// Nothing is sorted. A lane is the first to read its entry, word, sector or line if the xor of its
// address with that of every earlier lane is at least that size, so one minimum serves all counts.
#include "advise/warp_counts.hpp"

#include <algorithm>
#include <bit>
#include <onchip/detail/shared/banks.cuh>

namespace onchip::cli {
namespace {

constexpr unsigned line_bytes = detail::bank_count * detail::bank_bytes;
constexpr unsigned tag_banks = 4;  // of L1; fits global rates from 16 to 1,024 lines within 3%

// Vectors with an element for each warp of a batch, or for each of four warps. A comparison gives
// -1 where it holds. Compilers do not vectorise the plain loops reliably.
using warp_bytes [[gnu::vector_size(warps_in_batch)]] = std::uint8_t;
using warp_halves [[gnu::vector_size(2 * warps_in_batch)]] = std::uint16_t;
using warp_words [[gnu::vector_size(4 * warps_in_batch)]] = std::uint32_t;
using four_words [[gnu::vector_size(16)]] = std::uint32_t;
using four_floats [[gnu::vector_size(16)]] = float;
using quarters = std::array<four_words, warps_in_batch / 4>;

template <class T>
using per_lane = std::array<T, lanes_in_warp>;

warp_bytes low_bytes(const quarters& words, int shift = 0) {
  const auto all = __builtin_bit_cast(warp_words, words) >> shift;
  return __builtin_convertvector(__builtin_convertvector(all, warp_halves), warp_bytes);
}

/// With this bit, which no address has, an xor is an ordinary float of the same order. Every vector
/// unit has a minimum of those, which x86-64 need not have of integers.
constexpr std::uint32_t float_bit = 1U << 30;

four_words least_of(four_words a, four_words b) {
  const auto x = std::bit_cast<four_floats>(a);
  const auto y = std::bit_cast<four_floats>(b);
  return std::bit_cast<four_words>(x < y ? x : y);
}

class batch_counter {
 public:
  batch_counter(const warp_batch& indices, unsigned entry_bytes) {
    const int shift = std::countr_zero(entry_bytes);
    for (unsigned lane = 0; lane < lanes_in_warp; ++lane) {
      for (unsigned q = 0; q < quarters().size(); ++q) {
        const auto of = [&](unsigned warp) {
          return indices[(4 * q + warp) * lanes_in_warp + lane];
        };
        addresses_[lane][q] = four_words{of(0), of(1), of(2), of(3)} << shift;
        nearest_[lane][q] = four_words{} + (float_bit | 255);
      }
    }
  }

  /// Lets each lane see the earlier ones in its part of the warp. Parts may only grow.
  void compare_within(unsigned part_lanes) {
    for (unsigned lane = 0; lane < lanes_in_warp; ++lane) {
      quarters nearest = nearest_[lane];
      for (unsigned other = lane & -part_lanes; other < (lane & -part_lanes_); ++other) {
        for (unsigned q = 0; q < nearest.size(); ++q) {
          nearest[q] =
              least_of(nearest[q], (addresses_[lane][q] | float_bit) ^ addresses_[other][q]);
        }
      }
      nearest_[lane] = nearest;
      novelty_[lane] = low_bytes(nearest);
    }
    part_lanes_ = part_lanes;
  }

  [[nodiscard]] warp_bytes distinct(std::uint8_t unit) const {
    warp_bytes count{};
    for (const warp_bytes lane : novelty_) count -= std::bit_cast<warp_bytes>(lane >= unit);
    return count;
  }

  /// The sum over a warp's parts of the longest queue at any bank. Banks take turns every `Unit`
  /// bytes, and lanes that read the same unit share a place in its queue.
  template <std::uint8_t Unit, std::uint8_t Banks = line_bytes / Unit,
            unsigned Part = lanes_in_warp>
  [[nodiscard]] warp_bytes passes() const {
    warp_bytes total{};
    for (unsigned first = 0; first < lanes_in_warp; first += Part) {
      std::array<warp_bytes, Part> banks{};
      for (unsigned k = 0; k < Part; ++k) {
        banks[k] = low_bytes(addresses_[first + k], std::countr_zero(Unit)) % Banks |
                   std::bit_cast<warp_bytes>(novelty_[first + k] < Unit);
      }
      warp_bytes longest{};
      for (std::uint8_t bank = 0; bank < Banks; ++bank) {
        warp_bytes queue{};
#pragma GCC unroll 32
        for (const warp_bytes lane : banks) queue -= std::bit_cast<warp_bytes>(lane == bank);
        longest = queue > longest ? queue : longest;
      }
      total += longest;
    }
    return total;
  }

  /// Wide entries go by half or quarter warps, and by twice as many lanes if those read in pairs.
  template <std::uint8_t Slot>
  [[nodiscard]] warp_bytes split_passes() {
    constexpr unsigned slots = line_bytes / Slot;
    compare_within(slots);
    const warp_bytes singly = passes<Slot, slots, slots>();
    const warp_bytes pairs = paired(1) | paired(2);
    if (std::bit_cast<std::array<std::uint64_t, 2>>(pairs) == std::array<std::uint64_t, 2>{})
      return singly;
    compare_within(2 * slots);
    return (passes<Slot, slots, 2 * slots>() & pairs) | (singly & ~pairs);
  }

 private:
  /// Whether every lane reads what the lane `distance` from it reads.
  [[nodiscard]] warp_bytes paired(unsigned distance) const {
    quarters apart{};
    for (unsigned lane = 0; lane < lanes_in_warp; ++lane) {
      if ((lane & distance) != 0) continue;
      for (unsigned q = 0; q < apart.size(); ++q)
        apart[q] |= addresses_[lane][q] ^ addresses_[lane + distance][q];
    }
    for (four_words& four : apart) four = std::bit_cast<four_words>(four == 0);
    return low_bytes(apart);
  }

  per_lane<quarters> addresses_;
  per_lane<quarters> nearest_;
  per_lane<warp_bytes> novelty_;  // the least xor, up to 255
  unsigned part_lanes_ = 1;
};

template <std::uint8_t Slot>
void count_slots(batch_counter& batch, unsigned warps, index_counts& sums) {
  const auto sum = [&](warp_bytes counts) {
    unsigned total = 0;
    for (unsigned warp = 0; warp < warps; ++warp) total += counts[warp];
    return total;
  };
  constexpr bool is_wide = Slot > detail::bank_bytes;
  if constexpr (is_wide) sums.split_passes += sum(batch.split_passes<Slot>());
  batch.compare_within(lanes_in_warp);
  const unsigned passes = sum(batch.passes<Slot>());
  sums.passes += passes;
  if constexpr (!is_wide) sums.split_passes += passes;
  sums.tag_passes += sum(batch.passes<line_bytes, tag_banks>());
  sums.distinct += sum(batch.distinct(1));
  sums.sectors += sum(batch.distinct(sector_bytes));
  sums.lines += sum(batch.distinct(line_bytes));
}

}  // namespace

void count_warps(const warp_batch& indices, unsigned warps, unsigned entry_bytes,
                 index_counts& sums) {
  batch_counter batch(indices, entry_bytes);
  switch (entry_bytes) {
    case 16: count_slots<16>(batch, warps, sums); break;
    case 8: count_slots<8>(batch, warps, sums); break;
    default: count_slots<4>(batch, warps, sums);
  }
}

}  // namespace onchip::cli
