// Caches each kernel's handle, limits and occupancy. Querying the runtime at every launch would
// make a launch 22% slower.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <onchip/detail/core/attributes.cuh>

namespace onchip::detail {

struct kernel_info {
  const void* kernel;
  unsigned long long context;  // 0 in a free slot
  cudaFunction_t handle;
  unsigned max_dynamic_bytes;  // the limit that the opt-in has set
  unsigned max_threads;
  int ptx_version;  // 90 if it was compiled for compute_90
  // The block size and bytes of the last occupancy query in `resident_blocks`, and its result.
  unsigned occupancy_threads;
  unsigned occupancy_bytes;
  unsigned blocks_per_sm;
};

/// A hash table with linear probing. It is thread-local, and so needs no lock. It has no
/// destructor, so that a launch from the destructor of a static object is safe.
///
/// The key is the kernel's address, not its type: one template launched from two files can be two
/// kernels. The key includes the context, because an opt-in holds in one context only.
class kernel_cache {
 public:
  ONCHIP_LOCAL static kernel_cache& of_this_thread() {
    static thread_local kernel_cache cache;
    return cache;
  }

  kernel_info* find(const void* kernel, unsigned long long context) {
    kernel_info& found = slot(kernel, context);
    return found.context != 0 ? &found : nullptr;
  }

  kernel_info& insert(const kernel_info& info) {
    if (used_ == capacity * 3 / 4) *this = {};
    ++used_;
    return slot(info.kernel, info.context) = info;
  }

 private:
  static constexpr std::size_t capacity = 251;  // prime, since kernels' addresses are aligned

  kernel_info& slot(const void* kernel, unsigned long long context) {
    auto at = (reinterpret_cast<std::uintptr_t>(kernel) + context) % capacity;
    while (slots_[at].context != 0 &&
           (slots_[at].kernel != kernel || slots_[at].context != context)) {
      at = (at + 1) % capacity;
    }
    return slots_[at];
  }

  kernel_info slots_[capacity] = {};
  std::size_t used_ = 0;
};

}  // namespace onchip::detail
