// Measures a table's placements by running the same launch many times with each.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/table/candidates.hpp>
#include <onchip/detail/tune/benchmark.hpp>
#include <onchip/detail/tune/report.hpp>
#include <onchip/error.cuh>
#include <onchip/table.cuh>
#include <onchip/tuner.cuh>
#include <type_traits>
#include <utility>

namespace onchip {

struct repeatable_t {
  explicit repeatable_t() = default;
};

/// Pass to `tune` in place of a reset, if the work gives the same result however often it runs.
inline constexpr repeatable_t repeatable{};

namespace detail {

/// The default type of the reset, when the caller gives none.
struct no_reset {};

template <bool Repeats, bool Accumulates>
constexpr void refuse_repeated_counting() {
  static_assert(!Repeats || !Accumulates,
                "onchip: work that adds to counters is not repeatable. Pass a reset that restores "
                "the totals, or use an onchip::tuner, which runs each call once");
}

}  // namespace detail

/// Times `run(table.in<Place>())` for each candidate; `run` must enqueue its work on `stream`. The
/// table may also be the result of `among` or `together`. A candidate that meets a `refusal` is
/// reported and left out. Blocks, and cannot be captured.
///
/// `run` is called many times. `reset` is `repeatable`, or a function that restores the input on
/// `stream`. It is called, untimed, before each run and once at the end, even if `run` throws.
template <class Table, class Run, class Reset = detail::no_reset>
[[nodiscard]] tune_report tune(const Table& table, stream_ref stream, Run&& run,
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
  const auto checked_run = [&](auto&&... placed) {
    detail::refuse_repeated_counting<
        repeats, (detail::argument<std::decay_t<decltype(placed)>>::accumulates || ...)>();
    run(std::forward<decltype(placed)>(placed)...);
  };
  const auto choices = detail::candidates_of(table);
  auto results = detail::untimed_results<decltype(choices)>();
  const detail::stopwatch watch(stream);
  (void)cudaGetLastError();  // or an earlier error would count as a failed launch
  try {
    detail::benchmark_candidates(results, repeats, [&](std::size_t candidate, int calls) {
      restore();
      return watch.seconds([&] {
        for (int call = 0; call < calls; ++call) choices.call(candidate, checked_run);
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
