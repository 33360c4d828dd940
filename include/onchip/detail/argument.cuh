// How a value travels from a host call to the user's functor.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/packer.cuh>

namespace onchip::detail {

/// What a specialisation of `argument` inherits unless it says otherwise: the value is a kernel
/// parameter and arrives as it is.
template <class T>
struct plain_argument {
  /// Whether `stage` writes shared memory, so that a barrier must follow.
  static constexpr bool stages = false;

  /// Whether `bind` keeps the parameter's address, which needs `__grid_constant__`.
  static constexpr bool addressed = false;

  using parameter = T;

  /// Host: takes the argument's shared memory and makes its kernel parameter.
  __host__ __device__ static const T& pack(const T& value, packer& /*shared*/) { return value; }

  /// Host: throws if the argument cannot serve a grid of this many blocks.
  __host__ __device__ static void check_grid(const T& /*value*/, size_t /*blocks*/) {}

  /// Device: every thread of the block calls it before the barrier.
  template <class Parameter>
  __device__ static void stage(const Parameter& /*packed*/) {}

  /// Device: what the functor receives. The type is spelt out, since nvcc hides a deduced one from
  /// the host.
  __device__ static const T& bind(const T& packed) { return packed; }
};

template <class T>
struct argument : plain_argument<T> {
  static_assert(cuda::std::is_copy_constructible_v<T> && cuda::std::is_trivially_destructible_v<T>,
                "onchip: a kernel argument cannot own memory; pass a pointer to its data");
};

}  // namespace onchip::detail
