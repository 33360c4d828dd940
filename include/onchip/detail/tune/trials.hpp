// Which candidate a tuner should try next, and which leads. It only keeps the books; see tuner.cuh.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/tune/winner.hpp>
#include <onchip/detail/tune/report.hpp>
#include <string>
#include <utility>
#include <vector>

namespace onchip::detail {

/// Each candidate first runs once untimed, since that loads its kernel. Then come rounds in which
/// each is timed once. A round starts when all times of the last have arrived.
class trials {
 public:
  /// `order` lists the candidates as they are to be tried.
  trials(std::vector<ranked_result> results, std::vector<std::size_t> order)
      : results_(std::move(results)), order_(std::move(order)), records_(results_.size()) {}

  /// What the functions below return for no candidate.
  [[nodiscard]] std::size_t none() const { return results_.size(); }

  [[nodiscard]] bool is_settled() const { return round_ > last_round; }

  /// The next candidate that this round has yet to run.
  [[nodiscard]] std::size_t due() const {
    for (const std::size_t i : order_) {
      if (!is_settled() && records_[i].in_play && records_[i].calls <= round_) return i;
    }
    return none();
  }

  /// Returns whether this call is to be timed. If so, `add_time` or `abandon` must follow.
  bool begin(std::size_t i) {
    const bool timed = records_[i].calls++ != 0;
    awaited_ += timed ? 1 : 0;
    return timed;
  }

  /// Times are kept for each unit of `size`, which varies up to twofold.
  void add_time(std::size_t i, double seconds, double size) {
    size_ = size;
    if (results_[i].ran()) {
      records_[i].times.add(seconds / size);
      results_[i].seconds = records_[i].times.median();
      results_[i].spread = records_[i].times.spread();
    }
    abandon();
  }

  void abandon() { awaited_ -= awaited_ != 0 ? 1 : 0; }

  /// It is not used again.
  void refuse(std::size_t i, const std::string& why) {
    records_[i].in_play = false;
    results_[i].seconds = 0;
    results_[i].why_not = why;
  }

  /// Starts the next round, if this one is complete.
  void advance() {
    if (is_settled() || awaited_ != 0 || due() != none()) return;
    const std::size_t best = winner(results_);
    std::size_t left = 0;
    for (std::size_t i = 0; i < none(); ++i) {
      if (best != none() && is_far_behind(i, results_[best].seconds)) records_[i].in_play = false;
      left += records_[i].in_play ? 1 : 0;
    }
    round_ = left > 1 ? round_ + 1 : last_round + 1;
  }

  /// The winner so far among those that `allowed` takes. Before any has a time, it is the first.
  template <class Allowed>
  [[nodiscard]] std::size_t leader(Allowed allowed) const {
    const std::size_t best = winner(results_, allowed);
    for (const std::size_t i : order_) {
      if (best == none() && results_[i].ran() && allowed(i)) return i;
    }
    return best;
  }

  /// With the times for a call of this size.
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
    bool in_play = true;
    unsigned calls = 0;
    samples times;
  };

  /// A time includes any pause of the host between the first event and the launch. So one time
  /// counts against a candidate only if no such pause is likely to explain it.
  [[nodiscard]] bool is_far_behind(std::size_t i, double lead) const {
    constexpr double long_pause = 200e-6;
    const samples& times = records_[i].times;
    if (times.count() == 0) return false;
    if (times.count() > 1) return times.least() > 1.5 * lead;
    return times.least() > 2 * lead && (times.least() - lead) * size_ > long_pause;
  }

  std::vector<ranked_result> results_;
  std::vector<std::size_t> order_;
  std::vector<record> records_;
  unsigned round_ = 1;
  unsigned awaited_ = 0;
  double size_ = 1;  // of the last timed call
};

}  // namespace onchip::detail
