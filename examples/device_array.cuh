// Helpers that the examples, tests and benchmarks share: checked calls and device memory.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <stdexcept>
#include <vector>

inline void cuda_check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorName(status));
}

/// A device array. Every member synchronises the device, so it is ordered with work on any stream.
template <class T>
class device_array {
 public:
  /// Starts with every bit set, so that an element that was never written stands out.
  explicit device_array(std::size_t size) : size_(size) {
    cuda_check(cudaMalloc(&data_, size * sizeof(T)));
    poison();
  }

  explicit device_array(const std::vector<T>& values) : device_array(values.size()) {
    cuda_check(cudaMemcpy(data_, values.data(), size_ * sizeof(T), cudaMemcpyHostToDevice));
    cuda_check(cudaDeviceSynchronize());
  }

  device_array(const device_array&) = delete;
  device_array& operator=(const device_array&) = delete;
  ~device_array() { (void)cudaFree(data_); }

  [[nodiscard]] T* data() const { return data_; }

  void poison() const {
    cuda_check(cudaDeviceSynchronize());
    cuda_check(cudaMemset(data_, 0xff, size_ * sizeof(T)));
    cuda_check(cudaDeviceSynchronize());
  }

  [[nodiscard]] std::vector<T> read(std::size_t first, std::size_t count) const {
    std::vector<T> values(count);
    cuda_check(cudaDeviceSynchronize());
    cuda_check(cudaMemcpy(values.data(), data_ + first, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }

  [[nodiscard]] std::vector<T> read() const { return read(0, size_); }

 private:
  T* data_ = nullptr;
  std::size_t size_;
};
