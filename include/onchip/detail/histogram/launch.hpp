// The host's side of `bincount` and `histogram`: divides the work into launches, and enqueues them.
#pragma once

#include <cstddef>
#include <onchip/detail/counters/placed.cuh>
#include <onchip/detail/counters/stores.cuh>
#include <onchip/detail/histogram/hashed_store.cuh>
#include <onchip/detail/histogram/kernel.cuh>
#include <onchip/detail/histogram/plan.hpp>
#include <onchip/detail/histogram/weight_sums.cuh>
#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/detail/runtime/scratch_pool.hpp>
#include <onchip/launch.cuh>
#include <type_traits>

namespace onchip::detail {

/// The representation of a counter. Counts take one word even for a 64-bit result, since a launch
/// has too few samples to fill it.
template <class Weight, class Result>
using sum_of_weights = std::conditional_t<
    std::is_same_v<Weight, unweighted>, word_sum<Result>,
    std::conditional_t<std::is_same_v<Weight, double>, compensated_sum,
                       std::conditional_t<is_real<Weight>, exact_float_sum, sum_for<Result>>>>;

/// A call whose arguments have been checked.
template <unsigned Channels, class Sample, class Weight, class Result, class Binning>
struct histogram_call {
  using sum = sum_of_weights<Weight, Result>;
  using total = typename sum::total;
  static constexpr bool is_weighted = !std::is_same_v<Weight, unweighted>;

  const Sample* samples;
  const Weight* weights;
  std::size_t count;
  Binning binning;
  Result* results;
  unsigned bins;  // of all channels
  bool adds;
  cudaStream_t stream;
  allocator_ref allocator;

  /// The most samples of one launch. Indices and a block's counts then fit in 32 bits.
  std::size_t batch = (std::size_t{1} << 30) / Channels * Channels;

  /// The most bins of one launch. Atomics on totals that stay in L2 are so much faster that it pays
  /// to read the samples again for each slice of the bins: on an H100, 2^24 bins take a third of
  /// the time. Slices also bound the scratch memory.
  unsigned slice = is_real<Weight> ? 1U << 20 : (24U << 20) / sizeof(Result);

  /// `plan(sizes)` gives the `histogram_plan` of each launch.
  template <class Plan>
  void enqueue(const Plan& plan) const {
    if (!adds && (count == 0 || !is_real<Weight>)) clear(results, bins);
    if (count == 0) return;
    buffer scratch;
    if constexpr (is_real<Weight>) {
      scratch = buffer(sizeof(total) * sum::total_words * min_of(bins, slice), stream,
                       allocator.is_default() ? allocator_ref(scratch_pool{}) : allocator);
    }
    for (std::size_t done = 0; done < count; done += batch) {
      const auto size = static_cast<unsigned>(min_of(batch, count - done));
      const sample_arrays arrays(samples + done, is_weighted ? weights + done : nullptr, size);
      for (unsigned first = 0; first < bins; first += slice) {
        const bin_range range{first, min_of(slice, bins - first)};
        const histogram_plan planned =
            plan(histogram_sizes{size, range.count, sum::words * sizeof(typename sum::word),
                                 sizeof(Sample), is_weighted});
        if constexpr (is_real<Weight>) {
          auto* const totals = static_cast<total*>(scratch.data());
          clear(totals, sum::total_words * range.count);
          accumulate(planned, arrays, range, totals);
          constexpr unsigned threads = round_sums<sum>::max_threads_per_block;
          launch({ceil_div(range.count, threads), threads, stream}, round_sums<sum>{}, totals,
                 range.count, results + first, adds || done != 0);
        } else {
          accumulate(planned, arrays, range, reinterpret_cast<total*>(results + first));
        }
      }
    }
  }

 private:
  template <class T>
  void clear(T* first, std::size_t size) const {
    check(cudaMemsetAsync(first, 0, size * sizeof(T), stream), "clear the histogram");
  }

  void accumulate(const histogram_plan& plan, const sample_arrays<Sample, Weight>& arrays,
                  bin_range range, total* totals) const {
    const auto run = [&](const auto& store, unsigned block_bins) {
      const dim3 grid(ceil_div(range.count, block_bins), plan.blocks);
      launch({grid, histogram_threads, stream}, histogram_kernel<Channels>{},
             placed_counters<Result, std::decay_t<decltype(store)>>(store, block_bins), arrays,
             binning, range);
    };
    const global_store<sum> global{totals, range.count};
    if (plan.is_hashed) {
      run(hashed_store<sum>{global, plan.block_bins}, range.count);
    } else {
      // Bytes and weights have no time for the instruction that padding takes.
      using store = shared_store<sum, (sizeof(Sample) > 1 && !is_weighted)>;
      run(store{global, plan.block_bins, plan.copies, plan.block_bins}, plan.block_bins);
    }
  }
};

}  // namespace onchip::detail
