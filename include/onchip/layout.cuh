// Typed, aligned arrays in dynamic shared memory, from one declaration for host and device.
#pragma once

#include <cuda/std/span>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>

#ifndef __CUDACC_RTC__
#include <onchip/detail/core/errors.hpp>
#endif

namespace onchip {

/// Requests `size` uninitialised elements of each block's shared memory. When it is passed to
/// `launch`, the functor receives a `cuda::std::span<T>`.
template <class T>
class array {
  static_assert(cuda::std::is_trivially_destructible_v<T>,
                "onchip: nothing destroys an array's elements, so they must not need it");

 public:
  template <class Integer, cuda::std::enable_if_t<cuda::std::is_integral_v<Integer>, int> = 0>
  __host__ __device__ constexpr explicit array(Integer size) : size_(static_cast<unsigned>(size)) {
#ifndef __CUDA_ARCH__
    detail::checked_size(size, 0, 0x7fffffff, "the size of an array");
#endif
  }

  [[nodiscard]] __host__ __device__ constexpr unsigned size() const { return size_; }

 private:
  unsigned size_;
};

namespace detail {

template <class T>
struct argument<array<T>> : plain_argument<array<T>> {
  struct parameter {
    unsigned offset;
    unsigned size;
  };

  __host__ __device__ static constexpr parameter pack(array<T> request, bump_allocator& shared) {
    return {shared.take({request.size() * sizeof(T), alignof(T)}), request.size()};
  }

  __device__ static cuda::std::span<T> bind(parameter packed) {
    return {shared_at<T>(packed.offset), packed.size};
  }
};

}  // namespace detail

/// Several consecutive arrays in dynamic shared memory. Pass the layout to a kernel by value.
template <class... Ts>
class layout {
 public:
  __host__ __device__ constexpr explicit layout(array<Ts>... arrays) : arrays_{{arrays}...} {}

  /// The dynamic shared memory to launch with. The first `offset` bytes are left to the caller,
  /// and are part of the result.
  [[nodiscard]] __host__ __device__ constexpr detail::size_t shared_bytes(
      detail::size_t offset = 0) const {
    detail::bump_allocator shared(detail::checked_offset(offset));
    (void)pack(shared, indices{});
    return shared.end();
  }

  /// Returns one span for each array, to unpack with a structured binding.
  [[nodiscard]] __device__ __forceinline__ detail::tuple<cuda::std::span<Ts>...> carve() const {
    // Only checked builds test for overlap, since the test takes static shared memory, which a
    // layout of the maximum size cannot spare.
    if constexpr (detail::checked_build) detail::claim_offset_zero(0);
    return carve(0);
  }

  /// Like `carve()`, but the arrays start at `offset`, which must be what `shared_bytes` was given.
  [[nodiscard]] __device__ detail::tuple<cuda::std::span<Ts>...> carve(
      detail::size_t offset) const {
    detail::bump_allocator shared(offset);
    const parameter packed = pack(shared, indices{});
    shared.require_room();
    return bind(packed, indices{});
  }

 private:
  friend struct detail::argument<layout>;
  using indices = cuda::std::index_sequence_for<Ts...>;
  using parameter = detail::tuple<typename detail::argument<array<Ts>>::parameter...>;

  template <detail::size_t... Is>
  __host__ __device__ constexpr parameter pack(detail::bump_allocator& shared,
                                               cuda::std::index_sequence<Is...> /*all*/) const {
    return {{detail::argument<array<Ts>>::pack(arrays_.template get<Is>(), shared)}...};
  }

  template <detail::size_t... Is>
  __device__ static detail::tuple<cuda::std::span<Ts>...> bind(
      const parameter& packed, cuda::std::index_sequence<Is...> /*all*/) {
    return {{detail::argument<array<Ts>>::bind(packed.template get<Is>())}...};
  }

  detail::tuple<array<Ts>...> arrays_;
};

namespace detail {

/// `launch` passes a layout to the functor as spans, so that it cannot overlap other arguments.
template <class... Ts>
struct argument<layout<Ts...>> : plain_argument<layout<Ts...>> {
  using parameter = typename layout<Ts...>::parameter;

  __host__ __device__ static parameter pack(const layout<Ts...>& arrays, bump_allocator& shared) {
    return arrays.pack(shared, cuda::std::index_sequence_for<Ts...>{});
  }

  __device__ static tuple<cuda::std::span<Ts>...> bind(const parameter& packed) {
    return layout<Ts...>::bind(packed, cuda::std::index_sequence_for<Ts...>{});
  }
};

}  // namespace detail
}  // namespace onchip
