// The exceptions that onchip throws.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <onchip/detail/core/attributes.cuh>
#include <stdexcept>
#include <string>
#include <type_traits>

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

namespace detail {

template <class Part>
void append(std::string& message, const Part& part) {
  if constexpr (std::is_integral_v<Part>) {
    message += std::to_string(part);
  } else {
    message += part;
  }
}

/// Joins strings and integers; `<sstream>` would cost every user compile time.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string message;
  (detail::append(message, parts), ...);
  return message;
}

ONCHIP_LOCAL inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // The exception is the report. Left set, the error would be blamed on the user's next launch.
  (void)cudaGetLastError();
  throw error(status, text("cannot ", action, ": ", cudaGetErrorString(status), " (",
                           cudaGetErrorName(status), ")"));
}

/// What a failed `<<<>>>` has left since `cudaPeekAtLastError` gave `earlier`.
ONCHIP_LOCAL inline cudaError_t error_since(cudaError_t earlier) {
  const cudaError_t now = cudaPeekAtLastError();
  return now == earlier ? cudaSuccess : now;
}

ONCHIP_LOCAL inline void check_allocation(cudaError_t status, std::size_t bytes) {
  if (status == cudaSuccess) return;
  check(status, text("allocate ", bytes, " bytes of device memory").c_str());
}

/// Narrows a size of any integer type, so that a negative or huge one cannot wrap to a valid one.
template <class Integer>
constexpr unsigned checked_size(Integer value, unsigned least, unsigned most, const char* what) {
  static_assert(std::is_integral_v<Integer>, "onchip: a size or a count must be an integer");
  const auto wide = static_cast<unsigned long long>(value);  // a negative value becomes huge
  if (wide < least || wide > most) {
    throw error(cudaErrorInvalidValue,
                text(what, " is ", value, ", but must be from ", least, " to ", most));
  }
  return static_cast<unsigned>(wide);
}

}  // namespace detail
}  // namespace onchip
