// The report that `tune` and `tuner` return: each candidate's time, and the winner.
#pragma once

#include <cstddef>
#include <cstdio>
#include <iosfwd>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/table/precedence.cuh>
#include <string>
#include <vector>

namespace onchip {

struct tune_result {
  std::string name;  ///< the placement, as `visit` takes it

  double seconds = 0;   ///< the median for one call; 0 if it has no time
  double spread = 0;    ///< the interquartile range of the times, over their median
  std::string why_not;  ///< why it has no time, such as a refusal's message; otherwise empty

  [[nodiscard]] bool ran() const { return why_not.empty(); }
};

namespace detail {

struct ranked_result : tune_result {
  precedence rank;  // for ties
};

/// One result for each choice, with no times yet.
template <class Choices>
std::vector<ranked_result> untimed_results() {
  std::vector<ranked_result> results;
  results.reserve(Choices::count);
  for (std::size_t i = 0; i < Choices::count; ++i) {
    results.push_back({{Choices::name(i), 0, 0, {}}, Choices::rank(i)});
  }
  return results;
}

}  // namespace detail

class tune_report {
 public:
  /// Throws a `refusal` if `best` is past the end, which means that no candidate could run.
  tune_report(const std::vector<detail::ranked_result>& results, std::size_t best)
      : results_(results.begin(), results.end()), best_(best) {
    if (best_ == results_.size()) {
      throw refusal(cudaErrorInvalidValue, "no candidate could run:\n" + str());
    }
  }

  /// The winner's name, to store or to give to `visit`. Times within 3% of the fastest tie, and a
  /// tie goes to the first of global, param, constant, shared, replicated and texture. With several
  /// tables it goes to the lowest sum of positions in that list.
  [[nodiscard]] std::string best() const { return results_[best_].name; }

  /// One result for each candidate, in the order of the candidates.
  [[nodiscard]] const std::vector<tune_result>& results() const { return results_; }

  /// A human-readable table with one line for each candidate.
  [[nodiscard]] std::string str() const {
    std::size_t width = 16;
    for (const tune_result& result : results_) {
      if (result.name.size() > width) width = result.name.size();
    }
    const auto padded = [width](const std::string& name) {
      return name + std::string(width - name.size(), ' ');
    };
    std::string table = padded("placement") + "    time (us)   spread   vs best\n";
    for (std::size_t i = 0; i < results_.size(); ++i) {
      const tune_result& result = results_[i];
      char figures[128];
      if (result.ran()) {
        (void)std::snprintf(figures, sizeof figures, " %12.2f %7.1f%% %8.2fx%s",
                            result.seconds * 1e6, result.spread * 100,
                            result.seconds / results_[best_].seconds, i == best_ ? "  best" : "");
      } else {
        (void)std::snprintf(figures, sizeof figures, " %12s   ", "-");
      }
      table += detail::text(padded(result.name), figures, result.why_not, "\n");
    }
    return table;
  }

  template <class Traits>
  friend std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& out,
                                                      const tune_report& report) {
    return out << report.str();
  }

 private:
  std::vector<tune_result> results_;
  std::size_t best_;
};

}  // namespace onchip
