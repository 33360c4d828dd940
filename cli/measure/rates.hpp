// The throughput of each placement for one stream of indices, whether measured or estimated.
#pragma once

#include <array>
#include <cstdint>
#include <onchip/detail/shared/banks.cuh>
#include <onchip/detail/table/precedence.cuh>
#include <onchip/detail/tune/winner.hpp>
#include <string>
#include <vector>

namespace onchip::cli {

/// Of two placements that are equally fast, the one that comes first wins.
using placement = detail::precedence;

inline constexpr std::array all_placements{placement::global,     placement::param,
                                           placement::constant,   placement::shared,
                                           placement::replicated, placement::texture};

inline const char* name_of(placement place) {
  constexpr std::array names{"global", "param", "constant", "shared", "replicated", "texture"};
  return names.at(static_cast<std::size_t>(place));
}

inline bool is_staged(placement place) {
  return place == placement::shared || place == placement::replicated;
}

inline constexpr std::array entry_widths{1U, 2U, 4U, 8U, 16U};

struct table_shape {
  unsigned entries = 0;
  unsigned entry_bytes = 0;  ///< one of `entry_widths`

  [[nodiscard]] std::uint64_t bytes() const { return std::uint64_t{entries} * entry_bytes; }
  [[nodiscard]] detail::replicas replicas() const { return {entry_bytes, entries}; }

  [[nodiscard]] std::uint64_t bytes_in(placement place) const {
    return place == placement::replicated ? replicas().bytes() : bytes();
  }

  /// The advice is for a table of static size, whose unpacked replicas pad each entry to a word.
  /// The timed table has a run-time size, so it needs 4-byte entries for the same code.
  [[nodiscard]] table_shape as_read_in(placement place) const {
    const bool widened = place == placement::replicated && entry_bytes < 4 && !replicas().packed();
    return {entries, widened ? 4 : entry_bytes};
  }
};

/// The largest table in parameters that leaves room for a few other arguments.
inline constexpr unsigned param_capacity = 32'640;
inline constexpr unsigned constant_capacity = 65'536;

/// Why the table does not fit there, or an empty string if it does.
inline std::string why_unavailable(table_shape table, placement place,
                                   std::uint64_t shared_capacity) {
  std::uint64_t capacity = table.bytes();
  if (is_staged(place)) capacity = shared_capacity;
  if (place == placement::param) capacity = param_capacity;
  if (place == placement::constant) capacity = constant_capacity;
  if (table.bytes_in(place) <= capacity) return {};
  return "needs " + std::to_string(table.bytes_in(place)) + " bytes, and " +
         std::to_string(capacity) + " fit";
}

struct rate {
  placement place{};
  std::string why_unavailable;    ///< empty if the table fits
  double lookups_per_second = 0;  ///< of the whole GPU, without the cost of staging
  double staging_seconds = 0;     ///< how long one block's staging occupies its SM
};

struct rates {
  bool measured = false;
  std::string device;
  int sm_count = 0;
  std::vector<rate> placements;  ///< one for each of `all_placements`

  [[nodiscard]] const rate& of(placement place) const {
    return placements.at(static_cast<std::size_t>(place));
  }
};

}  // namespace onchip::cli
