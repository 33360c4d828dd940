// The kernel that `launch` runs: it stages and binds the arguments, then calls the functor.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/limits.cuh>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/shared/argument.cuh>

#if defined(__CUDA_ARCH__) && \
    __CUDA_ARCH__ < 700  // no __grid_constant__; CUDA 12 defaults to sm_52
#error "onchip: compile for sm_75 or later, as with -arch=native or -arch=sm_75"
#endif

namespace onchip::detail {

// `__launch_bounds__` ignores a 0.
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

// A table that is read in place must be `__grid_constant__`, or every thread copies it to its
// stack. Nothing else may be: the attribute makes the compiler drop a functor's `__restrict__`.
// An attribute cannot depend on a type, so each argument has two seats, one in a bundle that has
// the attribute and one in a parameter of its own, and leaves one of them vacant.
struct empty_slot {};

template <class Argument, bool Addressed>
struct slot_of : cuda::std::conditional<argument<Argument>::addressed == Addressed,
                                        typename argument<Argument>::parameter, empty_slot> {};

// Behind a name, since nvcc cannot mangle an index sequence in a function's signature.
template <class... Arguments>
struct grid_constant_slots_of {
  using type = tuple<typename slot_of<Arguments, true>::type...>;
};

template <class Argument>
using own_slot = typename slot_of<Argument, false>::type;

template <class... Arguments>
using grid_constant_slots = typename grid_constant_slots_of<Arguments...>::type;

template <bool First, class A, class B>
__host__ __device__ constexpr const auto& either(const A& first, const B& second) {
  if constexpr (First) return first;
  if constexpr (!First) return second;
}

/// Every thread of the block gets here, before the user's code can return early.
template <class... Arguments, class Functor>
__device__ __forceinline__ void stage_and_call(
    Functor& functor, const typename argument<Arguments>::parameter&... packed) {
  (argument<Arguments>::stage(packed), ...);
  if constexpr ((argument<Arguments>::stages || ...)) __syncthreads();
  functor(argument<Arguments>::bind(packed)...);
}

template <class... Arguments, class Functor, size_t... Is>
__device__ __forceinline__ void unpack_slots(cuda::std::index_sequence<Is...> /*all*/,
                                             Functor& functor,
                                             const grid_constant_slots<Arguments...>& addressed,
                                             const own_slot<Arguments>&... others) {
  detail::stage_and_call<Arguments...>(functor, detail::either<argument<Arguments>::addressed>(
                                                    addressed.template get<Is>(), others)...);
}

}  // namespace onchip::detail

/// Only the kernels that take a user's types. nvcc spells those out unqualified in a kernel's
/// namespace, where any name of ours, such as `state` or `word`, would hide the user's.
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
