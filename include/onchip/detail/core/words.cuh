// Vectorised access to values of any type. A value is moved as an array of machine words of 1 to 16
// bytes, the widest that divides its size, so that a struct of four floats is one 128-bit load.
// `assemble` copies the words into a value, which the compiler keeps in registers.
//
// The rest of core/ is independent utilities, none of which calls the CUDA runtime. Device code has
// limits.cuh (hardware constants), math.cuh, thread_index.cuh (linear indices), tuple.cuh,
// batch.cuh, numbers.cuh (numeric types) and attributes.cuh (visibility, inlining). Host code has
// errors.hpp (messages, checks of sizes), address_range.hpp (checks of pointers) and
// owning_ptr.hpp.
#pragma once

#include <cuda/std/cstddef>
#include <cuda/std/type_traits>
#include <onchip/detail/core/limits.cuh>

#ifndef __CUDACC_RTC__
#include <cstring>
#endif

struct __half2;
struct __nv_bfloat162;

namespace onchip::detail {

using cuda::std::size_t;

/// `__half2` and `__nv_bfloat162` are not trivially copyable, but their copies are bitwise.
template <class T>
inline constexpr bool copies_bitwise =
    cuda::std::is_trivially_copyable_v<T> || cuda::std::is_same_v<T, __half2> ||
    cuda::std::is_same_v<T, __nv_bfloat162>;

/// The return type of a table read. Without the const, `table[i] = x` would compile for a class
/// type, and write to a temporary.
template <class T>
using read_value = cuda::std::conditional_t<cuda::std::is_scalar_v<T>, T, const T>;

template <size_t Bytes>
struct word_of_size;
// clang-format off
template <> struct word_of_size<1> { using type = unsigned char; };
template <> struct word_of_size<2> { using type = unsigned short; };
template <> struct word_of_size<4> { using type = unsigned; };
template <> struct word_of_size<8> { using type = uint2; };
template <> struct word_of_size<16> { using type = uint4; };
// clang-format on

/// The widest word whose size divides `Bytes`: the lowest set bit of `Bytes`, up to `widest_load`.
/// The caller must ensure the word's alignment.
template <size_t Bytes>
using word =
    typename word_of_size<(Bytes % widest_load == 0 ? widest_load : Bytes & (~Bytes + 1))>::type;

template <class T>
inline constexpr unsigned words_in = sizeof(T) / sizeof(word<sizeof(T)>);

/// Builds a `T`, which need not have a default constructor, from the words `fetch(0)`, `fetch(1)`
/// and so on. Bytes past `sizeof(T)` are dropped.
template <class T, class Fetch>
__device__ __forceinline__ T assemble(Fetch fetch) {
  using part = decltype(fetch(0U));
  constexpr unsigned count = (sizeof(T) + sizeof(part) - 1) / sizeof(part);
  part parts[count];
#pragma unroll
  for (unsigned k = 0; k < count; ++k) parts[k] = fetch(k);
  alignas(T) alignas(part) unsigned char bytes[sizeof(T)];
  memcpy(bytes, parts, sizeof(T));
  return *reinterpret_cast<const T*>(bytes);
}

/// Reinterprets the first bytes of a value.
template <class To, class From>
__device__ __forceinline__ To same_bits(From from) {
  return detail::assemble<To>([from](unsigned /*word*/) { return from; });
}

template <class Value, class Word>
__device__ __forceinline__ Value load_as(const void* from) {
  return detail::assemble<Value>([from](unsigned k) { return static_cast<const Word*>(from)[k]; });
}

/// The elements in a packet, which a thread moves at once from or to two arrays: as many as keep
/// each array's part within 16 bytes.
__host__ __device__ constexpr unsigned packet_length(size_t first_bytes, size_t second_bytes) {
  unsigned length = widest_load / static_cast<unsigned>(first_bytes);
  while (length * second_bytes > widest_load && length > 1) length /= 2;
  return length;
}

}  // namespace onchip::detail
