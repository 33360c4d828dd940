// How good the estimate of `onchip advise` is. "onchip" is the measured time, for a billion
// lookups, of the placement that the estimate picks; "best" is that of the fastest placement.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "advise/advise.hpp"
#include "advise/estimate.hpp"
#include "advise/indices.hpp"
#include "advise/quote.hpp"
#include "cases.hpp"
#include "measure/measure.hpp"

namespace onchip::benchmarks {
namespace {

std::vector<timing> judge_estimate(const cli::question& asked) {
  const cli::survey indices = cli::survey_indices(asked);
  const cli::placement pick =
      cli::decide(asked.table(), cli::estimate(asked.table(), indices.counts()), {}).best;
  const cli::rates measured = cli::measure(asked.table(), indices.sample());
  const cli::rate best = std::ranges::max(measured.placements, {}, &cli::rate::lookups_per_second);
  std::vector<timing> times{{"onchip", 1e9 / measured.of(pick).lookups_per_second},
                            {"best", 1e9 / best.lookups_per_second}};
  for (const cli::rate& row : measured.placements) {
    if (row.obstacle.empty())
      times.push_back({cli::name_of(row.place), 1e9 / row.lookups_per_second});
  }
  return times;
}

unsigned largest_index(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  if (!in) throw std::runtime_error("cannot open " + cli::quote(file));
  unsigned largest = 0;
  cli::read_npy(in, cli::max_entries,
                [&](auto piece) { largest = std::max(largest, std::ranges::max(piece)); });
  return largest;
}

}  // namespace

std::vector<benchmark> advice_cases(const std::vector<std::string>& files) {
  std::vector<benchmark> cases;
  const auto add = [&](const std::string& name, cli::question asked, unsigned largest) {
    asked.type = *std::ranges::find(cli::entry_types, "f32", &cli::entry_type::name);
    for (const unsigned entries : {32U, 256U, 4096U, 32768U}) {
      if (entries <= largest) continue;
      asked.entries = entries;
      cases.push_back(
          {fmt::format("advise-{}-{}", name, entries), [asked] { return judge_estimate(asked); }});
    }
  };
  for (const std::string_view pattern : cli::pattern_names) {
    cli::question asked;
    asked.pattern = pattern;
    add(asked.pattern, asked, 0);
  }
  for (const std::string& file : files) {
    cli::question asked;
    asked.file = file;
    add(std::filesystem::path(file).stem(), asked, largest_index(file));
  }
  return cases;
}

}  // namespace onchip::benchmarks
