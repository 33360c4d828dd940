// What the tests of `bincount` and `histogram` share.
#pragma once

#include <cstdint>
#include <limits>

#include "spanned.cuh"
#include "support.cuh"

using testing::ElementsAre;
namespace outside = onchip::outside;

/// Half of the samples are in runs of one value, and the others are anywhere below `end`.
template <class Sample>
std::vector<Sample> skewed_samples(std::size_t count, unsigned end) {
  std::vector<Sample> samples;
  for (const unsigned word : random_words(count, end)) {
    const std::size_t hot = (samples.size() / 1000 * 7 + 3) % end;
    samples.push_back(static_cast<Sample>(word % 2 == 0 ? hot : word / 2 % end));
  }
  return samples;
}

/// Each store, with parts, copies and too few slots. They suit any number of bins up to 128.
inline std::vector<onchip::detail::histogram_plan> forced_plans(unsigned bins) {
  return {{false, bins, 4, 1}, {false, bins / 2 + 1, 1, 2}, {true, bins / 4 + 1, 1, 2}};
}

/// `bincount` with `outside::ignore`, as a call whose batch, slice and plan a test can set.
template <class Samples, class Weight, class Results>
auto ignoring_call(Samples samples, span<Weight> weights, Results results, cudaStream_t stream) {
  namespace detail = onchip::detail;
  return detail::checked_call(
      detail::as_samples(samples), span<const Weight>(weights), detail::as_results(results),
      [](unsigned bins) { return detail::direct_binning<outside::ignore_t>{bins}; }, stream);
}

template <class Call>
void enqueue_as(const Call& call, const onchip::detail::histogram_plan& plan) {
  call.enqueue([&](const auto& /*sizes*/) { return plan; });
}
