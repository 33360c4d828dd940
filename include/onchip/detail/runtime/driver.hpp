// The host side of the hardware abstraction layer: kernel launches, contexts and accesses to mapped
// memory. The simulator replaces this file.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstring>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/launch_parameters.hpp>

namespace onchip::detail {

// Host accesses to mapped memory that a running kernel also reads and writes.

inline unsigned long long load_mapped(const volatile unsigned long long* address) {
  return *address;
}
inline void store_mapped(volatile unsigned long long* address, unsigned long long value) {
  *address = value;
}

/// Loads each word once, copies its low 32 bits to `to`, and returns the AND of all the words.
/// `from` is aligned to 16 bytes. On x86-64 and AArch64, each 64-bit half of an aligned vector load
/// is atomic, and 2,048 words take 0.4 to 1 us less than with scalar loads.
inline unsigned long long copy_low_halves(const unsigned long long* from, std::size_t words,
                                          char* to) {
  unsigned long long common = ~0ULL;
  std::size_t k = 0;
#ifdef __GNUC__
  using halves = unsigned __attribute__((vector_size(16), may_alias));
  halves all = {~0U, ~0U, ~0U, ~0U};
  for (; k + 4 <= words; k += 4) {
    const halves first = *reinterpret_cast<const volatile halves*>(from + k);
    const halves second = *reinterpret_cast<const volatile halves*>(from + k + 2);
    const halves low = {first[0], first[2], second[0], second[2]};
    std::memcpy(to + 4 * k, &low, sizeof low);
    all &= first & second;
  }
  common = static_cast<unsigned long long>(all[1] & all[3]) << 32 | (all[0] & all[2]);
#endif
  for (; k < words; ++k) {
    const unsigned long long word = load_mapped(from + k);
    std::memcpy(to + 4 * k, &word, 4);
    common &= word;
  }
  return common;
}

inline void prefetch([[maybe_unused]] const unsigned long long* address) {
#ifdef __GNUC__
  __builtin_prefetch(address);
#endif
}

/// Hints that these bytes should move from this core's cache to the last-level cache, where a GPU
/// reaches them sooner. It is Intel's CLDEMOTE, which other x86 processors run as a no-op. Older
/// assemblers do not know its name.
inline void demote([[maybe_unused]] const void* start, [[maybe_unused]] std::size_t bytes) {
#if defined(__GNUC__) && defined(__x86_64__)
  for (std::size_t at = 0; at < bytes; at += 64)
    asm volatile(".byte 0x0f, 0x1c, 0x07" : : "D"(static_cast<const char*>(start) + at) : "memory");
#endif
}

/// Looks a driver function up through the runtime, so that users need not link libcuda. Returns
/// null if there is no driver.
template <class Function>
Function* driver_function(const char* name, unsigned version = 12000) {
  void* address = nullptr;
  (void)cudaGetDriverEntryPointByVersion(name, &address, version, cudaEnableLegacyStream);
  return reinterpret_cast<Function*>(address);
}

/// A kernel without its parameters' types: a `__global__` function, or a `cudaKernel_t` that was
/// loaded at run time. A null address stands for no kernel.
struct erased_kernel {
  const void* address = nullptr;
  cudaFunction_t handle = nullptr;  // a `cudaKernel_t` is its own, in any context
};

template <class... Parameters>
static erased_kernel erase(void (*kernel)(Parameters...)) {
  return {reinterpret_cast<const void*>(kernel)};
}

/// Launches a kernel with the addresses of its arguments. If the launch has a function handle, this
/// calls the driver directly, which takes an eighth less host time than the runtime does.
static inline cudaError_t enqueue(erased_kernel kernel, const launch_parameters& launch,
                                  const void* const* addresses) {
  auto* const values = const_cast<void**>(addresses);
  const auto& [grid, block, bytes, stream, cooperative, handle, is_dependent] = launch;
  if (is_dependent) {
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{grid, block, bytes, stream, &early, 1};
    return cudaLaunchKernelExC(&config, kernel.address, values);
  }
  if (handle != nullptr) {
    static auto* const launch_kernel = driver_function<decltype(cuLaunchKernel)>("cuLaunchKernel");
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    cudaStream_t resolved = stream == nullptr ? cudaStreamPerThread : stream;
#else
    cudaStream_t resolved = stream;
#endif
    if (launch_kernel(handle, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                      static_cast<unsigned>(bytes), resolved, values, nullptr) == CUDA_SUCCESS) {
      return cudaSuccess;
    }
    // Retry with the runtime: it accepts a stream of another context, or gives its own error code.
  }
  return cooperative
             ? cudaLaunchCooperativeKernel(kernel.address, grid, block, values, bytes, stream)
             : cudaLaunchKernel(kernel.address, grid, block, values, bytes, stream);
}

template <class... Parameters>
static cudaError_t enqueue(void (*kernel)(Parameters...), const launch_parameters& launch,
                           const Parameters&... arguments) {
  const void* const addresses[] = {&arguments..., nullptr};
  return detail::enqueue(detail::erase(kernel), launch, addresses);
}

/// Whether a kernel was compiled with no static shared memory at all. stencil/failure.hpp learns
/// from this whether the optimiser removed a branch of a probe kernel.
ONCHIP_LOCAL inline bool lacks_static_shared(erased_kernel kernel) {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, kernel.address) == cudaSuccess &&
         attributes.sharedSizeBytes == 0;
}

