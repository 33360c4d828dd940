// The simulator's driver.hpp. It comes first on the include path, and so replaces the library's.
#pragma once

#include <cuda.h>

#include <onchip/detail/runtime/launch_parameters.hpp>
#include <simulator.hpp>

namespace onchip::detail {

inline unsigned long long load_mapped(const unsigned long long* address) {
  unsigned long long value = 0;
  simulator::interleave_with_kernels([&] { value = *address; });
  return value;
}

inline void store_mapped(unsigned long long* address, unsigned long long value) {
  simulator::interleave_with_kernels([&] { *address = value; });
}

inline void prefetch(const unsigned long long* /*address*/) {}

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

/// False unless a test has declared it, since only nvcc knows a kernel's static shared memory.
template <class... Parameters>
bool lacks_static_shared(void (*kernel)(Parameters...)) {
  const auto traits = simulator::declared(reinterpret_cast<const void*>(kernel));
  return traits && traits->static_bytes == 0;
}

inline CUcontext current_context() { return simulator::current_context(); }
inline void set_context(CUcontext context) { simulator::set_context(context); }
inline CUcontext context_of(cudaStream_t /*stream*/) { return current_context(); }

inline unsigned long long context_id(CUcontext context = current_context()) {
  return simulator::context_id(context);
}

inline unsigned sms_in(CUcontext /*context*/) { return 0; }

}  // namespace onchip::detail
