// Runs the benchmark cases, prints a table and writes the times as JSON.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "cases.hpp"
#include "common/strings.hpp"
#include "measure/measure.hpp"

namespace onchip::benchmarks {
namespace {

std::vector<benchmark> select(const std::vector<std::string>& prefixes,
                              const std::vector<std::string>& files) {
  std::vector<benchmark> all{{"aes128", aes128},
                             {"tuner", tuner_cost},
                             {"fir128", fir128},
                             {"nf4", nf4_to_halves},
                             {"nibbles", nibbles},
                             {"grid-sum", grid_sum},
                             {"grid-barrier", grid_barrier},
                             {"grid-exchange", grid_exchange},
                             {"chain-stages", chain_stages},
                             {"chain-uneven", chain_uneven},
                             {"chain-registers", chain_registers},
                             {"cg-512", cg512},
                             {"resident-empty", resident_empty},
                             {"resident-128x128", resident_128},
                             {"resident-2048x2048", resident_2048},
                             {"resident-wake-128x128", resident_wake_128},
                             {"resident-wake-2048x2048", resident_wake_2048},
                             {"resident-beside-128x128", resident_beside_128},
                             {"resident-beside-2048x2048", resident_beside_2048},
                             {"launch", launch_rate},
                             {"table-life", table_life},
                             {"upload-1k", [] { return upload(1U << 10); }},
                             {"upload-1m", [] { return upload(1U << 20); }},
                             {"compile", compile_time, false},
                             {"compile-heat", [] { return compile_stencil("heat"); }, false},
                             {"compile-cube", [] { return compile_stencil("cube"); }, false},
                             {"compile-yee", [] { return compile_stencil("yee"); }, false},
                             {"inspect-10mb", [] { return inspect_time(10); }, false},
                             {"inspect-100mb", [] { return inspect_time(100); }, false}};
  std::ranges::move(stencil_cases(), std::back_inserter(all));
  std::ranges::move(solver_cases(), std::back_inserter(all));
  std::ranges::move(volume_cases(), std::back_inserter(all));
  std::ranges::move(gather_cases(), std::back_inserter(all));
  std::ranges::move(search_cases(), std::back_inserter(all));
  std::ranges::move(histogram_cases(), std::back_inserter(all));
  std::ranges::move(tally_cases(), std::back_inserter(all));
  std::ranges::move(counting_cases(), std::back_inserter(all));
  std::ranges::move(advice_cases(files), std::back_inserter(all));
  for (const std::string& prefix : prefixes) {
    if (std::ranges::none_of(all, [&](const auto& one) { return one.name.starts_with(prefix); })) {
      throw std::runtime_error("no case starts with " + cli::quote(prefix));
    }
  }
  std::erase_if(all, [&](const benchmark& one) {
    const auto selects = [&](const std::string& prefix) { return one.name.starts_with(prefix); };
    return !prefixes.empty() && std::ranges::none_of(prefixes, selects);
  });
  return all;
}

/// Prints a row of the table, and returns it for the file.
nlohmann::ordered_json report(const std::string& name, const timing& one, double ours) {
  nlohmann::ordered_json row{{"case", name}, {"variant", one.variant}, {"seconds", one.seconds}};
  fmt::print("{:<28}{:<14}{:>14.2f}{:>12.3f}", name, one.variant, one.seconds * 1e6,
             one.seconds / ours);
  if (one.iterations != 0) {
    fmt::print("  {} iterations", one.iterations);
    row["iterations"] = one.iterations;
  }
  if (one.peak_bytes != 0) {
    fmt::print("  {} MB", one.peak_bytes / 1'000'000);
    row["peak_bytes"] = one.peak_bytes;
  }
  if (one.p99_seconds != 0) {
    fmt::print("  p99 {:.2f}", one.p99_seconds * 1e6);
    row["p99_seconds"] = one.p99_seconds;
  }
  fmt::print("\n");
  return row;
}

int run(int argc, char** argv) {
  CLI::App app("Times onchip beside its baselines.", "onchip-benchmarks");
  std::vector<std::string> prefixes;
  std::vector<std::string> files;
  std::string json_file;
  app.add_option("CASE", prefixes, "Run only the cases that start with this");
  app.add_option("--json", json_file, "Write the times to this file");
  app.add_option("--indices", files, "An index file for the advise cases; may be repeated")
      ->allow_extra_args(false);
  app.footer("./run benchmarks --check also judges the run by benchmarks/floors.tsv.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : 2;
  }

  const std::vector<benchmark> cases = select(prefixes, files);
  const std::string no_gpu = cli::why_no_gpu();
  if (!no_gpu.empty() && std::ranges::any_of(cases, &benchmark::needs_gpu)) {
    throw std::runtime_error(
        fmt::format("all cases but compile, count-npy and inspect need a GPU ({})", no_gpu));
  }

  const std::string device = no_gpu.empty() ? cli::gpu_name() : "none";
  nlohmann::ordered_json results = nlohmann::ordered_json::array();
  fmt::print("{}\n{:<28}{:<14}{:>14}{:>12}\n", device, "case", "variant", "time (us)", "vs onchip");
  for (const benchmark& one : cases) {
    if (one.needs_gpu) new_context();
    const std::vector<timing> times = one.run();
    const double ours = std::ranges::find(times, "onchip", &timing::variant)->seconds;
    for (const timing& variant : times) results.push_back(report(one.name, variant, ours));
  }
  const nlohmann::ordered_json all{{"device", device}, {"results", results}};
  if (!json_file.empty() && !(std::ofstream(json_file) << all.dump(2) << '\n' << std::flush)) {
    throw std::runtime_error("cannot write " + cli::quote(json_file));
  }
  return 0;
}

}  // namespace
}  // namespace onchip::benchmarks

int main(int argc, char** argv) {
  try {
    return onchip::benchmarks::run(argc, argv);
  } catch (const std::exception& problem) {
    std::cerr << "onchip-benchmarks: " << problem.what() << '\n';
    return 2;
  }
}