/// The size of the thread block clusters that a kernel requires, or zeros.
inline dim3 required_cluster(cudaFunction_t handle) {
  static auto* const get = driver_function<decltype(cuFuncGetAttribute)>("cuFuncGetAttribute");
  const auto size = [&](CUfunction_attribute which) {
    int value = 0;
    return get(&value, which, handle) == CUDA_SUCCESS ? static_cast<unsigned>(value) : 0;
  };
  const unsigned width = size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  if (width == 0) return {0, 0, 0};
  return {width, size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
          size(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH)};
}

/// Returns null if this thread has no current context.
inline CUcontext current_context() {
  static auto* const get = driver_function<CUresult(CUcontext*)>("cuCtxGetCurrent");
  CUcontext context = nullptr;
  return get != nullptr && get(&context) == CUDA_SUCCESS ? context : nullptr;
}

/// Unlike `cudaSetDevice`, this never creates a context, and it accepts null.
inline void set_context(CUcontext context) {
  static auto* const set = driver_function<CUresult(CUcontext)>("cuCtxSetCurrent");
  if (set != nullptr) (void)set(context);
}

/// The stream's context, which may be a green context, or null if the stream has none yet.
inline CUcontext context_of(cudaStream_t stream) {
  static auto* const get = driver_function<CUresult(CUstream, CUcontext*)>("cuStreamGetCtx");
  CUcontext context = nullptr;
  return get != nullptr && get(stream, &context) == CUDA_SUCCESS ? context : nullptr;
}

/// Identifies a context, or is 0 for none. Unlike a device ordinal or a context's address, the
/// number changes with `cudaDeviceReset`.
inline unsigned long long context_id(CUcontext context = current_context()) {
  static auto* const get = driver_function<CUresult(CUcontext, unsigned long long*)>("cuCtxGetId");
  unsigned long long id = 0;
  return context != nullptr && get(context, &id) == CUDA_SUCCESS ? id + 1 : 0;
}

/// The SMs that a context may use, or 0 if the driver is too old to have green contexts.
inline unsigned sms_in(CUcontext context) {
  static auto* const get = driver_function<CUresult(CUcontext, CUdevResource*, CUdevResourceType)>(
      "cuCtxGetDevResource", 12040);
  CUdevResource found{};
  const bool known = get != nullptr && context != nullptr &&
                     get(context, &found, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS;
  return known ? found.sm.smCount : 0;
}

}  // namespace onchip::detail
