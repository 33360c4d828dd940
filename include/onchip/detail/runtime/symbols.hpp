// Recognises a `__constant__` or `__device__` array that host code names.
//
// On the host such a name refers to a zero-filled shadow variable, which only identifies the symbol
// to the runtime. Reading the shadow compiles with no warning, and gives the wrong values.
#pragma once

#include <cstddef>
#include <cstring>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>

namespace onchip::detail {

/// The device address of the symbol whose shadow is `values`, or null if `values` is no shadow.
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
/// inlined into the user's library takes the address of `find_symbol`, and passes it down.
using symbol_finder = const void* (*)(const void*, std::size_t);

/// Calls `find` for host-readable memory, but only if that is all zeros. The runtime reports an
/// address that is no symbol as an API error, which CUDA's debugging tools would show.
inline const void* find_symbol_if_zeros(symbol_finder find, const void* values, std::size_t bytes) {
  // All are zero if the first is, and each equals the next.
  const auto* const first = static_cast<const unsigned char*>(values);
  const bool is_zeros = bytes != 0 && *first == 0 && std::memcmp(first, first + 1, bytes - 1) == 0;
  return is_zeros ? find(values, bytes) : nullptr;
}

/// Waits for the device, and copies from its memory to the host's.
inline void fetch(void* to, const void* address, std::size_t bytes) {
  wait_for_device();
  const relaxed_capture relaxed;
  const private_stream stream;
  check(cudaMemcpyAsync(to, address, bytes, cudaMemcpyDefault, stream.get()), "read the values");
  check(cudaStreamSynchronize(stream.get()), "read the values");
}

/// If `values` is a symbol's shadow, fetches the symbol to `to`.
inline bool fetch_if_symbol(symbol_finder find, void* to, const void* values, std::size_t bytes) {
  const void* const address = find_symbol_if_zeros(find, values, bytes);
  if (address != nullptr) fetch(to, address, bytes);
  return address != nullptr;
}

inline cudaMemoryType memory_type_of(const void* values) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, values), "find the values");
  return attributes.type;
}

/// Maps a symbol's shadow to its device address. Any other pointer, to any memory, is unchanged.
inline const void* resolve_symbol(symbol_finder find, const void* values, std::size_t bytes) {
  if (memory_type_of(values) != cudaMemoryTypeUnregistered) return values;
  const void* const address = find(values, bytes);
  return address != nullptr ? address : values;
}

}  // namespace onchip::detail
