// How much dynamic shared memory a kernel can have, and the opt-in that it needs above 48 KB.
#pragma once

#include <cstddef>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/shared/kernel_cache.hpp>
#include <onchip/device.cuh>

namespace onchip {
namespace detail {

ONCHIP_LOCAL inline cudaFuncAttributes attributes_of(const void* kernel) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel), "query the kernel");
  return attributes;
}

}  // namespace detail

/// The shared memory limits of one kernel on one device, exact to the byte.
class budget {
 public:
  /// The budget of a `__global__` function on the current device.
  template <class... Parameters>
  __forceinline__ explicit budget(void (*kernel)(Parameters...))
      : budget(device::current(),
               detail::attributes_of(reinterpret_cast<const void*>(kernel)).sharedSizeBytes) {}

  /// The budget for the given limits and static size. This constructor needs no GPU.
  budget(const device& limits, std::size_t static_bytes)
      : limits_(limits),
        static_bytes_(detail::checked_size(static_bytes, 0, 0x7fffffff, "the static size")) {}

  /// The size of the kernel's `__shared__` variables.
  [[nodiscard]] std::size_t static_bytes() const { return static_bytes_; }

  /// The shared memory that CUDA reserves for each resident block.
  [[nodiscard]] std::size_t reserved_bytes() const { return limits_.reserved_bytes_per_block; }

  /// The most dynamic shared memory with which `blocks_per_sm` blocks fit an SM. Threads and
  /// registers may limit occupancy further. Throws if even 0 dynamic bytes do not fit.
  template <class Integer = int>
  [[nodiscard]] std::size_t max_dynamic_bytes(Integer blocks_per_sm = 1) const {
    const unsigned blocks =
        detail::checked_size(blocks_per_sm, 1, static_cast<unsigned>(limits_.max_blocks_per_sm),
                             "the number of blocks on an SM");
    const std::size_t unit = limits_.compute_capability >= 80 ? 128 : 256;  // cuda_occupancy.h
    std::size_t share = limits_.shared_bytes_per_sm / blocks / unit * unit;
    if (share > limits_.shared_bytes_per_block + reserved_bytes()) {
      share = limits_.shared_bytes_per_block + reserved_bytes();
    }
    if (static_bytes_ + reserved_bytes() > share) {
      throw refusal(
          cudaErrorInvalidValue,
          detail::text("with ", blocks, " on an SM a block has ", share,
                       " bytes of shared memory, but needs ", static_bytes_, " static and ",
                       reserved_bytes(), " reserved bytes. Ask for fewer blocks or static bytes"));
    }
    return share - reserved_bytes() - static_bytes_;
  }

  /// Throws a `refusal` that explains the limit, unless `dynamic_bytes` can launch.
  void require(std::size_t dynamic_bytes) const {
    const std::size_t most = max_dynamic_bytes();
    if (dynamic_bytes <= most) return;
    throw refusal(
        cudaErrorInvalidValue,
        detail::text(dynamic_bytes, " bytes of dynamic shared memory do not fit; the limit is ",
                     most, " (", most + static_bytes_ + reserved_bytes(), " for a block, less ",
                     static_bytes_, " static and ", reserved_bytes(), " reserved). Ask for ",
                     dynamic_bytes - most,
                     " fewer: shrink an array, or give a table fewer copies or place::global"));
  }

 private:
  device limits_;
  std::size_t static_bytes_;
};

namespace detail {

/// The least shared memory that any launch by this thread has left unused since the last reset of
/// this variable. The tuner predicts from it which placements would not fit.
inline thread_local std::size_t min_unused_bytes = ~std::size_t{0};

inline void record_unused_bytes(std::size_t bytes) {
  if (bytes < min_unused_bytes) min_unused_bytes = bytes;
}

/// Raises the kernel's dynamic shared memory limit, always to the maximum, so that no thread can
/// lower the limit between another thread's opt-in and launch.
ONCHIP_LOCAL inline kernel_info& opt_in(const void* kernel, cudaFunction_t handle) {
  const cudaFuncAttributes attributes = attributes_of(kernel);
  const auto most = budget(device::current(), attributes.sharedSizeBytes).max_dynamic_bytes();
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(most)),
        "raise the kernel's limit of shared memory");
  if (handle == nullptr) check(cudaGetFuncBySymbol(&handle, kernel), "find the kernel");
  // The calls above may have created the context, so read its id last. Only a success is cached.
  return kernel_cache::of_this_thread().insert(
      {kernel, context_id(), handle, static_cast<unsigned>(most),
       static_cast<unsigned>(attributes.maxThreadsPerBlock), attributes.ptxVersion, 0, 0, 0});
}

/// Makes `kernel` launchable with `dynamic_bytes` in the current context. `handle` is that of an
/// `erased_kernel`.
ONCHIP_LOCAL inline kernel_info& prepare(const void* kernel, std::size_t dynamic_bytes,
                                         cudaFunction_t handle = nullptr) {
  kernel_info* cached = kernel_cache::of_this_thread().find(kernel, context_id());
  kernel_info& info = cached != nullptr ? *cached : opt_in(kernel, handle);
  if (dynamic_bytes > info.max_dynamic_bytes) {
    budget(device::current(), attributes_of(kernel).sharedSizeBytes).require(dynamic_bytes);
  }
  record_unused_bytes(info.max_dynamic_bytes - dynamic_bytes);
  return info;
}

/// The number of blocks of a prepared kernel that can be resident at once on the SMs of `stream`.
ONCHIP_LOCAL inline unsigned resident_blocks(kernel_info& info, unsigned threads,
                                             std::size_t dynamic_bytes, cudaStream_t stream) {
  if (info.occupancy_threads != threads || info.occupancy_bytes != dynamic_bytes) {
    int per_sm = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&per_sm, info.kernel,
                                                        static_cast<int>(threads), dynamic_bytes),
          "count the blocks that fit");
    info.blocks_per_sm = static_cast<unsigned>(per_sm);
    info.occupancy_threads = threads;
    info.occupancy_bytes = static_cast<unsigned>(dynamic_bytes);
  }
  return info.blocks_per_sm * sm_count_of(stream);
}

}  // namespace detail

/// Lets `kernel` launch with `dynamic_bytes` on the current device, or throws a `refusal` that
/// gives the limit. It is thread-safe, legal during capture, and cheap enough for every launch.
template <class... Parameters>
static void allow_shared(void (*kernel)(Parameters...), std::size_t dynamic_bytes) {
  detail::prepare(reinterpret_cast<const void*>(kernel), dynamic_bytes);
}

}  // namespace onchip
