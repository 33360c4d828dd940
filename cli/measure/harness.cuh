// Helpers for the microbenchmarks: result buffers, checks, medians and bisection.
#pragma once

#include <chrono>
#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <stdexcept>
#include <string>
#include <vector>

namespace onchip::cli {

inline constexpr cudaStream_t stream = nullptr;

inline void check_result(bool right, const std::string& what) {
  if (!right) throw std::runtime_error("the GPU gave " + what + ", so its figures mean nothing");
}

/// Waits for the launches so far, and throws if one failed.
inline void synchronize(const char* action) {
  detail::check(cudaGetLastError(), action);
  detail::check(cudaStreamSynchronize(stream), action);
}

/// Device memory into which kernels write their results. It starts as zeros.
template <class T>
class result_buffer {
 public:
  explicit result_buffer(std::size_t size = 1) : memory_(size * sizeof(T), stream, {}) { clear(); }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.data()); }

  void clear() const {
    detail::check(cudaMemsetAsync(data(), 0, memory_.bytes(), stream), "clear a result");
  }

  /// `first` and `value` wait for the launches so far.
  [[nodiscard]] std::vector<T> first(std::size_t count) const {
    synchronize("run an experiment");
    std::vector<T> values(count);
    detail::check(cudaMemcpy(values.data(), data(), count * sizeof(T), cudaMemcpyDeviceToHost),
                  "read a result");
    return values;
  }
  [[nodiscard]] T value() const { return first(1)[0]; }

 private:
  detail::buffer memory_;
};

template <class Sample>
double median_of(unsigned count, const Sample& sample) {
  detail::samples all;
  while (all.count() < count) all.add(sample());
  return all.median();
}

template <class Work>
double host_seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Finds by bisection the largest size at which `works` holds. It must hold at all smaller sizes.
template <class Works>
unsigned largest_passing(const Works& works, unsigned least, unsigned too_many) {
  if (!works(least) || works(too_many)) {
    throw std::runtime_error(detail::text("a limit of this GPU is not between ", least, " and ",
                                          too_many, ", where the probe looks for it"));
  }
  while (too_many - least > 1) {
    const unsigned middle = least + (too_many - least) / 2;
    (works(middle) ? least : too_many) = middle;
  }
  return least;
}

}  // namespace onchip::cli
