// The built-in variables and intrinsics of device code. Every file includes this one first.
#pragma once

#include <cuda_runtime.h>  // defines __device__, __global__ and so on as empty

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>

// NOLINTBEGIN(bugprone-reserved-identifier)
#undef __shared__
#undef __grid_constant__
#undef __launch_bounds__
#define __shared__ thread_local  // each resident block has an OS thread of its own
#define __grid_constant__
#define __launch_bounds__(...)

inline thread_local uint3 threadIdx;
inline thread_local uint3 blockIdx;
inline thread_local dim3 blockDim;
inline thread_local dim3 gridDim;
inline constexpr int warpSize = 32;

namespace simulator {

/// The byte that a read returns where CUDA leaves the value undefined.
inline constexpr unsigned char poison = 0xa5;

/// Each lane's operand in a warp operation, or none for a lane that did not take part.
using warp_words = std::array<std::optional<std::uint64_t>, warpSize>;

/// The block barrier. Returns how many threads arrived with a true `predicate`.
unsigned sync_block(bool predicate, const char* file, unsigned line);
warp_words exchange_in_warp(unsigned mask, std::uint64_t word);

/// Yields to other threads. A grid whose threads only yield without progress is reported as stuck.
void pause(bool made_progress);

inline unsigned thread_index() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
inline unsigned lane() { return thread_index() % warpSize; }

template <class T>
T shuffle(unsigned mask, T value, unsigned source) {
  std::uint64_t word = 0;
  static_assert(sizeof value <= sizeof word);
  std::memcpy(&word, &value, sizeof value);
  word = exchange_in_warp(mask, word)[source].value_or(poison * 0x0101010101010101ULL);
  std::memcpy(&value, &word, sizeof value);
  return value;
}

/// Only one thread runs at a time, so the update needs no lock. The thread then yields.
template <class T, class Update>
T atomically(T* address, Update update) {
  const T old = *address;
  *address = update(old);
  pause(!(*address == old));
  return old;
}

/// Keeps an argument out of deduction, since CUDA's atomics are overloads that convert it.
template <class T>
using operand = std::common_type_t<T>;

}  // namespace simulator

inline void __syncthreads(const char* file = __builtin_FILE(), unsigned line = __builtin_LINE()) {
  simulator::sync_block(false, file, line);
}
inline int __syncthreads_count(int predicate, const char* file = __builtin_FILE(),
                               unsigned line = __builtin_LINE()) {
  return static_cast<int>(simulator::sync_block(predicate != 0, file, line));
}
inline int __syncthreads_or(int predicate, const char* file = __builtin_FILE(),
                            unsigned line = __builtin_LINE()) {
  return simulator::sync_block(predicate != 0, file, line) != 0 ? 1 : 0;
}
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(static_cast<unsigned>(bits)); }
inline unsigned __umulhi(unsigned a, unsigned b) {
  return static_cast<unsigned>(std::uint64_t{a} * b >> 32);
}
inline int max(int a, int b) { return a < b ? b : a; }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline void __threadfence() { simulator::pause(false); }
inline void __threadfence_block() { simulator::pause(false); }
inline void __nanosleep(unsigned /*nanoseconds*/) { simulator::pause(false); }

inline void __syncwarp(unsigned mask = ~0U) { simulator::exchange_in_warp(mask, 0); }
inline unsigned __ballot_sync(unsigned mask, int predicate) {
  const simulator::warp_words votes = simulator::exchange_in_warp(mask, predicate != 0 ? 1 : 0);
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < warpSize; ++lane) ballot |= (votes[lane] == 1U ? 1U : 0U) << lane;
  return ballot;
}
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0 ? 1 : 0; }
inline int __all_sync(unsigned mask, int vote) { return 1 - __any_sync(mask, vote == 0 ? 1 : 0); }

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned source, unsigned width = warpSize) {
  return simulator::shuffle(mask, value, simulator::lane() / width * width + source % width);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = warpSize) {
  const unsigned me = simulator::lane();
  return simulator::shuffle(mask, value, me % width >= delta ? me - delta : me);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = warpSize) {
  const unsigned me = simulator::lane();
  return simulator::shuffle(mask, value, me % width + delta < width ? me + delta : me);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned bits, unsigned width = warpSize) {
  const unsigned me = simulator::lane();
  return simulator::shuffle(mask, value, (me ^ bits) / width <= me / width ? me ^ bits : me);
}
// NOLINTEND(bugprone-reserved-identifier)

// The runtime's header has this overload only for nvcc.
template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

template <class T>
T atomicAdd(T* address, simulator::operand<T> value) {
  return simulator::atomically(address, [=](T old) {
    if constexpr (std::is_integral_v<T>) {
      __builtin_add_overflow(old, value, &old);  // wraps, as on the GPU
      return old;
    } else {
      return old + value;
    }
  });
}
template <class T>
T atomicMax(T* address, simulator::operand<T> value) {
  return simulator::atomically(address, [=](T old) { return std::max(old, value); });
}
template <class T>
T atomicMin(T* address, simulator::operand<T> value) {
  return simulator::atomically(address, [=](T old) { return std::min(old, value); });
}
template <class T>
T atomicOr(T* address, simulator::operand<T> value) {
  return simulator::atomically(address, [=](T old) { return old | value; });
}
template <class T>
T atomicExch(T* address, simulator::operand<T> value) {
  return simulator::atomically(address, [=](T) { return value; });
}
template <class T>
T atomicCAS(T* address, simulator::operand<T> expected, simulator::operand<T> value) {
  return simulator::atomically(address, [=](T old) { return old == expected ? value : old; });
}
