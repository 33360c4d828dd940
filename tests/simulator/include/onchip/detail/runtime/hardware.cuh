// Comes first on the include path, and so takes the place of the library's header of this name.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <simulator.hpp>

namespace onchip::detail {

inline unsigned char* dynamic_shared() { return simulator::dynamic_shared(); }

inline unsigned dynamic_shared_address() {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(dynamic_shared()));
}

inline unsigned dynamic_shared_bytes() { return simulator::dynamic_shared_bytes(); }

inline bool is_shared(const void* /*address*/) { return true; }

template <class T>
T* as_shared(T* address) {
  return address;
}

template <class T>
T* as_global(T* address) {
  return address;
}

inline unsigned disguised(unsigned bits, int /*key*/) { return bits; }

inline unsigned lane_id() { return simulator::lane(); }

/// The fewest that CUDA allows.
inline unsigned active_lanes() { return 1U << simulator::lane(); }

/// Lanes converge if they can, as they mostly do on a GPU.
inline bool warp_is_converged(unsigned lanes) { return simulator::converge_warp() == lanes; }

inline void sync_with_any_barrier() { simulator::sync_with_any_barrier(); }
inline void sync_running_threads() { simulator::sync_running_threads(); }
inline unsigned count_running_threads() { return simulator::sync_running_threads(); }
inline unsigned long long block_nonce() { return simulator::block_serial(); }
inline unsigned long long grid_id() { return simulator::block_serial(); }

inline unsigned permute_bytes(unsigned low, unsigned high, unsigned selector) {
  const std::uint64_t bytes = std::uint64_t{high} << 32 | low;
  unsigned picked = 0;
  for (unsigned k = 0; k < 4; ++k) {
    const unsigned nibble = selector >> 4 * k & 15;
    const unsigned byte = bytes >> nibble % 8 * 8 & 255;
    picked |= (nibble < 8 ? byte : byte / 128 * 255) << 8 * k;  // the fourth bit spreads the sign
  }
  return picked;
}

inline unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  for (unsigned shift = 0; shift < 32; shift += 8) sum += (a >> shift & 255) * (b >> shift & 255);
  return sum;
}

/// A texture object is the address of its description.
template <class Word>
Word load_texel(cudaTextureObject_t texture, unsigned index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto& texels = reinterpret_cast<const cudaResourceDesc*>(texture)->res.linear;
  const bool within = index < texels.sizeInBytes / sizeof(Word);
  return within ? static_cast<const Word*>(texels.devPtr)[index] : Word{};
}

template <class Word>
Word load_read_only(const Word* address) {
  return *address;
}

inline unsigned long long load_relaxed(const unsigned long long* address) {
  simulator::pause(false);
  return *address;
}

inline unsigned long long load_acquire(const unsigned long long* address) {
  return load_relaxed(address);
}

inline void store_relaxed(unsigned long long* address, unsigned long long value) {
  atomicExch(address, value);
}

inline unsigned long long add_release(unsigned long long* address, unsigned long long amount) {
  return atomicAdd(address, amount);
}

template <class Pair>
Pair load_pair(const Pair* address) {
  Pair value{};
  const bool backwards = simulator::turns() % 2 != 0;  // its halves come in any order
  if (backwards) value.second = load_relaxed(&address->second);
  value.first = load_relaxed(&address->first);
  if (!backwards) value.second = load_relaxed(&address->second);
  return value;
}

template <class Pair>
void store_pair(Pair* address, Pair value) {
  const bool backwards = simulator::turns() % 2 != 0;
  if (backwards) store_relaxed(&address->second, value.second);
  store_relaxed(&address->first, value.first);
  if (!backwards) store_relaxed(&address->second, value.second);
}

inline void store_to_host(unsigned long long* address, unsigned long long value) {
  store_relaxed(address, value);
}

inline void acquire_again(const unsigned long long* /*address*/) {}
inline void fence_for_device() { __threadfence(); }
inline void release_to_host() { __threadfence(); }
inline void fence_for_host() { __threadfence(); }
inline void pause_for(unsigned /*cycles*/) { __nanosleep(0); }

inline unsigned long long load_mapped(const unsigned long long* address) {
  unsigned long long value = 0;
  simulator::beside_kernels([&] { value = *address; });
  return value;
}

inline void store_mapped(unsigned long long* address, unsigned long long value) {
  simulator::beside_kernels([&] { *address = value; });
}

inline void prefetch(const unsigned long long* /*address*/) {}

inline unsigned ticks() { return simulator::turns(); }

inline constexpr unsigned polls_until_stalled = 512;

inline void leave_kernel() { simulator::exit_thread(); }

inline void fail(const char* message) { simulator::trap(message); }

template <class... Parameters>
cudaError_t enqueue(void (*kernel)(Parameters...), dim3 grid, dim3 block, std::size_t shared_bytes,
                    cudaStream_t stream, const Parameters&... arguments) {
  return simulator::enqueue({reinterpret_cast<const void*>(kernel), grid, block, shared_bytes,
                             false, [=] { kernel(arguments...); }},
                            stream);
}

template <class Parameter>
cudaError_t enqueue_together(void (*kernel)(Parameter), dim3 grid, dim3 block,
                             std::size_t shared_bytes, cudaStream_t stream,
                             const Parameter& argument) {
  return simulator::enqueue({reinterpret_cast<const void*>(kernel), grid, block, shared_bytes, true,
                             [=] { kernel(argument); }},
                            stream);
}

template <class... Parameters>
cudaError_t enqueue_known(void (*kernel)(Parameters...), cudaFunction_t handle, dim3 grid,
                          dim3 block, std::size_t shared_bytes, cudaStream_t stream,
                          const Parameters&... arguments) {
  cudaFunction_t right = nullptr;
  cudaGetFuncBySymbol(&right, reinterpret_cast<const void*>(kernel));
  if (handle != right) return cudaErrorInvalidResourceHandle;
  return detail::enqueue<Parameters...>(kernel, grid, block, shared_bytes, stream, arguments...);
}

/// Only nvcc can tell.
template <class... Parameters>
bool lacks_static_shared(void (* /*kernel*/)(Parameters...)) {
  return false;
}

inline CUcontext current_context() { return simulator::current_context(); }
inline void set_context(CUcontext context) { simulator::set_context(context); }
inline CUcontext context_of(cudaStream_t /*stream*/) { return current_context(); }

inline unsigned long long context_id(CUcontext context = current_context()) {
  return simulator::context_id(context);
}

inline unsigned sms_in(CUcontext /*context*/) { return 0; }

}  // namespace onchip::detail
