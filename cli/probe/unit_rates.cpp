#include "probe/unit_rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace onchip::cli {
namespace {

double warp_seconds(const profile& found, placement place, std::string_view pattern,
                    table_shape table) {
  for (const lookup_trial& trial : found.lookups) {
    if (trial.pattern == pattern && trial.table.entries == table.entries &&
        trial.table.entry_bytes == table.entry_bytes && trial.lookups_per_second.contains(place)) {
      return 32 / trial.lookups_per_second.at(place);
    }
  }
  throw std::runtime_error(fmt::format("it lacks the {} lookups in {} of {} {}-byte entries",
                                       pattern, name_of(place), table.entries, table.entry_bytes));
}

/// The expected number of distinct pieces of `piece_bytes` that 32 random reads touch.
double expected_pieces(table_shape table, unsigned piece_bytes) {
  const double pieces = static_cast<double>(table.bytes()) / piece_bytes;
  return pieces * (1 - std::pow(1 - 1 / pieces, 32));
}

unit_rates::of_width rates_of_width(const profile& found, unsigned entry_bytes) {
  const table_shape tiny{32, entry_bytes};
  unit_rates::of_width result{};
  for (const placement place : all_placements) {
    result.broadcast[place] = warp_seconds(found, place, "uniform", tiny);
  }
  result.replicated = warp_seconds(found, placement::replicated, "random", tiny);
  if (const table_shape larger{512, entry_bytes}; larger.replicas().packed()) {
    result.packed = warp_seconds(found, placement::replicated, "random", larger);
  }
  result.constant_entry = warp_seconds(found, placement::constant, "linear", tiny) / 32;
  return result;
}

/// The constant cache's size is that of the largest table whose uniform reads are still fast.
unsigned constant_cache_of(const profile& found) {
  const auto seconds = [&](unsigned words) {
    return warp_seconds(found, placement::constant, "uniform", {words, 4});
  };
  unsigned words = 32;
  while (words * 8 < constant_capacity && seconds(2 * words) < 1.5 * seconds(32)) words *= 2;
  return words * 4;
}

}  // namespace

unit_rates::unit_rates(const profile& found)
    : gpu(found.gpu),
      shared_bytes(found.shared.with_opt_in),
      constant_cache_bytes(constant_cache_of(found)),
      bank_pass(warp_seconds(found, placement::shared, "linear", {32, 4})) {
  for (const unsigned bytes : entry_widths) widths[bytes] = rates_of_width(found, bytes);

  const auto for_each_miss = [&](placement place, table_shape table, unsigned piece_bytes,
                                 unsigned cache_bytes) {
    const double misses = std::max(1 - cache_bytes / static_cast<double>(table.bytes()), 0.5);
    return warp_seconds(found, place, "random", table) / misses /
           expected_pieces(table, piece_bytes);
  };
  missed_sector = for_each_miss(placement::global, {1U << 18, 4}, 32, shared_bytes);  // fits any L2
  texture_sector = for_each_miss(placement::texture, {4096, 4}, 32, 0);
  missed_constant_line = for_each_miss(placement::constant, {8192, 4}, 128, constant_cache_bytes);

  for (const staging_trial& trial : found.staging) {
    for (const auto& [place, seconds] : trial.seconds) {
      const auto bytes = static_cast<double>(trial.table.bytes_in(place));
      staging_[layout_of(trial.table, place)][bytes] = seconds;
    }
  }
  for (const unsigned bytes : entry_widths) {
    for (const placement place : {placement::shared, placement::replicated}) {
      for (const table_shape table : {table_shape{32, bytes}, {512, bytes}}) {
        if (staging_.contains(layout_of(table, place))) continue;
        throw std::runtime_error(fmt::format("it lacks the staging in {} of {} {}-byte entries",
                                             name_of(place), table.entries, bytes));
      }
    }
  }
}

unit_rates::layout unit_rates::layout_of(table_shape table, placement place) {
  return {table.as_read_in(place).entry_bytes, place,
          place == placement::replicated && table.replicas().packed()};
}

double unit_rates::staging_seconds(table_shape table, placement place) const {
  const std::map<double, double>& timed = staging_.at(layout_of(table, place));
  const auto bytes = static_cast<double>(table.bytes_in(place));
  const auto above = timed.lower_bound(bytes);
  if (above == timed.begin()) return above->second;
  const auto [fewer, seconds] = *std::prev(above);
  if (above == timed.end()) return seconds * bytes / fewer;
  return std::lerp(seconds, above->second, (bytes - fewer) / (above->first - fewer));
}

double bank_limit(const gpu_identity& gpu, unsigned entry_bytes) {
  const unsigned words = std::max(entry_bytes / detail::bank_bytes, 1U);
  return gpu.clock_hz * gpu.sm_count * detail::bank_count / words;
}

}  // namespace onchip::cli
