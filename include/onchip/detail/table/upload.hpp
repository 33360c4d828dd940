// Copies host values to the device, so that the caller may reuse its buffer on return.
//
// cudaMemcpyAsync may read its source after it returns, or wait for the stream, and a captured one
// reads its source at every replay. A launch copies its parameters at once, and a graph keeps its
// own copy of them. So the values are sent as kernel parameters. That is three times as slow as a
// copy, so outside capture an upload of more than 2 KB goes through pinned memory of onchip's own.
#pragma once

#include <cstddef>
#include <cstring>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/table/pinned_chunks.hpp>
#include <onchip/detail/table/upload_kernel.cuh>

namespace onchip::detail {

/// The most bytes that `upload` writes for a request of `bytes`.
constexpr std::size_t padded_upload_bytes(std::size_t bytes) {
  return (bytes + sizeof(uint4) - 1) / sizeof(uint4) * sizeof(uint4);
}

template <std::size_t ChunkBytes>
void upload_in_chunks(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  constexpr unsigned threads = 32;  // divergent parameter reads serialise, so use many SMs
  upload_chunk<ChunkBytes> next{};
  for (std::size_t done = 0; done < bytes; done += ChunkBytes) {
    const std::size_t size = min_of(bytes - done, ChunkBytes);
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
      const bool may_pin = capture_id(stream) == 0;
      for (std::size_t done = 0; done < bytes; done += pinned_chunks::chunk_bytes) {
        void* const part = static_cast<char*>(to) + done;
        const void* const values = static_cast<const char*>(from) + done;
        const std::size_t size = min_of(bytes - done, pinned_chunks::chunk_bytes);
        if (may_pin && pinned_chunks::try_upload(part, values, size, stream)) continue;
        upload_in_chunks<large_chunk>(part, values, size, stream);
      }
      return;
    }
  }
  upload_in_chunks<(MaxBytes > small_chunk ? small_chunk : padded_upload_bytes(MaxBytes))>(
      to, from, bytes, stream);
}

}  // namespace onchip::detail
