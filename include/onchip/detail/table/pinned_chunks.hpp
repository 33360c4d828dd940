// A few chunks of pinned memory for each context, through which long uploads pass.
#pragma once

#include <cstddef>
#include <cstring>
#include <mutex>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>

namespace onchip::detail {

/// Chunks are never freed, since `cudaFreeHost` waits for the device; they die with their context.
class pinned_chunks {
 public:
  static constexpr std::size_t chunk_bytes = 1 << 20;

  /// Copies `from` into a chunk, and enqueues a copy of the chunk to `to`. It never waits: if no
  /// chunk is free, it does nothing and returns false. The stream must not be capturing.
  static bool try_upload(void* to, const void* from, std::size_t bytes, cudaStream_t stream) {
    const relaxed_capture relaxed;
    chunk* const taken = take();
    if (taken == nullptr) return false;
    // After an error the chunk stays taken, since a copy may still read it.
    for (std::size_t done = 0; done < bytes; done += piece_bytes) {
      const std::size_t size = min_of(bytes - done, piece_bytes);
      std::memcpy(taken->data + done, static_cast<const char*>(from) + done, size);
      check(cudaMemcpyAsync(static_cast<char*>(to) + done, taken->data + done, size,
                            cudaMemcpyHostToDevice, stream),
            "upload the values");
    }
    check(cudaEventRecord(taken->copied.get(), stream), "upload the values");
    const std::scoped_lock guard(all().lock);
    taken->is_taken = false;
    return true;
  }

 private:
  static constexpr int max_chunks = 4;

  /// The GPU copies one piece while the host fills the next.
  static constexpr std::size_t piece_bytes = 256 << 10;

  struct chunk {
    char* data;
    chunk* next;
    bool is_taken = true;
    event copied{};
    unsigned long long context = context_id();
  };

  struct list {
    std::mutex lock;
    chunk* first = nullptr;
  };

  /// The list is never destroyed, so that an upload from the destructor of a static object is safe.
  ONCHIP_LOCAL static list& all() {
    static list& chunks = *new list;
    return chunks;
  }

  static chunk* take() {
    const unsigned long long context = context_id();
    std::unique_lock<std::mutex> held(all().lock);
    int count = 0;
    for (chunk* one = all().first; one != nullptr; one = one->next) {
      if (one->context != context) continue;
      ++count;
      if (one->is_taken || cudaEventQuery(one->copied.get()) != cudaSuccess) continue;
      one->is_taken = true;
      return one;
    }
    if (count >= max_chunks) return nullptr;
    // The list gets the chunk before its memory, which is slow to allocate. If there is none, the
    // chunk stays taken.
    chunk* const added = all().first = new chunk{nullptr, all().first};
    held.unlock();
    const cudaError_t earlier = cudaPeekAtLastError();
    if (cudaHostAlloc(&added->data, chunk_bytes, cudaHostAllocDefault) == cudaSuccess) return added;
    if (earlier == cudaSuccess) (void)cudaGetLastError();
    return nullptr;
  }
};

}  // namespace onchip::detail
