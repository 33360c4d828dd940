// Turns the status of a CUDA call into an exception.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/errors.hpp>

namespace onchip::detail {

ONCHIP_LOCAL inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  // Clear the error, or the user's next launch would appear to have caused it.
  (void)cudaGetLastError();
  throw error(status, text("cannot ", action, ": ", cudaGetErrorString(status), " (",
                           cudaGetErrorName(status), ")"));
}

/// The error that a `<<<>>>` launch has raised since `cudaPeekAtLastError` returned `earlier`.
ONCHIP_LOCAL inline cudaError_t error_since(cudaError_t earlier) {
  const cudaError_t now = cudaPeekAtLastError();
  return now == earlier ? cudaSuccess : now;
}

ONCHIP_LOCAL inline void check_allocation(cudaError_t status, std::size_t bytes) {
  if (status == cudaSuccess) return;
  check(status, text("allocate ", bytes, " bytes of device memory").c_str());
}

}  // namespace onchip::detail
