// The benchmark cases. Each checks its result, then times it beside its baselines.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace onchip::benchmarks {

/// The median time of one variant. All variants of a case do the same work.
struct timing {
  std::string variant;
  double seconds;
  unsigned iterations = 0;       ///< for a solver
  std::uint64_t peak_bytes = 0;  ///< of memory, for a command
  double p99_seconds = 0;        ///< for a latency
};

struct benchmark {
  std::string name;
  std::function<std::vector<timing>()> run;
  bool needs_gpu = true;
};

/// Replaces the CUDA context. State left by one case can slow the next case's graphs by an eighth.
void new_context();

std::vector<timing> aes128();
std::vector<timing> tuner_cost();
std::vector<timing> fir128();
std::vector<timing> nf4_to_halves();
std::vector<timing> nibbles();
std::vector<timing> grid_sum();
std::vector<timing> grid_barrier();
std::vector<timing> grid_exchange();
std::vector<timing> chain_stages();
std::vector<timing> chain_uneven();
std::vector<timing> chain_registers();
std::vector<timing> cg512();
std::vector<timing> resident_empty();
std::vector<timing> resident_128();
std::vector<timing> resident_2048();
std::vector<timing> resident_wake_128();
std::vector<timing> resident_wake_2048();
std::vector<timing> resident_beside_128();
std::vector<timing> resident_beside_2048();
std::vector<timing> launch_rate();
std::vector<timing> table_life();
std::vector<timing> upload(unsigned bytes);
std::vector<timing> compile_time();
std::vector<timing> compile_stencil(const std::string& name);
std::vector<timing> inspect_time(unsigned megabytes);

/// `onchip::gather` beside CUB, Thrust and a copy.
std::vector<benchmark> gather_cases();

/// `onchip::bincount` and `onchip::histogram` beside CUB and a copy.
std::vector<benchmark> histogram_cases();

/// Searches and interpolation in a sorted table, beside Thrust, CUB and a copy.
std::vector<benchmark> search_cases();

/// Counters inside a kernel, beside plain atomics.
std::vector<benchmark> tally_cases();

/// `onchip::stencil` beside a graph of one kernel for each step, and beside kernels written by
/// hand.
std::vector<benchmark> stencil_cases();

/// The same for stencils with several arrays.
std::vector<benchmark> solver_cases();
std::vector<benchmark> repeat_cases();

/// The same in three dimensions.
std::vector<benchmark> volume_cases();

/// Thirty streams of indices, and one case for each file and each size of table that holds its
/// indices.
std::vector<benchmark> advice_cases(const std::vector<std::string>& files);

/// `onchip advise` on files of a billion indices.
std::vector<benchmark> counting_cases();

}  // namespace onchip::benchmarks
