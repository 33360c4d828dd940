// Copies host values to the device as kernel parameters.
//
// cudaMemcpyAsync may read its source after it returns, and a captured one reads it at every
// replay. A launch copies its parameters at once, and a graph keeps its own copy of them. So the
// caller may reuse its buffer on return, even if the buffer is pinned or the stream is capturing.
#pragma once

#include <cstddef>
#include <cstring>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/table/upload_kernel.cuh>

namespace onchip::detail {

/// The bytes that `upload` writes for a request of `bytes`.
constexpr std::size_t padded_upload_bytes(std::size_t bytes) {
  return (bytes + sizeof(uint4) - 1) / sizeof(uint4) * sizeof(uint4);
}

template <std::size_t ChunkBytes>
void upload_in_chunks(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  constexpr unsigned threads = 32;  // divergent parameter reads serialise, so use many SMs
  upload_chunk<ChunkBytes> next{};
  for (std::size_t done = 0; done < bytes; done += ChunkBytes) {
    const std::size_t size = bytes - done < ChunkBytes ? bytes - done : ChunkBytes;
    std::memcpy(next.words, static_cast<const char*>(from) + done, size);
    const auto words = static_cast<unsigned>(padded_upload_bytes(size) / sizeof(uint4));
    check(enqueue(upload_kernel<ChunkBytes>, {(words + threads - 1) / threads, threads, 0, stream},
                  next, static_cast<uint4*>(to) + done / sizeof(uint4), words),
          "upload the values");
  }
}

/// Uploads at most `MaxBytes`. A launch copies a whole chunk, so a short upload uses a small chunk.
template <std::size_t MaxBytes>
void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  constexpr std::size_t small_chunk = 2048;
  constexpr std::size_t large_chunk = 32736;  // the parameter limit, less the other parameters
  if constexpr (MaxBytes > small_chunk) {
    if (bytes > small_chunk) {
      upload_in_chunks<large_chunk>(to, from, bytes, stream);
      return;
    }
  }
  upload_in_chunks<(MaxBytes > small_chunk ? small_chunk : padded_upload_bytes(MaxBytes))>(
      to, from, bytes, stream);
}

}  // namespace onchip::detail
