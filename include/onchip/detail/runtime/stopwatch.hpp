// Times work on a stream, and summarises the samples.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <vector>

namespace onchip::detail {

/// Both events must have completed.
inline double seconds_between(const event& start, const event& stop) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "read a timing");
  constexpr double tick = 1e-9;  // keeps the result above zero
  return static_cast<double>(milliseconds) * 1e-3 + tick;
}

class stopwatch {
 public:
  explicit stopwatch(cudaStream_t stream) : stream_(stream) {}

  /// Returns the device time of the operations that `work` enqueues. Blocks until they complete.
  template <class Work>
  [[nodiscard]] double seconds(const Work& work) const {
    check(cudaEventRecord(start_.get(), stream_), "start a timing");
    work();
    check(cudaGetLastError(), "launch the timed work");  // a failed <<<>>> shows only here
    check(cudaEventRecord(stop_.get(), stream_), "end a timing");
    check(cudaEventSynchronize(stop_.get()), "run the timed work");
    return seconds_between(start_, stop_);
  }

 private:
  cudaStream_t stream_;
  event start_{cudaEventDefault};
  event stop_{cudaEventDefault};
};

class samples {
 public:
  void add(double value) {
    sorted_.push_back(value);
    std::size_t at = sorted_.size() - 1;
    for (; at > 0 && sorted_[at - 1] > value; --at) sorted_[at] = sorted_[at - 1];
    sorted_[at] = value;
  }

  [[nodiscard]] std::size_t count() const { return sorted_.size(); }
  [[nodiscard]] double min() const { return sorted_.front(); }
  [[nodiscard]] double median() const { return sorted_[count() / 2]; }

  /// The interquartile range, as a fraction of the median.
  [[nodiscard]] double spread() const {
    return (sorted_[count() - 1 - count() / 4] - sorted_[count() / 4]) / median();
  }

 private:
  std::vector<double> sorted_;
};

}  // namespace onchip::detail
