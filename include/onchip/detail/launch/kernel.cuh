// The generic kernel behind `launch`: a prologue, the user's functor, and an epilogue. The host
// assigns each argument an offset in dynamic shared memory and packs it into a kernel parameter. In
// the prologue each block cooperatively copies (stages) its tables into shared memory, passes one
// barrier if any were staged, and binds each parameter to what the functor receives, such as a span
// or a table's device handle. The epilogue flushes any counters. `stage_and_call` runs these steps.
// The trait in shared/argument.cuh defines them, so add new kinds of argument there.
//
// config.hpp validates the grid and block. launcher.hpp is the host side: packing, the shared
// memory opt-in, occupancy and the launch. clusters.hpp sizes a grid of thread block clusters, and
// checked_functor.cuh adds an optional overrun check.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/shared/argument.cuh>

#if defined(__CUDA_ARCH__) && \
    __CUDA_ARCH__ < 700  // no __grid_constant__; CUDA 12 defaults to sm_52
#error "onchip: compile for sm_75 or later, as with -arch=native or -arch=sm_75"
#endif

namespace onchip::detail {

// The launch bounds that a functor declares, or 0, which `__launch_bounds__` ignores.
template <class Functor, class = void>
inline constexpr int max_threads_of = 0;
template <class Functor>
inline constexpr int
    max_threads_of<Functor, cuda::std::void_t<decltype(Functor::max_threads_per_block)>> =
        Functor::max_threads_per_block;

template <class Functor, class = void>
inline constexpr int min_blocks_of = 0;
template <class Functor>
inline constexpr int
    min_blocks_of<Functor, cuda::std::void_t<decltype(Functor::min_blocks_per_sm)>> =
        Functor::min_blocks_per_sm;

template <class Functor, class = void>
inline constexpr bool has_cluster_variable = false;
template <class Functor>
inline constexpr bool
    has_cluster_variable<Functor, cuda::std::void_t<decltype(&Functor::blocks_per_cluster)>> =
        cuda::std::is_member_pointer_v<decltype(&Functor::blocks_per_cluster)>;

/// The blocks of a cluster, or 0. A member that is not static is the functor's own business.
template <class Functor, bool = has_cluster_variable<Functor>, class = void>
inline constexpr int cluster_blocks_of = 0;
template <class Functor>
inline constexpr int
    cluster_blocks_of<Functor, false, cuda::std::void_t<decltype(Functor::blocks_per_cluster)>> =
        Functor::blocks_per_cluster;

// A table that is read from parameter memory must be `__grid_constant__`, or every thread copies it
// to local memory. No other parameter may be, since the attribute makes the compiler drop a
// functor's `__restrict__`. An attribute cannot depend on a type, so each argument has two
// parameter slots, one in a `__grid_constant__` tuple and one of its own, and leaves one empty.
struct empty_slot {};

/// The type of one slot: the argument's parameter, or `empty_slot`. `GridConstant` selects the slot
/// in the `__grid_constant__` tuple, whose address the kernel may take without a copy.
template <class Argument, bool GridConstant>
struct slot_of : cuda::std::conditional<argument<Argument>::needs_grid_constant == GridConstant,
                                        typename argument<Argument>::parameter, empty_slot> {};

// A struct wraps the tuple, since nvcc cannot mangle an index sequence in a function's signature.
template <class... Arguments>
struct grid_constant_slots_of {
  using type = tuple<typename slot_of<Arguments, true>::type...>;
};

template <class Argument>
using own_slot = typename slot_of<Argument, false>::type;

template <class... Arguments>
using grid_constant_slots = typename grid_constant_slots_of<Arguments...>::type;

/// A compile-time `First ? first : second`, for operands of different types.
template <bool First, class A, class B>
__host__ __device__ constexpr const auto& either(const A& first, const B& second) {
  if constexpr (First) return first;
  if constexpr (!First) return second;
}

/// The body of the kernel. Staging precedes the functor and the epilogue has no barrier, so an
/// early return from the functor is harmless.
template <class... Arguments, class Functor>
__device__ __forceinline__ void stage_and_call(
    Functor& functor, const typename argument<Arguments>::parameter&... packed) {
  (argument<Arguments>::stage(packed), ...);
  if constexpr ((argument<Arguments>::stages || ...)) __syncthreads();
  functor(argument<Arguments>::bind(packed)...);
  (argument<Arguments>::template epilogue<false>(packed), ...);
}

template <class... Arguments, class Functor, size_t... Is>
__device__ __forceinline__ void unpack_slots(cuda::std::index_sequence<Is...> /*all*/,
                                             Functor& functor,
                                             const grid_constant_slots<Arguments...>& addressed,
                                             const own_slot<Arguments>&... others) {
  detail::stage_and_call<Arguments...>(functor,
                                       detail::either<argument<Arguments>::needs_grid_constant>(
                                           addressed.template get<Is>(), others)...);
}

}  // namespace onchip::detail

/// This namespace holds only the kernels that are instantiated with user types. nvcc emits those
/// types unqualified in the kernel's namespace, where a name such as `state` would hide the user's.
namespace onchip_detail {

template <class Functor, class... Arguments>
__global__ void __launch_bounds__(onchip::detail::max_threads_of<Functor>,
                                  onchip::detail::min_blocks_of<Functor>)
    launch_kernel(
        const __grid_constant__ onchip::detail::grid_constant_slots<Arguments...> addressed,
        Functor functor, onchip::detail::own_slot<Arguments>... others) {
  onchip::detail::unpack_slots<Arguments...>(cuda::std::index_sequence_for<Arguments...>{}, functor,
                                             addressed, others...);
}

}  // namespace onchip_detail
