// How `tune` times its candidates: in interleaved rounds, until their medians are steady.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/tune/report.hpp>
#include <onchip/detail/tune/winner.hpp>
#include <onchip/error.cuh>
#include <vector>

namespace onchip::detail {

/// How many calls of a candidate to time together. Events add about 3 us to a timing, which a batch
/// of 300 us brings down to 1%.
inline int batch_for(double seconds) {
  constexpr int most = 64;
  const double calls = 300e-6 / seconds;
  return calls < most ? static_cast<int>(calls) + 1 : most;
}

struct measurement {
  int batch = 0;  // calls in each sample; 0 once the candidate is dropped
  samples times;
};

/// Drops the candidates that are far behind, and says whether the times of the others are steady.
inline bool drop_slow_candidates(const std::vector<ranked_result>& results,
                                 std::vector<measurement>& measurements) {
  const std::size_t leader = winner(results);
  bool steady = true;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (measurements[i].batch == 0) continue;
    if (results[i].seconds > 2 * results[leader].seconds) measurements[i].batch = 0;
    steady &= measurements[i].batch == 0 || results[i].spread <= tie_margin / 3;
  }
  return steady;
}

/// The part of `tune` that does not depend on the kernel. `time(i, calls)` returns the total
/// seconds of that many calls of candidate `i`. `may_batch` is false if the input must be reset
/// between calls. A candidate whose first calls throw a `refusal` cannot run, and is left out.
template <class Time>
void benchmark_candidates(std::vector<ranked_result>& results, bool may_batch, const Time& time) {
  constexpr int min_rounds = 3;
  constexpr int settled_rounds = 7;
  constexpr int max_rounds = 51;
  constexpr double max_seconds = 1;

  std::vector<measurement> measurements(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    try {
      time(i, 1);  // loads the kernel and warms the caches
      measurements[i].batch = may_batch ? batch_for(time(i, 1)) : 1;
    } catch (const refusal& refused) {
      results[i].why_not = refused.what();
    }
  }

  // Interleave the candidates, so that drift of the GPU's clock affects all of them equally.
  double spent = 0;
  for (int round = 1; round <= max_rounds; ++round) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (measurements[i].batch == 0) continue;
      const double seconds = time(i, measurements[i].batch);
      spent += seconds;
      measurements[i].times.add(seconds / measurements[i].batch);
      results[i].seconds = measurements[i].times.median();
      results[i].spread = measurements[i].times.spread();
    }
    if (round < min_rounds) continue;
    const bool steady = drop_slow_candidates(results, measurements);
    if (spent > max_seconds || (round >= settled_rounds && steady)) break;
  }
}

}  // namespace onchip::detail
