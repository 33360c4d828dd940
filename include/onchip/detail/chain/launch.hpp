// Plans one launch of the chain kernel, checks it against the device's limits, and enqueues it.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/chain/kernel.cuh>
#include <onchip/detail/chain/pack.hpp>
#include <onchip/detail/chain/state.hpp>
#include <onchip/detail/chain/steps.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <string>

namespace onchip::detail {

/// The resources that a launch needs, each paired with the limit for its kernel.
struct fit {
  std::size_t bytes, max_bytes;
  unsigned threads, max_threads;
  unsigned blocks, resident_blocks;

  [[nodiscard]] bool can_launch() const { return bytes <= max_bytes && threads <= max_threads; }
  [[nodiscard]] bool is_co_resident() const { return can_launch() && blocks <= resident_blocks; }

  [[nodiscard]] std::string reason() const {
    if (bytes > max_bytes) {
      return text("the state, tables, scratch arrays and collectives take ", bytes,
                  " bytes of shared memory, and the limit is ", max_bytes);
    }
    if (threads > max_threads) {
      return text("registers and launch bounds allow ", max_threads,
                  " threads in a block, and the state has ", threads);
    }
    return text(resident_blocks, " blocks fit at once, and the state has ", blocks);
  }

  [[nodiscard]] std::string remedy() const {
    if (bytes > max_bytes) return text("Ask for ", bytes - max_bytes, " fewer");
    if (threads > max_threads) {
      return text("Use fewer, or give the stages a max_threads_per_block of ", threads);
    }
    return "Use fewer blocks, or make them smaller";
  }

  [[nodiscard]] cudaError_t code() const {
    if (bytes > max_bytes) return cudaErrorInvalidValue;
    return can_launch() ? cudaErrorCooperativeLaunchTooLarge : cudaErrorLaunchOutOfResources;
  }
};

template <class Stages, class... Ts>
struct chain_launch {
  static_assert(sizeof(chain_parameters<Stages, Ts...>) <= max_parameter_bytes,
                "onchip: a stage's arguments exceed 32,764 bytes; move a table from place::param "
                "to another place");
  static constexpr bool waits = needs<Stages, Ts...>::waits;

  chain_parameters<Stages, Ts...> work;
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes;
};

/// Shared memory holds, in order: `header` bytes for a `stage_end` (or none), the state, anything
/// else already taken from `shared`, the `grid`'s workspace, the scratch arrays and the tables.
template <class Step, class... Ts>
chain_launch<typename packed_of<Step>::type, Ts...> pack_launch(const state<Ts...>& tiles,
                                                                const Step& step,
                                                                split_position position,
                                                                unsigned header,
                                                                bump_allocator shared) {
  const unsigned workspace = needs<typename packed_of<Step>::type, Ts...>::collectives
                                 ? shared.take({workspace_bytes(tiles.threads()), widest_load})
                                 : 0;
  const auto stages = detail::pack_steps(step, tiles.blocks(), shared);
  const state_config& config = state_access::config(tiles);
  return {{state_access::storage(tiles).buffers, workspace, header != 0, position,
           state_access::tiles(tiles, header), stages},
          config.blocks,
          config.threads,
          shared.end()};
}

/// Queries the kernel's limits and occupancy, and opts it in to the maximum of shared memory.
template <class Stages, class... Ts>
static fit fit_of(const chain_launch<Stages, Ts...>& launch, const void* kernel,
                  cudaStream_t stream) {
  kernel_info& info = prepare(kernel, 0);
  fit found{launch.shared_bytes,
            info.max_dynamic_bytes,
            static_cast<unsigned>(count_of(launch.threads)),
            info.max_threads,
            static_cast<unsigned>(count_of(launch.blocks)),
            0};
  if (!found.can_launch()) return found;
  record_unused_bytes(found.max_bytes - found.bytes);
  found.resident_blocks = resident_blocks(info, found.threads, found.bytes, stream);
  return found;
}

template <class Launch>
struct planned_launch {
  Launch launch;
  fit found;
};

/// Reserves shared memory for the `stage_end` checks, unless the launch fits only without them.
template <class Step, class... Ts>
static auto plan_launch(const state<Ts...>& tiles, const Step& step, split_position position,
                        cudaStream_t stream) {
  using stages = typename packed_of<Step>::type;
  const auto entry = onchip_detail::chain_kernel<stages, Ts...>;
  const auto plan = [&](unsigned header) -> planned_launch<chain_launch<stages, Ts...>> {
    const auto launch = detail::pack_launch(tiles, step, position, header,
                                            bump_allocator(header + tiles.shared_bytes()));
    return {launch, detail::fit_of(launch, reinterpret_cast<const void*>(entry), stream)};
  };
  auto checked = plan(stage_end::bytes);
  // Such a launch is not cooperative, so its blocks need not be co-resident.
  const bool in_waves = position.is_split && !needs<stages, Ts...>::waits;
  if (in_waves ? checked.found.can_launch() : checked.found.is_co_resident()) return checked;
  const auto bare = plan(0);
  return checked.found.can_launch() && !bare.found.is_co_resident() ? checked : bare;
}

/// Orders `stream` after the state's earlier work and after the uploads of the tables. The caller
/// must hold the returned lock while it enqueues the chain.
template <class Step, class... Ts>
[[nodiscard]] state_lock start_chain(state<Ts...>& tiles, const Step& step, cudaStream_t stream) {
  state_lock lock = state_access::storage(tiles).lock_for(stream);
  detail::for_each_table(step, [stream](const table_sync& sync) { sync.before_read(stream); });
  state_access::storage(tiles).flag.require_report();
  return lock;
}

template <class Stages, class... Ts>
static void enqueue_launch(const chain_launch<Stages, Ts...>& launch, bool cooperative,
                           cudaStream_t stream) {
  check(detail::enqueue(onchip_detail::chain_kernel<Stages, Ts...>,
                        {launch.blocks, launch.threads, launch.shared_bytes, stream, cooperative},
                        launch.work),
        "launch the chain");
}

}  // namespace onchip::detail
