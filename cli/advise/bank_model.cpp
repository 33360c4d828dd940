// Counts 16 warps at a time with SIMD, and without sorting. Two addresses lie in the same aligned
// unit of 2^k bytes exactly if their xor is below 2^k. So each lane's smallest xor with an earlier
// lane tells whether it is the first to read its entry, its word, its sector and its line.
#include "advise/bank_model.hpp"

#include <bit>

namespace onchip::cli {
namespace {

constexpr unsigned tag_banks = 4;  // in L1; fits global rates from 16 to 1,024 lines within 3%

// Vectors with an element for each warp of a batch, or for each of four warps. A comparison gives
// -1 where it holds. Compilers do not vectorise the plain loops reliably.
using warp_bytes [[gnu::vector_size(warps_in_batch)]] = std::uint8_t;
using warp_halves [[gnu::vector_size(2 * warps_in_batch)]] = std::uint16_t;
using warp_words [[gnu::vector_size(4 * warps_in_batch)]] = std::uint32_t;
using four_words [[gnu::vector_size(16)]] = std::uint32_t;
using four_floats [[gnu::vector_size(16)]] = float;
using quarters = std::array<four_words, warps_in_batch / 4>;

template <class T>
using per_lane = std::array<T, warp_size>;

warp_bytes low_bytes(const quarters& words, int shift = 0) {
  const auto all = __builtin_bit_cast(warp_words, words) >> shift;
  return __builtin_convertvector(__builtin_convertvector(all, warp_halves), warp_bytes);
}

/// Baseline x86-64 has a vector minimum for floats but not for 32-bit integers. With this bit set,
/// which no address has, an xor is a normal float, and such floats are ordered as their bits are.
constexpr std::uint32_t float_bit = 1U << 30;

four_words min_as_float(four_words a, four_words b) {
  const auto x = std::bit_cast<four_floats>(a);
  const auto y = std::bit_cast<four_floats>(b);
  return std::bit_cast<four_words>(x < y ? x : y);
}

class batch_counter {
 public:
  batch_counter(const warp_batch& indices, unsigned entry_bytes) {
    const int shift = std::countr_zero(entry_bytes);
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      for (unsigned q = 0; q < quarters().size(); ++q) {
        const auto of = [&](unsigned warp) { return indices[(4 * q + warp) * warp_size + lane]; };
        addresses_[lane][q] = four_words{of(0), of(1), of(2), of(3)} << shift;
        nearest_[lane][q] = four_words{} + (float_bit | 255);
      }
    }
  }

  /// Compares each lane with the earlier lanes of its phase. Each call must name a larger phase
  /// than the last, since it adds only the pairs that are new.
  void compare_within(unsigned phase_lanes) {
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      quarters nearest = nearest_[lane];
      for (unsigned other = lane & -phase_lanes; other < (lane & -phase_lanes_); ++other) {
        for (unsigned q = 0; q < nearest.size(); ++q) {
          nearest[q] =
              min_as_float(nearest[q], (addresses_[lane][q] | float_bit) ^ addresses_[other][q]);
        }
      }
      nearest_[lane] = nearest;
      min_xor_[lane] = low_bytes(nearest);
    }
    phase_lanes_ = phase_lanes;
  }

  [[nodiscard]] warp_bytes distinct(std::uint8_t unit) const {
    warp_bytes count{};
    for (const warp_bytes lane : min_xor_) count -= std::bit_cast<warp_bytes>(lane >= unit);
    return count;
  }

  /// `bank_passes` for each warp, summed over its phases of `Phase` lanes.
  template <std::uint8_t Unit, std::uint8_t Banks = line_bytes / Unit, unsigned Phase = warp_size>
  [[nodiscard]] warp_bytes passes() const {
    warp_bytes total{};
    for (unsigned first = 0; first < warp_size; first += Phase) {
      std::array<warp_bytes, Phase> banks{};
      for (unsigned k = 0; k < Phase; ++k) {
        banks[k] = low_bytes(addresses_[first + k], std::countr_zero(Unit)) % Banks |
                   std::bit_cast<warp_bytes>(min_xor_[first + k] < Unit);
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

  /// Wide entries take phases of half or quarter warps, or twice that if lanes read in pairs.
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
  /// Whether every lane reads the same address as the lane whose number is its own xor `distance`.
  [[nodiscard]] warp_bytes paired(unsigned distance) const {
    quarters apart{};
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      if ((lane & distance) != 0) continue;
      for (unsigned q = 0; q < apart.size(); ++q)
        apart[q] |= addresses_[lane][q] ^ addresses_[lane + distance][q];
    }
    for (four_words& four : apart) four = std::bit_cast<four_words>(four == 0);
    return low_bytes(apart);
  }

  per_lane<quarters> addresses_;
  per_lane<quarters> nearest_;
  per_lane<warp_bytes> min_xor_;  // the low byte of `nearest_`, which is at most 255
  unsigned phase_lanes_ = 1;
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
  batch.compare_within(warp_size);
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
