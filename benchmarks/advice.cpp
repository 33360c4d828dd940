// How good the estimate of `onchip advise` is. "onchip" is the measured time, for a billion
// lookups, of the placement that the estimate picks; "best" is that of the fastest placement, and
// "estimate" is what the pick was expected to take.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "advise/advise.hpp"
#include "advise/estimate.hpp"
#include "cases.hpp"
#include "measure/measure.hpp"
#include "probe/profile_file.hpp"
#include "streams.hpp"

namespace onchip::benchmarks {
namespace {

/// The built-in profile of this GPU, or a new one.
const cli::unit_rates& rates_of_this_gpu() {
  static const cli::unit_rates units = [] {
    for (const char* const name : {"h100", "h200"}) {
      const cli::profile stored = cli::built_in_profile(name);
      if (stored.gpu.name == cli::gpu_name()) return cli::unit_rates(stored);
    }
    return cli::unit_rates(cli::probe_gpu([](const std::string&, double) {}));
  }();
  return units;
}

std::vector<timing> compare_estimate(cli::table_shape table, const cli::access_counter& indices) {
  const cli::rates expected = cli::estimate(rates_of_this_gpu(), table, indices.counts());
  const cli::placement pick = cli::recommend(table, expected, {}).best;
  const cli::rates measured = cli::measure(table, indices.sample());
  const cli::rate best = std::ranges::max(measured.placements, {}, &cli::rate::lookups_per_second);
  std::vector<timing> times{{"onchip", 1e9 / measured.of(pick).lookups_per_second},
                            {"best", 1e9 / best.lookups_per_second},
                            {"estimate", 1e9 / expected.of(pick).lookups_per_second}};
  for (const cli::rate& row : measured.placements) {
    if (row.why_unavailable.empty())
      times.push_back({cli::name_of(row.place), 1e9 / row.lookups_per_second});
  }
  return times;
}

unsigned largest_index(const cli::index_file& file) {
  unsigned largest = 0;
  try {
    cli::read_indices(file, cli::max_entries, [&](auto piece) {
      for (const unsigned index : piece) largest = std::max(largest, index);
    });
  } catch (const std::runtime_error& problem) {
    throw std::runtime_error(file.display_name() + ": " + problem.what());
  }
  return largest;
}

}  // namespace

std::vector<benchmark> advice_cases(const std::vector<std::string>& files) {
  std::vector<benchmark> cases;
  const auto add = [&](const std::string& name, cli::table_shape table, const auto& fill) {
    cases.push_back({fmt::format("advise-{}-{}x{}", name, table.entries, table.entry_bytes), [=] {
                       cli::access_counter indices(table);
                       fill(indices);
                       return compare_estimate(table, indices);
                     }});
  };
  for (const stream& one : unseen_streams()) {
    add(one.name, one.table,
        [one](cli::access_counter& indices) { indices.add(one.make(one.table.entries)); });
  }
  for (const std::string& name : files) {
    const cli::index_file file{name, {}, {}};
    const unsigned largest = largest_index(file);
    for (const unsigned entries : {32U, 256U, 4096U, 32768U}) {
      if (entries <= largest) continue;
      add(std::filesystem::path(name).stem(), {entries, 4}, [=](cli::access_counter& indices) {
        cli::read_indices(file, entries, [&](auto piece) { indices.add(piece); });
      });
    }
  }
  return cases;
}

}  // namespace onchip::benchmarks
