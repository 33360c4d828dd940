// Measures a table's placements by running the same launch many times with each.
#pragma once

#include <cstddef>
#include <onchip/detail/table/candidates.hpp>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/error.cuh>
#include <onchip/table.cuh>
#include <onchip/detail/tune/report.hpp>
#include <onchip/tuner.cuh>
#include <type_traits>
#include <utility>
#include <vector>

namespace onchip {

struct repeatable_t {
  explicit repeatable_t() = default;
};

/// In place of a reset for `tune`: the work gives the same result however often it runs.
inline constexpr repeatable_t repeatable{};

namespace detail {

/// Stands for a reset that the caller left out.
struct no_reset {};

/// How many calls of a candidate to time together. Events add about 3 us to a timing, which a batch
/// of 300 us brings down to 1%.
inline int batch_for(double seconds) {
  constexpr int most = 64;
  const double calls = 300e-6 / seconds;
  return calls < most ? static_cast<int>(calls) + 1 : most;
}

struct runner {
  int batch = 0;  // 0 once it is out of the race
  samples times;
};

/// Drops the candidates that are far behind, and says whether the times of the others are steady.
inline bool narrow_field(const std::vector<ranked_result>& results, std::vector<runner>& runners) {
  const std::size_t leader = winner(results);
  bool steady = true;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (runners[i].batch == 0) continue;
    if (results[i].seconds > 2 * results[leader].seconds) runners[i].batch = 0;
    steady &= runners[i].batch == 0 || results[i].spread <= tie_margin / 3;
  }
  return steady;
}

/// The part of `tune` that does not depend on the kernel. `time(i, calls)` returns the seconds that
/// so many calls of candidate `i` take.
template <class Time>
void race(std::vector<ranked_result>& results, bool may_batch, const Time& time) {
  constexpr int min_rounds = 3;
  constexpr int settled_rounds = 7;
  constexpr int max_rounds = 51;
  constexpr double max_seconds = 1;

  std::vector<runner> runners(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    try {
      time(i, 1);  // loads the kernel and warms the caches
      runners[i].batch = may_batch ? batch_for(time(i, 1)) : 1;
    } catch (const refusal& refused) {
      results[i].why_not = refused.what();
    }
  }

  // The candidates take turns, so that a drifting clock touches all alike.
  double spent = 0;
  for (int round = 1; round <= max_rounds; ++round) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (runners[i].batch == 0) continue;
      const double seconds = time(i, runners[i].batch);
      spent += seconds;
      runners[i].times.add(seconds / runners[i].batch);
      results[i].seconds = runners[i].times.median();
      results[i].spread = runners[i].times.spread();
    }
    if (round < min_rounds) continue;
    const bool steady = narrow_field(results, runners);
    if (spent > max_seconds || (round >= settled_rounds && steady)) break;
  }
}

}  // namespace detail

/// Times `run(table.in<Place>())` for each candidate; `run` must enqueue its work on `stream`. The
/// table may also be the result of `among` or `together`. A candidate that meets a `refusal` is
/// reported and left out. Blocks, and cannot be captured.
///
/// `run` is called many times. `reset` is `repeatable`, or a function that restores the input on
/// `stream`. That is called, untimed, before each run and once more at the end, also if `run`
/// throws.
template <class Table, class Run, class Reset = detail::no_reset>
[[nodiscard]] tune_report tune(const Table& table, cudaStream_t stream, Run&& run,
                               [[maybe_unused]] Reset&& reset = {}) {
  constexpr bool repeats = std::is_same_v<std::decay_t<Reset>, repeatable_t>;
  static_assert(repeats || std::is_invocable_v<Reset&>,
                "onchip: tune calls run thousands of times. Pass a reset that restores its input, "
                "or onchip::repeatable if it needs none. An onchip::tuner runs each call once");
  if (detail::capture_id(stream) != 0) {
    throw error(cudaErrorStreamCaptureUnsupported,
                "tune waits for its timings, so it cannot be captured. Tune first, then capture "
                "visit with the report's best()");
  }
  const auto restore = [&] {
    if constexpr (std::is_invocable_v<Reset&>) reset();
  };
  const auto choices = detail::candidates_of(table);
  auto results = detail::untimed_results<decltype(choices)>();
  const detail::stopwatch watch(stream);
  (void)cudaGetLastError();  // or an earlier error would count as a failed launch
  try {
    detail::race(results, repeats, [&](std::size_t candidate, int calls) {
      restore();
      return watch.seconds([&] {
        for (int call = 0; call < calls; ++call) choices.call(candidate, run);
      });
    });
  } catch (...) {
    restore();
    throw;
  }
  restore();
  return {results, detail::winner(results)};
}

}  // namespace onchip
