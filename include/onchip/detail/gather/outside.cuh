// What `gather` gives for an index that is negative or past the table's end.
#pragma once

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

/// The given value, converted to the type of the entries.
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
