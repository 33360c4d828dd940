// The list of the benchmark cases.
#include <algorithm>
#include <iterator>

#include "report.hpp"

namespace onchip::benchmarks {
namespace {

std::vector<benchmark> all_cases(const std::vector<std::string>& files) {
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
  std::ranges::move(repeat_cases(), std::back_inserter(all));
  std::ranges::move(volume_cases(), std::back_inserter(all));
  std::ranges::move(gather_cases(), std::back_inserter(all));
  std::ranges::move(search_cases(), std::back_inserter(all));
  std::ranges::move(histogram_cases(), std::back_inserter(all));
  std::ranges::move(tally_cases(), std::back_inserter(all));
  std::ranges::move(counting_cases(), std::back_inserter(all));
  std::ranges::move(advice_cases(files), std::back_inserter(all));
  return all;
}

}  // namespace
}  // namespace onchip::benchmarks

int main(int argc, char** argv) {
  namespace benchmarks = onchip::benchmarks;
  return benchmarks::run_program("onchip-benchmarks", argc, argv, benchmarks::all_cases,
                                 benchmarks::new_context);
}
