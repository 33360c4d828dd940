// The host side of `launch`: packs the arguments, checks the kernel's limits and enqueues it.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/limits.cuh>
#include <onchip/detail/launch/checked_functor.cuh>
#include <onchip/detail/launch/clusters.hpp>
#include <onchip/detail/launch/config.hpp>
#include <onchip/detail/launch/kernel.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/shared/table_sync.hpp>
#include <type_traits>
#include <utility>

namespace onchip::detail {

/// The size of a kernel's parameter list, padding included.
template <class... Parameters>
constexpr size_t parameter_bytes() {
  size_t end = 0;
  ((end = (end + alignof(Parameters) - 1) / alignof(Parameters) * alignof(Parameters) +
          sizeof(Parameters)),
   ...);
  return end;
}

/// If the argument is a table, makes `stream` wait for the last write of its entries.
template <class Argument>
void order_after_fill(const Argument& value, cudaStream_t stream) {
  if (const table_sync* sync = argument<Argument>::sync_of(value)) sync->before_read(stream);
}

/// The functor type that the kernel is instantiated with.
template <class Functor>
using launched = std::conditional_t<checked_build, checked_functor<Functor>, Functor>;

struct launcher {
  /// Checks the block against the kernel's limit, and returns the grid.
  ONCHIP_LOCAL static dim3 plan(const launch_config& config, kernel_info& info,
                                std::size_t shared_bytes) {
    const auto threads = static_cast<unsigned>(count_of(config.block_));
    if (threads > info.max_threads) {
      throw refusal(
          cudaErrorLaunchOutOfResources,
          text("a block of ", threads, " threads is too large; the limit is ", info.max_threads,
               " for this kernel. Use a smaller block, or give the functor a larger "
               "max_threads_per_block (at most 1024)"));
    }
    if (!config.one_wave_) return config.grid_;
    if (const dim3 cluster = required_cluster(info.handle); cluster.x != 0) {
      return wave_of_clusters(info, cluster, config.block_, shared_bytes, config.stream_);
    }
    return {resident_blocks(info, threads, shared_bytes, config.stream_)};
  }

  /// The entry point from `launch`. It calls `run`, in a checked build with a `checked_functor`.
  template <class Functor, class... Arguments>
  static void start(const launch_config& config, const Functor& functor,
                    const Arguments&... arguments) {
    constexpr auto all = std::index_sequence_for<Arguments...>{};
    bump_allocator shared(config.user_bytes_);
    if constexpr (checked_build) {
      // Put a canary after the user's bytes, if the arguments use shared memory and leave room.
      // The room is twice the canary's size, to allow for the alignment padding that it may add.
      bump_allocator dry_run = shared;
      ((void)argument<Arguments>::pack(arguments, dry_run), ...);
      const auto entry = onchip_detail::launch_kernel<checked_functor<Functor>, Arguments...>;
      const std::size_t limit =
          prepare(reinterpret_cast<const void*>(entry), dry_run.end()).max_dynamic_bytes;
      const bool has_canary =
          dry_run.end() > shared.end() && dry_run.end() + std::size_t{2} * canary::bytes <= limit;
      const unsigned offset = has_canary ? shared.take({canary::bytes, alignof(unsigned)}) : 0;
      run(all, config, shared, checked_functor<Functor>{functor, has_canary, offset}, arguments...);
    } else {
      run(all, config, shared, functor, arguments...);
    }
  }

  /// Packs the arguments, opts in to their shared memory (`prepare`), and enqueues the kernel.
  template <std::size_t... Is, class Functor, class... Arguments>
  static void run(std::index_sequence<Is...> /*all*/, const launch_config& config,
                  bump_allocator shared, const Functor& functor, const Arguments&... arguments) {
    [[maybe_unused]] const tuple<typename argument<Arguments>::parameter...> packed{
        {argument<Arguments>::pack(arguments, shared)}...};
    const auto entry = onchip_detail::launch_kernel<Functor, Arguments...>;
    kernel_info& info = prepare(reinterpret_cast<const void*>(entry), shared.end());
    if constexpr (cluster_blocks_of<Functor> != 0)
      require_clusters(info, cluster_blocks_of<Functor>);
    const dim3 grid = plan(config, info, shared.end());
    if (count_of(grid) == 0) return;
    (argument<Arguments>::check_grid(arguments, count_of(grid)), ...);
    (detail::order_after_fill(arguments, config.stream_), ...);
    const grid_constant_slots<Arguments...> addressed{
        {detail::either<argument<Arguments>::needs_grid_constant>(packed.template get<Is>(),
                                                                  empty_slot{})}...};
    check(detail::enqueue(entry,
                          {grid, config.block_, shared.end(), config.stream_, false, info.handle},
                          addressed, functor,
                          detail::either<argument<Arguments>::needs_grid_constant>(
                              empty_slot{}, packed.template get<Is>())...),
          "launch the kernel");
  }
};

}  // namespace onchip::detail
