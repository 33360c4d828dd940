// Copies host values to the device as kernel parameters.
//
// cudaMemcpyAsync may read its source after it returns, and a captured one reads it at every
// replay. A launch takes its parameters at once, and a graph keeps its own copy of them. So the
// caller's buffer is free on return, whether it is pinned or not and captured or not.
#pragma once

#include <cstddef>
#include <cstring>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/table/upload_kernel.cuh>
#include <onchip/error.cuh>

namespace onchip::detail {

/// The bytes that `upload` writes for a request of `bytes`.
constexpr std::size_t upload_room(std::size_t bytes) {
  return (bytes + sizeof(uint4) - 1) / sizeof(uint4) * sizeof(uint4);
}

template <std::size_t ChunkBytes>
void upload_in_chunks(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  constexpr unsigned threads = 32;  // a warp reads parameters lane by lane, so spread the warps
  upload_chunk<ChunkBytes> next{};
  for (std::size_t done = 0; done < bytes; done += ChunkBytes) {
    const std::size_t size = bytes - done < ChunkBytes ? bytes - done : ChunkBytes;
    std::memcpy(next.words, static_cast<const char*>(from) + done, size);
    const auto words = static_cast<unsigned>(upload_room(size) / sizeof(uint4));
    check(enqueue(upload_kernel<ChunkBytes>, {(words + threads - 1) / threads, threads, 0, stream},
                  next, static_cast<uint4*>(to) + done / sizeof(uint4), words),
          "upload the values");
  }
}

/// Uploads at most `MaxBytes`. Every launch carries a whole parcel, so few bytes take a small one.
template <std::size_t MaxBytes>
void upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
  constexpr std::size_t little = 2048;
  constexpr std::size_t large = 32736;  // all that a launch carries beside the other parameters
  if constexpr (MaxBytes > little) {
    if (bytes > little) {
      upload_in_chunks<large>(to, from, bytes, stream);
      return;
    }
  }
  upload_in_chunks<(MaxBytes > little ? little : upload_room(MaxBytes))>(to, from, bytes, stream);
}

}  // namespace onchip::detail
