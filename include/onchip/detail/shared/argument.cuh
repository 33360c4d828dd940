// How a value travels from a host call to the user's functor.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/shared/bump_allocator.cuh>

namespace onchip::detail {

class table_sync;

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
  __host__ __device__ static const T& pack(const T& value, bump_allocator& /*shared*/) {
    return value;
  }

  /// Host: throws if the argument cannot serve a grid of this many blocks.
  __host__ __device__ static void check_grid(const T& /*value*/, size_t /*blocks*/) {}

  /// Host: what orders the argument's readers with its fills, if it is from a table's owner.
  __host__ __device__ static const table_sync* sync_of(const T& /*value*/) { return nullptr; }

  /// Device: whether it stages memory that is the user's, which a stage of a chain may write.
  template <class Parameter>
  __device__ static bool stages_a_view(const Parameter& /*packed*/) {
    return false;
  }

  /// Device: every thread of the block calls it before the barrier. With `Coherent` it sees what
  /// the running kernel has written.
  template <bool Coherent = false, class Parameter>
  __device__ static void stage(const Parameter& /*packed*/) {}

  /// Device: what the functor receives. The type is spelt out, since nvcc hides a deduced one from
  /// the host.
  __device__ static const T& bind(const T& packed) { return packed; }
};

template <class T>
struct argument : plain_argument<T> {};

/// Adapts what `bind` returns for a kernel that may itself write the memory behind it, as the
/// stages of a chain may. Most arguments need no change.
template <class Bound>
struct coherent {
  __device__ __forceinline__ static Bound&& of(Bound&& bound) {
    return static_cast<Bound&&>(bound);
  }
};

template <class Bound>
__device__ __forceinline__ decltype(auto) as_coherent(Bound&& bound) {
  return coherent<Bound>::of(static_cast<Bound&&>(bound));
}

/// True of tables and views, which must be placed before they go to a kernel.
template <class T>
inline constexpr bool is_unplaced = false;

/// Explains what is wrong with arguments, if anything. Callers compile no further unless it returns
/// true, so that the explanation is the only error.
template <class... Arguments>
__host__ __device__ constexpr bool check_arguments() {
  constexpr bool all_placed = !(is_unplaced<Arguments> || ...);
  constexpr bool own_nothing = ((cuda::std::is_copy_constructible_v<Arguments> &&
                                 cuda::std::is_trivially_destructible_v<Arguments>) &&
                                ...);
  static_assert(all_placed,
                "onchip: say where the table lives: pass table.in<onchip::place::shared>(), or "
                "the argument that a tuner gives");
  static_assert(!all_placed || own_nothing,
                "onchip: a kernel argument cannot own memory; pass a pointer to its data");
  return all_placed && own_nothing;
}

}  // namespace onchip::detail
