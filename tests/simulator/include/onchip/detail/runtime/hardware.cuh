// The simulator's hardware.cuh. It comes first on the include path, and so replaces the library's.
#pragma once

#include <cstdint>
#include <exception>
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

inline unsigned opaque(unsigned bits, int /*key*/) { return bits; }

template <class T>
T* opaque_shared(T* address) {
  return address;
}

inline void assume_one_dimension() {}

inline unsigned lane_id() { return simulator::lane(); }

/// Returns only the calling lane, which is the least convergence that CUDA allows.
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
    picked |= (nibble < 8 ? byte : byte / 128 * 255) << 8 * k;  // bit 3 replicates the sign
  }
  return picked;
}

inline unsigned dot_bytes(unsigned a, unsigned b, unsigned sum) {
  for (unsigned shift = 0; shift < 32; shift += 8) sum += (a >> shift & 255) * (b >> shift & 255);
  return sum;
}

/// A simulated texture object is the address of its `cudaResourceDesc`.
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

/// The assignment lets the sanitizer check both alignments.
template <class Word>
void copy_async(Word* to, const Word* from) {
  *to = *from;
}

/// It reads a byte, so that the sanitizer checks the address.
inline void prefetch_to_l2(const void* address) {
  (void)*static_cast<const volatile char*>(address);
}

inline void commit_copies() {}

template <int Pending>
void wait_for_copies() {}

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

template <class T>
void add_relaxed(T* address, T amount) {
  atomicAdd(address, amount);
}

template <class Pair>
Pair load_pair(const Pair* address) {
  Pair value{};
  const bool backwards = simulator::turns() % 2 != 0;  // the two words load in either order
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

inline void upgrade_to_acquire(const unsigned long long* /*address*/) {}
inline void fence_for_device() { __threadfence(); }
inline void release_to_host() { __threadfence(); }
inline void fence_for_host() { __threadfence(); }
inline void pause_for(unsigned /*cycles*/) { __nanosleep(0); }

inline unsigned ticks() { return simulator::turns(); }

inline constexpr unsigned polls_until_stalled = 512;

inline void allow_next_kernel() {}
inline void wait_for_previous_kernel() {}

inline void exit_thread() { simulator::exit_thread(); }

/// A thread that is unwinding has already failed, and its destructors must not throw.
inline void fail(const char* message) {
  if (std::uncaught_exceptions() == 0) simulator::trap(message);
}

}  // namespace onchip::detail
