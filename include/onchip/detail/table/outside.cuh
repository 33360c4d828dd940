// The rules for an index that is negative or past a table's end, in `gather` and `bincount`.
#pragma once

#include <cuda/std/span>
#include <cuda/std/type_traits>

namespace onchip::outside {

struct clamp_t {
  explicit clamp_t() = default;
};

/// The nearest entry: the first or the last.
inline constexpr clamp_t clamp{};

struct wrap_t {
  explicit wrap_t() = default;
};

/// The index modulo the table's size, so that -1 is the last entry.
inline constexpr wrap_t wrap{};

struct ignore_t {
  explicit ignore_t() = default;
};

/// For `bincount`: the sample is not counted.
inline constexpr ignore_t ignore{};

/// For `gather`: the given value, converted to the type of the entries.
template <class T>
struct fill {
  __host__ __device__ explicit constexpr fill(const T& given) : value(given) {}

  T value;
};

struct unchecked_t {
  explicit unchecked_t() = default;
};

/// No check: the caller promises that every index is within the table.
inline constexpr unchecked_t unchecked{};

}  // namespace onchip::outside

namespace onchip::detail {

/// The default type of the rule, when the caller gives none.
struct no_rule {};

/// Whether every value of `Index` is below the static size `N`. The `% 4` only keeps the shift
/// valid for the wider types, which are already excluded.
template <cuda::std::size_t N, class Index>
inline constexpr bool covers = N != cuda::std::dynamic_extent && cuda::std::is_unsigned_v<Index> &&
                               sizeof(Index) < 4 && N >= 1U << 8 * (sizeof(Index) % 4);

/// Converts to an unsigned type that holds any index or size. A negative index becomes a huge one.
template <class Index>
__device__ __forceinline__ auto unsigned_index(Index index) {
  // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, not a character
  return static_cast<cuda::std::make_unsigned_t<cuda::std::common_type_t<Index, int>>>(index);
}

template <class Index>
__device__ __forceinline__ unsigned index_within(unsigned size, Index index,
                                                 outside::clamp_t /*rule*/) {
  if constexpr (cuda::std::is_signed_v<Index>) index = index < 0 ? Index{0} : index;
  const auto wide = detail::unsigned_index(index);
  const unsigned last = size - 1;
  return static_cast<unsigned>(wide < last ? wide : last);
}

template <class Index>
__device__ __forceinline__ unsigned index_within(unsigned size, Index index,
                                                 outside::wrap_t /*rule*/) {
  auto wide = detail::unsigned_index(index);
  if (wide >= size) {  // division is slow, and most indices need none
    bool negative = false;
    if constexpr (cuda::std::is_signed_v<Index>) negative = index < 0;
    // The complement of a negative index counts back from the last entry, and cannot overflow.
    const auto remainder = (negative ? ~wide : wide) % size;
    wide = negative ? size - 1 - remainder : remainder;
  }
  return static_cast<unsigned>(wide);
}

}  // namespace onchip::detail
