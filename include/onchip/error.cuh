// The exceptions that onchip throws.
#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace onchip {

/// The base of all of onchip's exceptions. `what()` gives the request, the limit and the remedy.
class error : public std::runtime_error {
 public:
  error(cudaError_t code, const std::string& message)
      : std::runtime_error("onchip: " + message), code_(code) {}

  /// The code that CUDA returned, or would have returned had onchip made the call.
  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// A request was rejected, but another placement or size could succeed. Nothing was enqueued, so
/// the stream and any capture stay valid. `tune` records a refusal and tries the next candidate.
class refusal : public error {
 public:
  using error::error;
};

}  // namespace onchip
