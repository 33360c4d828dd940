// Device arrays for the functions that take spans and device vectors.
#pragma once

#include <cuda/std/span>
#include <vector>

#include "device_array.cuh"

using cuda::std::span;

/// `*array` is its span, which starts `skipped` elements into its allocation.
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

/// Has the members by which onchip recognises RMM's `device_uvector`.
template <class T>
class stream_ordered_vector {
 public:
  using value_type = T;

  explicit stream_ordered_vector(const std::vector<T>& values)
      : memory_(values), size_(values.size()) {}

  [[nodiscard]] T* data() { return memory_.data(); }
  [[nodiscard]] const T* data() const { return memory_.data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] static cudaStream_t stream() { return nullptr; }

 private:
  device_array<T> memory_;
  std::size_t size_;
};
