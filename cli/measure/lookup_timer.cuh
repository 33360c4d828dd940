// Measures lookup throughput for one stream of indices, after checking the kernel against the host.
#pragma once

#include <algorithm>

#include "measure/harness.cuh"
#include "measure/kernels.cuh"

namespace onchip::cli {

/// A launch must be long enough that its overhead, staging and loading the indices take about 1%.
struct timing_budget {
  unsigned waves;
  double least_seconds;
  unsigned launches;
};

/// Several waves of blocks average over a stream with fast and slow parts. A pattern needs one.
inline constexpr timing_budget for_any_stream{16, 8e-3, 5};
inline constexpr timing_budget for_a_pattern{1, 2e-3, 3};

class lookup_timer {
 public:
  lookup_timer(const std::vector<std::uint32_t>& indices, const device& limits,
               timing_budget budget)
      : indices_(indices),
        on_device_(indices, stream),
        budget_(budget),
        chunks_(static_cast<unsigned>(limits.max_threads_per_sm) / block_threads *
                static_cast<unsigned>(limits.sm_count) * budget.waves),
        sums_(std::size_t{chunks_} * block_threads) {}

  template <bool Permutes = false, class Table, class T>
  [[nodiscard]] double lookups_per_second(const Table& table, const std::vector<T>& entries) const {
    const auto seconds = [&](const workload& load) {
      return watch_.seconds(
          [&] { launch({one_wave, block_threads, stream}, look_up<Permutes>{}, table, load); });
    };
    const auto mask = static_cast<unsigned>(Permutes ? entries.size() - 1 : 0);
    workload load{on_device_.data(), sums_.data(), on_device_.size() / 32, chunks_, 1, 0, mask};
    check(seconds, load, entries);
    for (double took = 0; (took = seconds(load)) < budget_.least_seconds;) {
      load.rounds = static_cast<unsigned>(load.rounds * 1.2 * budget_.least_seconds / took) + 1;
    }
    const double lookups = 1.0 * load.chunks * block_threads * workload::run_length * load.rounds;
    return lookups / median_of(budget_.launches, [&] { return seconds(load); });
  }

 private:
  template <class Run, class T>
  void check(const Run& run, workload load, const std::vector<T>& entries) const {
    load.chunks = std::max(load.chunks / 16, 1U);
    load.rounds = 3;
    sums_.clear();
    (void)run(load);
    const std::vector<unsigned> sums = sums_.first(std::size_t{load.chunks} * block_threads);
    bool right = true;
    for (unsigned id = 0; id < sums.size(); ++id) {
      unsigned expected = 0;
      for (unsigned k = 0; k < workload::run_length; ++k) {
        const unsigned index = indices_[load.position(id, k)];
        for (unsigned round = 0; round < load.rounds; ++round) {
          expected += checksum(entries[index ^ load.xor_mask(round)]);
        }
      }
      right &= sums[id] == expected;
    }
    check_result(right, "a wrong entry");
  }

  const std::vector<std::uint32_t>& indices_;
  table<unsigned> on_device_;
  timing_budget budget_;

  unsigned chunks_;
  result_buffer<unsigned> sums_;
  detail::stopwatch watch_{stream};
};

}  // namespace onchip::cli
