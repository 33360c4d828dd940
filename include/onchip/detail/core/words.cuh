// Entries of any type move as machine words, as wide as their size allows.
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

/// CUDA's two pair types spell out copy constructors that only copy their bits.
template <class T>
inline constexpr bool copies_bitwise =
    cuda::std::is_trivially_copyable_v<T> || cuda::std::is_same_v<T, __half2> ||
    cuda::std::is_same_v<T, __nv_bfloat162>;

/// What a read returns. Without the const, `table[i] = x` would compile for a class, and write to a
/// temporary.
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

/// The widest word that divides `Bytes`. It goes by size, not by alignment, so that a struct of
/// four floats is one load.
template <size_t Bytes>
using word =
    typename word_of_size<(Bytes % widest_load == 0 ? widest_load : Bytes & (~Bytes + 1))>::type;

template <class T>
inline constexpr unsigned words_in = sizeof(T) / sizeof(word<sizeof(T)>);

/// Makes a `T`, which need not have a default constructor, from `fetch(0)`, `fetch(1)` and so on.
/// Bytes past its end are dropped.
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

}  // namespace onchip::detail
