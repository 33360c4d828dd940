// Online autotuning by successive elimination. A candidate is a placement, the memory from which
// the kernel reads a lookup table, or one placement for each of several tables. Each of the user's
// calls runs one candidate. A candidate's first run is untimed, since it loads the kernel. Each of
// up to seven rounds times every active candidate once and then drops those far slower than the
// leader (`is_far_behind`). The lowest median wins, and a near tie goes to the placement that uses
// the fewest resources.
//
// This file is the schedule, and makes no CUDA calls. onchip/tuner.cuh runs the calls, and
// size_class.hpp polls their events. benchmark.hpp is the offline counterpart, for the blocking
// `tune`. Both pick with winner.hpp and return the report of report.hpp.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/tune/report.hpp>
#include <onchip/detail/tune/winner.hpp>
#include <string>
#include <utility>
#include <vector>

namespace onchip::detail {

/// The trials of one size class. A round starts when all times of the previous one have arrived.
class trials {
 public:
  /// `order` lists the candidates as they are to be tried.
  trials(std::vector<ranked_result> results, std::vector<std::size_t> order)
      : results_(std::move(results)), order_(std::move(order)), records_(results_.size()) {}

  /// The index that stands for no candidate.
  [[nodiscard]] std::size_t none() const { return results_.size(); }

  [[nodiscard]] bool is_settled() const { return round_ > last_round; }

  /// The next candidate that this round has yet to run, or `none()`. The first round runs each
  /// candidate twice, since its first run is untimed.
  [[nodiscard]] std::size_t next_candidate() const {
    for (const std::size_t i : order_) {
      if (!is_settled() && records_[i].active && records_[i].calls <= round_) return i;
    }
    return none();
  }

  /// Starts a trial, and returns whether to time it. If so, `add_time` or `end_timing` must follow.
  bool begin(std::size_t i) {
    const bool timed = records_[i].calls++ != 0;
    pending_times_ += timed ? 1 : 0;
    return timed;
  }

  /// Records the time divided by `size`, since sizes within a class vary up to twofold.
  void add_time(std::size_t i, double seconds, double size) {
    size_ = size;
    if (results_[i].ran()) {
      records_[i].times.add(seconds / size);
      results_[i].seconds = records_[i].times.median();
      results_[i].spread = records_[i].times.spread();
    }
    end_timing();
  }

  /// Stops waiting for one time, because it has arrived or its call has failed.
  void end_timing() { pending_times_ -= pending_times_ != 0 ? 1 : 0; }

  /// Eliminates a candidate that cannot run, and records the reason.
  void refuse(std::size_t i, const std::string& why) {
    records_[i].active = false;
    results_[i].seconds = 0;
    results_[i].why_not = why;
  }

  /// If this round is complete, drops the slow candidates and starts the next round.
  void advance() {
    if (is_settled() || pending_times_ != 0 || next_candidate() != none()) return;
    const std::size_t best = winner(results_);
    std::size_t remaining = 0;
    for (std::size_t i = 0; i < none(); ++i) {
      if (best != none() && is_far_behind(i, results_[best].seconds)) records_[i].active = false;
      remaining += records_[i].active ? 1 : 0;
    }
    round_ = remaining > 1 ? round_ + 1 : last_round + 1;
  }

  /// The best candidate so far that `allowed` accepts, or the first in order if none has a time.
  template <class Allowed>
  [[nodiscard]] std::size_t leader(Allowed allowed) const {
    const std::size_t best = winner(results_, allowed);
    for (const std::size_t i : order_) {
      if (best == none() && results_[i].ran() && allowed(i)) return i;
    }
    return best;
  }

  /// The report, with the times scaled to a call of this size.
  [[nodiscard]] tune_report report(double size) const {
    std::vector<ranked_result> scaled = results_;
    for (ranked_result& result : scaled) {
      if (result.ran() && result.seconds == 0) result.why_not = "not timed yet";
      result.seconds *= size;
    }
    return {scaled, leader([](std::size_t) { return true; })};
  }

 private:
  static constexpr unsigned last_round = 7;

  struct record {
    bool active = true;
    unsigned calls = 0;
    samples times;
  };

  /// Whether to drop a candidate, given the leader's median `lead` in seconds per unit of size. A
  /// time includes any stall of the host between the start event and the launch. So a single sample
  /// eliminates a candidate only if the gap is too long for a likely stall.
  [[nodiscard]] bool is_far_behind(std::size_t i, double lead) const {
    constexpr double long_stall = 200e-6;
    const samples& times = records_[i].times;
    if (times.count() == 0) return false;
    if (times.count() > 1) return times.min() > 1.5 * lead;
    return times.min() > 2 * lead && (times.min() - lead) * size_ > long_stall;
  }

  std::vector<ranked_result> results_;
  std::vector<std::size_t> order_;
  std::vector<record> records_;
  unsigned round_ = 1;
  unsigned pending_times_ = 0;
  double size_ = 1;  // of the last timed call
};

}  // namespace onchip::detail
