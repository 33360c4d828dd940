// Median times of variants, interleaved so that drift of the GPU's clock affects all equally.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "cases.hpp"

namespace onchip::benchmarks {

struct contender {
  std::string variant;
  std::function<double()> seconds;  ///< does the work once
};

/// The median of each variant over `rounds` rounds, after one warm-up round.
inline std::vector<timing> medians(const std::vector<contender>& contenders, unsigned rounds) {
  std::vector<std::vector<double>> times(contenders.size());
  for (unsigned round = 0; round <= rounds; ++round) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      const double seconds = contenders[i].seconds();
      if (round > 0) times[i].push_back(seconds);
    }
  }
  std::vector<timing> result;
  for (std::size_t i = 0; i < contenders.size(); ++i) {
    std::sort(times[i].begin(), times[i].end());
    result.push_back({contenders[i].variant, times[i][rounds / 2]});
  }
  return result;
}

/// Like `medians`, but each timed call follows an untimed one of the same variant. After a copy, a
/// kernel that only reads would spend 10 us on writing back what the copy left in L2.
inline std::vector<timing> steady_medians(std::vector<contender> contenders, unsigned rounds) {
  for (contender& one : contenders) {
    one.seconds = [once = one.seconds] { return (void)once(), once(); };
  }
  return medians(contenders, rounds);
}

/// The median and the 99th percentile.
inline timing spread_of(const std::string& variant, std::vector<double> times) {
  std::sort(times.begin(), times.end());  // NOLINT(modernize-use-ranges): also read as C++17
  timing result{variant, times[times.size() / 2]};
  result.p99_seconds = times[times.size() * 99 / 100];
  return result;
}

template <class Work>
double host_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace onchip::benchmarks
