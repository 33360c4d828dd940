// Launches a functor as a kernel, after staging its tables and allocating its shared memory arrays.
#pragma once

#include <onchip/budget.cuh>
#include <onchip/detail/launch/config.hpp>
#include <onchip/detail/launch/kernel.cuh>
#include <onchip/detail/launch/launcher.hpp>
#include <type_traits>

namespace onchip {

/// Runs `functor(arguments...)` in every thread of a grid. The functor receives a placed table as a
/// `table_ref`, an `array` as a span, and anything else unchanged. Staging and its barrier precede
/// the functor, so an early `return` is harmless. An empty grid does nothing.
///
/// The functor states launch bounds with `static constexpr int max_threads_per_block` and,
/// optionally, `min_blocks_per_sm`. `blocks_per_cluster` gives it thread block clusters along x.
template <class Functor, class... Arguments>
void launch(const launch_config& config, const Functor& functor, const Arguments&... arguments) {
  static_assert(std::is_class_v<Functor>,
                "onchip: launch takes a functor with a __device__ operator(), not a function");
  static_assert(detail::min_blocks_of<Functor> == 0 || detail::max_threads_of<Functor> != 0,
                "onchip: min_blocks_per_sm needs max_threads_per_block beside it");
  static_assert(0 <= detail::cluster_blocks_of<Functor> && detail::cluster_blocks_of<Functor> <= 16,
                "onchip: a cluster has at most 16 blocks");
  if constexpr (std::is_class_v<Functor> && detail::check_arguments<Arguments...>()) {
    constexpr bool fits =
        detail::parameter_bytes<detail::grid_constant_slots<Arguments...>,
                                detail::launched<Functor>, detail::own_slot<Arguments>...>() <=
        detail::max_parameter_bytes;
    static_assert(fits,
                  "onchip: the arguments exceed 32,764 bytes; move a table from place::param to "
                  "another place");
    if constexpr (fits) detail::launcher::start(config, functor, arguments...);
  }
}

/// The `__global__` function that `launch` runs for these types, to give to `budget` or to CUDA's
/// own queries. Only the types matter.
template <class Functor, class... Arguments>
[[nodiscard]] auto kernel_of(const Functor& /*functor*/, const Arguments&... /*arguments*/) {
  (void)detail::check_arguments<Arguments...>();
  return onchip_detail::launch_kernel<detail::launched<Functor>, Arguments...>;
}

}  // namespace onchip
