// Puts a table of random entries in each placement, and times its lookups and its staging.
#include <algorithm>
#include <cstring>
#include <random>

#include "measure/experiments.hpp"
#include "measure/kernels.cuh"
#include "measure/lookup_timer.cuh"
#include "measure/measure.hpp"

namespace onchip::cli {
namespace {

template <class T>
std::vector<T> random_entries(unsigned count) {
  std::mt19937 random(count);
  std::vector<unsigned> bits((count * sizeof(T) + 3) / 4);
  for (unsigned& word : bits) word = static_cast<unsigned>(random());
  std::vector<T> entries(count);
  std::memcpy(entries.data(), bits.data(), count * sizeof(T));
  return entries;
}

/// These three call `use(argument, entries)`, where `argument` is the table as a kernel takes it.
template <class T, class Use>
void with_staged(const std::vector<T>& entries, placement where, const Use& use) {
  const table<T> owner(entries, stream);
  if (where == placement::shared) {
    use(owner.template in<place::shared>(), entries);
  } else {
    use(owner.template in<place::replicated<>>(), entries);
  }
}

template <class T, class Use>
void with_constants(const std::vector<T>& entries, placement where, const Use& use) {
  if (where == placement::param) {  // needs a static size, so pad the table to the largest
    std::vector<T> padded = entries;
    padded.resize(param_capacity / sizeof(T));
    const table<T, param_capacity / sizeof(T)> owner(padded, stream);
    use(owner.template in<place::param>(), entries);
  } else {
    detail::check(cudaMemcpyToSymbol(constant_memory, entries.data(), entries.size() * sizeof(T)),
                  "fill constant memory");
    use(in_constant_memory<T>{}, entries);
  }
}

template <class T, class Use>
void with_cached(const std::vector<T>& entries, placement where, const Use& use) {
  const table<T> owner(entries, stream);
  if (where == placement::texture) {
    use(owner.template in<place::texture>(), entries);
  } else {
    use(owner.data(), entries);
  }
}

/// Calls `use` with random entries of a type that is as wide as an entry is in that placement.
template <class Use>
void with_entries(table_shape table, placement where, const Use& use) {
  switch (table.as_read_in(where).entry_bytes) {
    case 1: return use(random_entries<unsigned char>(table.entries));
    case 2: return use(random_entries<unsigned short>(table.entries));
    case 4: return use(random_entries<unsigned>(table.entries));
    case 8: return use(random_entries<uint2>(table.entries));
    default: return use(random_entries<uint4>(table.entries));
  }
}

template <class Use>
void with_table(table_shape table, placement where, const Use& use) {
  with_entries(table, where, [&](const auto& entries) {
    if (is_staged(where)) {
      with_staged(entries, where, use);
    } else if (where == placement::param || where == placement::constant) {
      with_constants(entries, where, use);
    } else {
      with_cached(entries, where, use);
    }
  });
}

/// The time that a block which only stages occupies its SM, less that of an empty block.
double staging_seconds(table_shape table, placement where, const device& limits) {
  constexpr unsigned blocks_per_sm = 256;
  const detail::stopwatch watch(stream);
  const auto idle = [&](const auto& placed) {
    const auto run = [&] {
      launch({limits.sm_count * blocks_per_sm, block_threads, stream}, stage_only{}, placed,
             static_cast<unsigned*>(nullptr));
    };
    return median_of(5, [&] { return watch.seconds(run); });
  };
  double staged = 0;
  with_entries(table, where, [&](const auto& entries) {
    with_staged(entries, where, [&](const auto& placed, const auto&) { staged = idle(placed); });
  });
  return std::max(staged - idle(static_cast<const unsigned*>(nullptr)), 0.0) / blocks_per_sm;
}

template <class Table, class T>
double latency_cycles(const Table& table, const std::vector<T>& entries,
                      const std::string& pattern) {
  const pointer_chase path{static_cast<unsigned>(entries.size() - 1), pattern == "linear" ? 31U : 0,
                           pattern == "random" ? 0x9e3779b9 : 0, 0};
  const result_buffer<chase_result> out;
  launch({1, 32, stream}, chase_pointers{}, table, path, out.data());
  const chase_result got = out.value();
  for (unsigned lane = 0; lane < 32; ++lane) {
    unsigned expected = 0;
    unsigned state = path.seed(lane);
    for (unsigned k = 0; k < pointer_chase::steps; ++k)
      expected += checksum(entries[path.next(state, lane)]);
    check_result(got.sums[lane] == expected, "a wrong entry");
  }
  return static_cast<double>(got.cycles) / pointer_chase::steps;
}

bool fits(table_shape table, placement where, const device& limits) {
  return why_unavailable(table, where, limits.shared_bytes_per_block).empty();
}

}  // namespace

rates measure(table_shape table, const std::vector<std::uint32_t>& indices) {
  const device limits = device::current();
  const lookup_timer gpu(indices, limits, for_any_stream);
  rates result{true, gpu_name(), limits.sm_count, {}};
  for (const placement where : all_placements) {
    rate& row = result.placements.emplace_back(
        rate{where, why_unavailable(table, where, limits.shared_bytes_per_block)});
    if (!row.why_unavailable.empty()) continue;
    with_table(table, where, [&](const auto& placed, const auto& entries) {
      row.lookups_per_second = gpu.lookups_per_second(placed, entries);
    });
    if (is_staged(where)) row.staging_seconds = staging_seconds(table, where, limits);
  }
  return result;
}

staging_trial time_staging(table_shape table) {
  const device limits = device::current();
  staging_trial trial{table, {}};
  for (const placement where : {placement::shared, placement::replicated}) {
    if (fits(table, where, limits)) trial.seconds[where] = staging_seconds(table, where, limits);
  }
  return trial;
}

lookup_trial time_lookups(table_shape table, const std::string& pattern,
                          const std::vector<std::uint32_t>& indices) {
  const device limits = device::current();
  const lookup_timer gpu(indices, limits, for_a_pattern);
  const bool outgrows_l1 =
      table.bytes() > std::max<std::uint64_t>(limits.shared_bytes_per_block, constant_capacity);
  lookup_trial trial{table, pattern, {}, {}};
  for (const placement where : all_placements) {
    if (!fits(table, where, limits)) continue;
    with_table(table, where, [&](const auto& placed, const auto& entries) {
      trial.latency_cycles[where] = latency_cycles(placed, entries, pattern);
      if (!outgrows_l1) trial.lookups_per_second[where] = gpu.lookups_per_second(placed, entries);
    });
    if (!outgrows_l1) continue;
    with_entries(table, where, [&](const auto& entries) {
      with_cached(entries, where, [&](const auto& placed, const auto&) {
        trial.lookups_per_second[where] = gpu.lookups_per_second<true>(placed, entries);
      });
    });
  }
  return trial;
}

}  // namespace onchip::cli
