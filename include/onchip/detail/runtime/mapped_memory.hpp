// A pool of pinned, mapped (zero-copy) host memory, which a running kernel reads and writes.
#pragma once

#include <cstddef>
#include <mutex>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <utility>
#include <vector>

namespace onchip::detail {

/// A block of the pool. Blocks are never freed, since `cudaFreeHost` waits for every kernel on the
/// device. A returned block is reused for a request of its size class, and dies with its context.
struct mapped_memory {
  void* data = nullptr;
  std::size_t bytes = 0;
  unsigned long long context = 0;

  static mapped_memory acquire(std::size_t wanted) {
    mapped_memory found{nullptr, 1U << 16, context_id()};
    while (found.bytes < wanted) found.bytes *= 2;
    {
      const std::scoped_lock guard(free_list().lock);
      std::vector<mapped_memory>& blocks = free_list().blocks;
      for (mapped_memory& spare : blocks) {
        if (spare.bytes != found.bytes || spare.context != found.context) continue;
        found = std::exchange(spare, blocks.back());
        blocks.pop_back();
        return found;
      }
    }
    check(cudaHostAlloc(&found.data, found.bytes, cudaHostAllocMapped),
          text("allocate ", found.bytes, " bytes of pinned memory").c_str());
    return found;
  }

  /// Returns the block to the pool. No kernel may access it any longer.
  void release() const {
    const std::scoped_lock guard(free_list().lock);
    free_list().blocks.push_back(*this);
  }

 private:
  struct pool {
    std::mutex lock;
    std::vector<mapped_memory> blocks;
  };

  /// The pool is never destroyed, so that the destructor of a static object can still return a
  /// block. Each shared library has its own pool, as it has its own CUDA runtime.
  ONCHIP_LOCAL static pool& free_list() {
    static pool& all = *new pool;
    return all;
  }
};

}  // namespace onchip::detail
