// The argument trait, through which a kernel's arguments get their shared memory. On the host,
// `pack` reserves a range of dynamic shared memory and makes the kernel parameter. On the device,
// `stage` cooperatively copies the data there from global memory, and after a block barrier `bind`
// returns what the functor receives. A table is staged once, or replicated so that each lane reads
// its own banks and no access pattern conflicts. After the functor, `epilogue` adds what the block
// has accumulated to global memory.
//
// For a new kind of argument, specialise `argument`. launch/kernel.cuh and chain/kernel.cuh call
// its members. The latter runs a chain, which fuses functors into one kernel. Those are called
// stages, but are unrelated to `stage` here.
//
//   bump_allocator.cuh        assigns the offsets in dynamic shared memory
//   loadable.cuh              `load` and the trait, for tables of any kind and counters
//   banks.cuh                 the conflict-free layout of a replicated table
//   readers.cuh, staging.cuh  vectorised loads from a table's source, and the cooperative copy
//   overlap_checks.cuh        detects overwritten or uninitialised shared memory
//   table_sync.hpp            orders a table's updates with its readers on other streams
//   kernel_cache.hpp          caches each kernel's shared memory opt-in and occupancy
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/shared/bump_allocator.cuh>

namespace onchip::detail {

class table_sync;

/// The defaults that a specialisation of `argument` inherits: the value is a kernel parameter, and
/// the functor receives it unchanged.
template <class T>
struct plain_argument {
  /// Whether `stage` writes shared memory, so that a barrier must follow. In a chain, such an
  /// argument keeps its memory for the whole launch; that of any other is reused by the next stage.
  static constexpr bool stages = false;

  /// Whether `bind` keeps the parameter's address, which needs `__grid_constant__`.
  static constexpr bool needs_grid_constant = false;

  /// Whether blocks receive different values.
  static constexpr bool varies_by_block = false;

  /// Whether the functor adds to the argument, so that a repeated call would count twice. If the
  /// argument also `stages`, its `epilogue` has work to do.
  static constexpr bool accumulates = false;

  using parameter = T;

  /// Host: reserves the argument's shared memory and makes its kernel parameter. It may be called
  /// more than once for a launch, to measure sizes.
  __host__ __device__ static const T& pack(const T& value, bump_allocator& /*shared*/) {
    return value;
  }

  /// Host: throws if the argument cannot serve a grid of this many blocks.
  __host__ __device__ static void check_grid(const T& /*value*/, size_t /*blocks*/) {}

  /// Host: the `table_sync` of the table that `value` refers to, or null if no table owns the data.
  __host__ __device__ static const table_sync* sync_of(const T& /*value*/) { return nullptr; }

  /// Host: whether `stage` would write the same bytes for both, so that they can share them.
  __host__ __device__ static bool stage_alike(const T& /*a*/, const T& /*b*/) { return false; }

  /// Device: a hash by which `load` detects two different arguments that are staged at offset 0.
  __device__ static unsigned long long identity(const T& /*value*/) { return 0; }

  /// Device: whether `stage` copies from user-owned memory, which the running kernel may write. A
  /// chain then repeats the copy before each call of the functor, instead of once for the launch.
  template <class Parameter>
  __device__ static bool stages_a_view(const Parameter& /*packed*/) {
    return false;
  }

  /// Device: copies the data to shared memory. Every thread of the block calls it before the
  /// barrier. `Coherent` avoids the read-only cache, and so sees the running kernel's own writes.
  template <bool Coherent = false, class Parameter>
  __device__ static void stage(const Parameter& /*packed*/) {}

  /// Device: returns what the functor receives. The return type is explicit, since nvcc hides a
  /// deduced one from the host pass.
  __device__ static const T& bind(const T& packed) { return packed; }

  /// Device: every thread of the block calls it after the functor. Unless `AfterBarrier`, other
  /// threads may still be in the functor, and it must not use a barrier.
  template <bool AfterBarrier, class Parameter>
  __device__ static void epilogue(const Parameter& /*packed*/) {}
};

template <class T>
struct argument : plain_argument<T> {};

/// Switches the result of `bind` to coherent loads, for a kernel that may write the memory that it
/// refers to, as the stages of a chain may. Most arguments need no change.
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

/// True of tables, views and counters, which a kernel accepts only once `in<Place>()` has chosen
/// their memory.
template <class T>
inline constexpr bool is_unplaced = false;

/// Rejects invalid argument types with a `static_assert`. Callers instantiate nothing further
/// unless this returns true, so that the assertion is the only compiler error.
template <class... Arguments>
__host__ __device__ constexpr bool check_arguments() {
  constexpr bool all_placed = !(is_unplaced<Arguments> || ...);
  constexpr bool own_nothing = ((cuda::std::is_copy_constructible_v<Arguments> &&
                                 cuda::std::is_trivially_destructible_v<Arguments>) &&
                                ...);
  static_assert(all_placed,
                "onchip: say where the table lives: pass table.in<onchip::place::shared>(), or "
                "the argument that a tuner gives");
  static_assert(
      !all_placed || own_nothing,
      "onchip: a kernel argument cannot own memory; pass a pointer to its data, or a span");
  return all_placed && own_nothing;
}

}  // namespace onchip::detail
