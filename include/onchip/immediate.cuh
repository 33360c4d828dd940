// A table that is computed at compile time.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/assert.cuh>

namespace onchip {
namespace detail {

template <class Generator>
struct generated {
  using value_type = cuda::std::decay_t<decltype(Generator{}(0U))>;

  // Under nvcc the constructor is a host function, so that the generator may be one too.
#ifdef __CUDACC_RTC__
  __device__
#endif
      constexpr generated() {
    for (unsigned i = 0; i < Generator::size; ++i) entries[i] = Generator{}(i);
  }

  value_type entries[Generator::size]{};
};

}  // namespace detail

/// Entry `i` is `Generator{}(i)`, for `i` below `Generator::size`:
///
///     struct squares {
///       static constexpr unsigned size = 16;
///       constexpr int operator()(unsigned i) const { return i * i; }
///     };
///
/// Where an index is known after unrolling, the entry is a literal: it takes no load, and can index
/// an array in registers. Any other index reads global memory. The object is empty; make one where
/// it is needed, or pass it wherever a placed table goes.
template <class Generator>
class immediate {
  static_assert(Generator::size >= 1, "onchip: a generator's size must be at least 1");

 public:
  using value_type = typename detail::generated<Generator>::value_type;

  template <class Index>
  __host__ __device__ __forceinline__ detail::read_value<value_type> operator[](Index index) const {
    return data()[detail::checked_index(index, size())];
  }

  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return Generator::size; }

  /// The entries, in global memory for device code and in host memory for host code.
  [[nodiscard]] __host__ __device__ __forceinline__ static const value_type* data() {
    // Device code cannot take the address of the host's `values`. The compiler folds reads of this
    // copy, and emits it only if some index is not a compile-time constant.
    static constexpr detail::generated<Generator> copy = values;
    return copy.entries;
  }

  /// No-ops that match the interface of `placed`, so that one kernel template accepts both.
  [[nodiscard]] __host__ __device__ constexpr immediate load(detail::size_t /*offset*/ = 0) const {
    return {};
  }
  [[nodiscard]] __host__ __device__ constexpr detail::size_t shared_bytes(
      detail::size_t offset = 0) const {
    return offset;
  }

 private:
  static constexpr detail::generated<Generator> values{};
};

}  // namespace onchip
