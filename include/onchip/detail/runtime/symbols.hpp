// Recognises a `__constant__` or `__device__` array that host code names.
//
// On the host such a name refers to a placeholder of zeros, which only identifies the symbol to the
// runtime. Reading it compiles with no warning.
#pragma once

#include <cstddef>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/text.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/error.cuh>

namespace onchip::detail {

/// The device address of the symbol that `values` stands for, or null if it is no symbol.
ONCHIP_LOCAL inline const void* find_symbol(const void* values, std::size_t bytes) {
  const bool had_error = cudaPeekAtLastError() != cudaSuccess;
  std::size_t size = 0;
  if (cudaGetSymbolSize(&size, values) != cudaSuccess) {
    if (!had_error) (void)cudaGetLastError();
    return nullptr;
  }
  if (size < bytes) {
    throw error(cudaErrorInvalidValue, text("the values are a __constant__ or __device__ array of ",
                                            size, " bytes, but ", bytes, " are needed"));
  }
  void* address = nullptr;
  check(cudaGetSymbolAddress(&address, values), "find the symbol");
  return address;
}

/// A shared library's runtime knows only its own symbols; see core/attributes.cuh. So code that is
/// inlined in the user's takes the address of `find_symbol`, and hands it to the functions below.
using symbol_finder = const void* (*)(const void*, std::size_t);

/// `find`, for memory that the host can read. The runtime reports an address that is no symbol as
/// an error, which tools show, so it is asked only about zeros.
inline const void* symbol_behind(symbol_finder find, const void* values, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i) {
    if (static_cast<const unsigned char*>(values)[i] != 0) return nullptr;
  }
  return find(values, bytes);
}

/// If `values` stands for a symbol, waits for the device and copies the symbol's bytes to the host.
inline bool fetch_if_symbol(symbol_finder find, void* to, const void* values, std::size_t bytes) {
  const void* const address = symbol_behind(find, values, bytes);
  if (address == nullptr) return false;
  wait_for_device();
  const relaxed_capture allowed;
  const private_stream stream;
  check(cudaMemcpyAsync(to, address, bytes, cudaMemcpyDefault, stream.get()), "read the symbol");
  check(cudaStreamSynchronize(stream.get()), "read the symbol");
  return true;
}

inline cudaMemoryType memory_type_of(const void* values) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, values), "find the values");
  return attributes.type;
}

/// `values`, which may be in any memory, or the device address of the symbol that it stands for.
inline const void* resolve_symbol(symbol_finder find, const void* values, std::size_t bytes) {
  if (memory_type_of(values) != cudaMemoryTypeUnregistered) return values;
  const void* const address = find(values, bytes);
  return address != nullptr ? address : values;
}

}  // namespace onchip::detail
