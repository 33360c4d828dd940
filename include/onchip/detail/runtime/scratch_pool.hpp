// The default source of memory that one call needs for its own work.
#pragma once

#include <cstddef>
#include <mutex>
#include <onchip/detail/runtime/allocator.hpp>
#include <onchip/detail/runtime/context.hpp>
#include <vector>

namespace onchip::detail {

/// A stream-ordered allocator with a memory pool of its own on each device. CUDA's default pool
/// returns its memory to the system at every synchronisation, and mapping it again takes longer
/// than most kernels. That pool's threshold is the user's to set.
struct scratch_pool : pool_allocator {
  /// What a pool keeps between calls.
  static constexpr unsigned long long kept_bytes = 32 << 20;

  [[nodiscard]] static void* allocate(std::size_t bytes, cudaStream_t stream) {
    const relaxed_capture allowed;
    void* memory = nullptr;
    check_allocation(cudaMallocFromPoolAsync(&memory, bytes, pool_of(current_ordinal()), stream),
                     bytes);
    return memory;
  }

 private:
  /// A pool belongs to the device, and so outlasts `cudaDeviceReset`. The list is never destroyed,
  /// so that a call from the destructor of a static object is safe.
  static cudaMemPool_t pool_of(int ordinal) {
    static std::mutex lock;
    static auto& pools = *new std::vector<cudaMemPool_t>;
    const std::scoped_lock guard(lock);
    const auto index = static_cast<std::size_t>(ordinal);
    if (pools.size() <= index) pools.resize(index + 1);
    if (pools[index] == nullptr) {
      cudaMemPoolProps properties{};
      properties.allocType = cudaMemAllocationTypePinned;
      properties.location = {cudaMemLocationTypeDevice, ordinal};
      check(cudaMemPoolCreate(&pools[index], &properties), "create a memory pool");
      unsigned long long threshold = kept_bytes;
      check(cudaMemPoolSetAttribute(pools[index], cudaMemPoolAttrReleaseThreshold, &threshold),
            "set up a memory pool");
    }
    return pools[index];
  }
};

}  // namespace onchip::detail
