// Host memory that a running kernel reads and writes.
#pragma once

#include <cstddef>
#include <mutex>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/text.hpp>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/error.cuh>
#include <utility>
#include <vector>

namespace onchip::detail {

/// It is never freed, since `cudaFreeHost` waits for every kernel on the device. A block that is
/// given back serves the next request that fits it, and goes with its context.
struct mapped_memory {
  void* data = nullptr;
  std::size_t bytes = 0;
  unsigned long long context = 0;

  static mapped_memory take(std::size_t wanted) {
    mapped_memory found{nullptr, 1U << 16, context_id()};
    while (found.bytes < wanted) found.bytes *= 2;
    {
      const std::scoped_lock alone(spares().lock);
      std::vector<mapped_memory>& blocks = spares().blocks;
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

  /// Only once no kernel can touch it.
  void give_back() const {
    const std::scoped_lock alone(spares().lock);
    spares().blocks.push_back(*this);
  }

 private:
  struct pool {
    std::mutex lock;
    std::vector<mapped_memory> blocks;
  };

  /// Never destroyed, so that a static owner may outlive it. It is hidden as the kernel cache is.
  ONCHIP_LOCAL static pool& spares() {
    static pool& all = *new pool;
    return all;
  }
};

}  // namespace onchip::detail
