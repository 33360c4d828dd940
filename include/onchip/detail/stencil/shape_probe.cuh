// Uses dead-code elimination to learn, without a launch, whether an update reads outside its shape.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/chain/steps.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip::detail {

/// The type that an update receives for an argument, and a way to make one from unknown memory.
template <class Argument>
struct update_argument {
  using type = cuda::std::decay_t<bound<Argument>>;

  __device__ static const type& from(const void* memory, stencil_shape /*shape*/,
                                     bool& /*out_of_shape*/) {
    return *static_cast<const type*>(memory);
  }
};

template <class T>
struct update_argument<field<T>> {
  using type = neighbourhood<cuda::std::remove_const_t<T>>;

  __device__ static type from(const void* memory, stencil_shape shape, bool& out_of_shape) {
    const auto* const place = static_cast<const int*>(memory);
    return {static_cast<const T*>(memory),   place[0],    shape, place[1], place[2],
            static_cast<unsigned>(place[3]), out_of_shape};
  }
};

template <class T, class Update, class... Arguments>
inline constexpr bool is_update =
    cuda::std::is_invocable_r_v<T, const Update&, const neighbourhood<T>&,
                                const typename update_argument<Arguments>::type&...>;

__device__ inline const void* take_next(const void* const*& next) { return *next++; }

}  // namespace onchip::detail

namespace onchip_detail {

/// This kernel is never launched. It calls the update on unknown values, and touches shared memory
/// only when "the update read outside its shape" equals `Outside`. If the optimiser proves that
/// this never happens, the kernel has no static shared memory, which the host can query.
template <bool Outside, class T, class Shape, class Update, class... Arguments>
__global__ void shape_probe(const void* const* unknown) {
  using onchip::detail::update_argument;
  __shared__ volatile int witness;
  bool out_of_shape = false;
  if constexpr (onchip::detail::is_update<T, Update, Arguments...>) {
    [[maybe_unused]] const void* const* next = unknown + 2;
    (void)(*static_cast<const Update*>(unknown[0]))(
        update_argument<onchip::field<T>>::from(unknown[1], Shape{}, out_of_shape),
        update_argument<Arguments>::from(onchip::detail::take_next(next), Shape{},
                                         out_of_shape)...);
  }
  if (out_of_shape == Outside) witness = witness + 1;
}

}  // namespace onchip_detail
