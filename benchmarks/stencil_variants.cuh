// The variants of one stencil case, on the same arrays and from the same start.
#pragma once

#include <algorithm>
#include <cstring>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/stencil.cuh>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "device_array.cuh"
#include "graph.cuh"
#include "step_kernel.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {

/// From 0 to 1.
template <class T>
std::vector<T> random_cells(int width, int height) {
  std::minstd_rand random(1);
  std::vector<T> values(static_cast<std::size_t>(width) * static_cast<std::size_t>(height));
  for (T& value : values) value = static_cast<T>(random() % (1 << 24)) / (1 << 24);
  return values;
}

/// Collects the variants of one case. All must give the same bits as the first.
template <class T>
class variant_set {
 public:
  variant_set(int width, int height, unsigned steps)
      : variant_set(width, height, steps, random_cells<T>(width, height)) {}

  /// `start` may hold several planes of that size.
  variant_set(int width, int height, unsigned steps, const std::vector<T>& start)
      : width_(width),
        height_(height),
        steps_(steps),
        cells_(start.size()),
        start_(start),
        arrays_{device_array<T>(cells_), device_array<T>(cells_)} {}

  /// A stencil works on array 0, and a plain kernel alternates between both.
  [[nodiscard]] T* data(unsigned array = 0) const { return arrays_[array % 2].data(); }
  [[nodiscard]] std::vector<T> read(unsigned array) const { return arrays_[array % 2].read(); }

  [[nodiscard]] field<T> plane(int index) const {
    return {data() + std::ptrdiff_t{index} * width_ * height_, width_, height_};
  }

  [[nodiscard]] const device_array<T>& start() const { return start_; }

  /// Adds graphs with 1, 2 and 4 rows for each thread. `rule_of(step)` is the kernel's rule.
  template <int Radius, int Cells, class RuleOf>
  void add_graphs(RuleOf rule_of) {
    add_graph<Radius, Cells, 1>(rule_of);
    if (height_ % 2 == 0) add_graph<Radius, Cells, 2>(rule_of);
    if (height_ % 4 == 0) add_graph<Radius, Cells, 4>(rule_of);
  }

  template <class Run, class Result>
  void add(const std::string& variant, const Run& run, Result result) {
    for (const device_array<T>& one : arrays_) {
      cuda_check(cudaMemcpyAsync(one.data(), start_.data(), cells_ * sizeof(T), cudaMemcpyDefault,
                                 stream));
    }
    run();
    const std::vector<T> got = result();
    if (wanted_.empty()) wanted_ = got;
    if (std::memcmp(got.data(), wanted_.data(), cells_ * sizeof(T)) != 0) {
      throw std::runtime_error("a stencil gave a wrong result in " + variant);
    }
    add_unchecked(variant, run);
  }

  /// For a baseline that only moves as many bytes.
  template <class Run>
  void add_unchecked(const std::string& variant, const Run& run) {
    contenders_.push_back({variant, [this, run] { return watch_.seconds(run); }});
  }

  template <class Run>
  void add(const std::string& variant, const Run& run) {
    add(variant, run, [this] { return arrays_[0].read(); });
  }

  /// Adds `make()`'s stencil under its default plan and after `tune`, and times all variants.
  template <class Make>
  [[nodiscard]] std::vector<timing> best_times_with(const Make& make) {
    auto ours = make();
    auto tuned = make();
    add("onchip", [&] { ours.run(steps_, stream); });
    tuned.tune(stream);
    add("tuned", [&] { tuned.run(steps_, stream); });
    const std::vector<timing> times = best_times();
    ours.check();
    tuned.check();
    return times;
  }

  /// Among variants with the same name, only the fastest is reported.
  [[nodiscard]] std::vector<timing> best_times() const {
    std::vector<timing> best;
    for (const timing& one : medians(contenders_, cells_ * steps_ > 10'000'000'000 ? 3 : 11)) {
      if (best.empty() || best.back().variant != one.variant) best.push_back(one);
      best.back().seconds = std::min(best.back().seconds, one.seconds);
    }
    return best;
  }

  cudaStream_t stream = cudaStreamPerThread;

 private:
  template <int Radius, int Cells, int Rows, class RuleOf>
  void add_graph(RuleOf rule_of) {
    const dim3 blocks(static_cast<unsigned>(width_ / Cells + 63) / 64,
                      static_cast<unsigned>(height_ / Rows + 3) / 4);
    const auto record = [&] {
      for (unsigned t = 0; t < steps_; ++t) {
        step_kernel<T, Radius, Cells, Rows><<<blocks, dim3(64, 4), 0, stream>>>(
            arrays_[t % 2].data(), arrays_[1 - t % 2].data(), width_, height_, rule_of(t));
      }
    };
    add("graph", graph_of(stream, record), [this] { return arrays_[steps_ % 2].read(); });
  }

  int width_;
  int height_;
  unsigned steps_;
  std::size_t cells_;
  device_array<T> start_;
  device_array<T> arrays_[2];
  detail::stopwatch watch_{stream};
  std::vector<T> wanted_;
  std::vector<contender> contenders_;
};

}  // namespace onchip::benchmarks
