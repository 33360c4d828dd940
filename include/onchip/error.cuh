// The exceptions that onchip throws.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace onchip {

/// Any failure. `what()` gives the request, the limit and the remedy.
class error : public std::runtime_error {
 public:
  error(cudaError_t code, const std::string& message)
      : std::runtime_error("onchip: " + message), code_(code) {}

  /// What CUDA returned, or would have returned had the request reached it.
  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// A request that another placement or size could meet. Nothing was enqueued, so the stream and a
/// capture on it are intact. `tune` notes a refusal and goes on to the next candidate.
class refusal : public error {
 public:
  using error::error;
};

}  // namespace onchip
