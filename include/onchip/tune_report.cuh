// What `tune` found.
#pragma once

#include <cstddef>
#include <cstdio>
#include <iosfwd>
#include <onchip/detail/ties.hpp>
#include <onchip/error.cuh>
#include <string>
#include <vector>

namespace onchip {

struct tune_result {
  std::string name;  ///< the placement, as `visit` takes it

  double seconds = 0;   ///< the median for one call; 0 if it was refused
  double spread = 0;    ///< the width of the middle half of the times, over their median
  std::string why_not;  ///< the refusal's message; empty if it ran

  [[nodiscard]] bool ran() const { return why_not.empty(); }
};

namespace detail {

struct tuner;

struct ranked_result : tune_result {
  precedence rank;  // for ties
};

}  // namespace detail

class tune_report {
 public:
  /// The winner's name, to store or to give to `visit`. Times within 3% of the fastest tie, and a
  /// tie goes to the first of global, param, constant, shared, replicated and texture.
  [[nodiscard]] std::string best() const { return results_[best_].name; }

  /// One for each candidate, in their order.
  [[nodiscard]] const std::vector<tune_result>& results() const { return results_; }

  /// A table for people, one line for each candidate.
  [[nodiscard]] std::string str() const {
    std::string table = "placement           time (us)   spread   vs best\n";
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const tune_result& result = results_[i];
      char line[128];
      if (result.ran()) {
        (void)std::snprintf(line, sizeof line, "%-16s %12.2f %7.1f%% %8.2fx%s", result.name.c_str(),
                            result.seconds * 1e6, result.spread * 100,
                            result.seconds / results_[best_].seconds, i == best_ ? "  best" : "");
      } else {
        (void)std::snprintf(line, sizeof line, "%-16s %12s   ", result.name.c_str(), "-");
      }
      table += detail::text(line, result.why_not, "\n");
    }
    return table;
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const tune_report& report) {
    return out << report.str();
  }

 private:
  friend struct detail::tuner;

  /// Throws if no candidate ran.
  explicit tune_report(const std::vector<detail::ranked_result>& results)
      : results_(results.begin(), results.end()), best_(detail::winner(results)) {
    if (best_ == results_.size()) {
      throw refusal(cudaErrorInvalidValue, "no candidate could run:\n" + str());
    }
  }

  std::vector<tune_result> results_;
  std::size_t best_;
};

}  // namespace onchip
