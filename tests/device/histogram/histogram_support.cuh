// What the tests of `bincount` and `histogram` share.
#pragma once

#include <cstdint>
#include <limits>

#include "support.cuh"

using cuda::std::span;
using testing::ElementsAre;
namespace outside = onchip::outside;

/// A device array that converts to spans. It starts `skipped` elements into its allocation.
template <class T>
class spanned {
 public:
  explicit spanned(const std::vector<T>& values, std::size_t skipped = 0)
      : memory_(skipped + values.size()), all_(memory_.data() + skipped, values.size()) {
    if (values.empty()) return;
    cuda_check(cudaMemcpy(all_.data(), values.data(), all_.size_bytes(), cudaMemcpyHostToDevice));
    cuda_check(cudaDeviceSynchronize());
  }

  /// Starts with every bit set.
  explicit spanned(std::size_t size) : memory_(size), all_(memory_.data(), size) {}

  span<T> operator*() const { return all_; }

  [[nodiscard]] std::vector<T> read() const {
    return memory_.read(static_cast<std::size_t>(all_.data() - memory_.data()), all_.size());
  }

 private:
  device_array<T> memory_;
  span<T> all_;
};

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
