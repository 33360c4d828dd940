// The simulator's driver.hpp. It comes first on the include path, and so replaces the library's.
#pragma once

#include <cuda.h>

#include <cstring>
#include <onchip/detail/runtime/launch_parameters.hpp>
#include <simulator.hpp>
#include <utility>

namespace onchip::detail {

inline unsigned long long load_mapped(const unsigned long long* address) {
  unsigned long long value = 0;
  simulator::interleave_with_kernels([&] { value = *address; });
  return value;
}

inline void store_mapped(unsigned long long* address, unsigned long long value) {
  simulator::interleave_with_kernels([&] { *address = value; });
}

inline unsigned long long copy_low_halves(const unsigned long long* from, std::size_t words,
                                          char* to) {
  unsigned long long common = ~0ULL;
  for (std::size_t k = 0; k < words; ++k) {
    const unsigned long long word = load_mapped(from + k);
    std::memcpy(to + 4 * k, &word, 4);
    common &= word;
  }
  return common;
}

inline void prefetch(const unsigned long long* /*address*/) {}
inline void demote(const void* /*start*/, std::size_t /*bytes*/) {}

template <class... Parameters>
cudaError_t enqueue(void (*kernel)(Parameters...), const launch_parameters& launch,
                    const Parameters&... arguments) {
  const auto* const address = reinterpret_cast<const void*>(kernel);
  if (launch.handle != nullptr) {
    cudaFunction_t expected = nullptr;
    cudaGetFuncBySymbol(&expected, address);
    if (launch.handle != expected) return cudaErrorInvalidResourceHandle;
  }
  return simulator::enqueue({address, launch.grid, launch.block, launch.shared_bytes,
                             launch.cooperative, [=] { kernel(arguments...); }},
                            launch.stream);
}

struct erased_kernel {
  const void* address = nullptr;
  cudaFunction_t handle = nullptr;
  cudaError_t (*enqueue)(const void*, const launch_parameters&, const void* const*) = nullptr;
};

template <class... Parameters, std::size_t... Is>
cudaError_t enqueue_from(void (*kernel)(Parameters...), const launch_parameters& launch,
                         const void* const* addresses, std::index_sequence<Is...> /*all*/) {
  return detail::enqueue(kernel, launch, *static_cast<const Parameters*>(addresses[Is])...);
}

template <class... Parameters>
erased_kernel erase(void (*kernel)(Parameters...)) {
  return {reinterpret_cast<const void*>(kernel), nullptr,
          [](const void* address, const launch_parameters& launch, const void* const* addresses) {
            return detail::enqueue_from(
                reinterpret_cast<decltype(kernel)>(const_cast<void*>(address)), launch, addresses,
                std::index_sequence_for<Parameters...>{});
          }};
}

inline cudaError_t enqueue(erased_kernel kernel, const launch_parameters& launch,
                           const void* const* addresses) {
  return kernel.enqueue(kernel.address, launch, addresses);
}

/// False unless a test has declared it, since only nvcc knows a kernel's static shared memory.
inline bool lacks_static_shared(erased_kernel kernel) {
  const auto traits = simulator::declared(kernel.address);
  return traits && traits->static_bytes == 0;
}

/// The simulator has no thread block clusters.
inline dim3 required_cluster(cudaFunction_t /*handle*/) { return {0, 0, 0}; }

inline CUcontext current_context() { return simulator::current_context(); }
inline void set_context(CUcontext context) { simulator::set_context(context); }
inline CUcontext context_of(cudaStream_t /*stream*/) { return current_context(); }

inline unsigned long long context_id(CUcontext context = current_context()) {
  return simulator::context_id(context);
}

inline unsigned sms_in(CUcontext /*context*/) { return 0; }

}  // namespace onchip::detail
