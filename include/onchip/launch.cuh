// Launches a functor with its tables staged and its arrays carved.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/detail/launch/checked_functor.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>
#include <onchip/detail/launch/kernel.cuh>
#include <onchip/detail/core/checks.hpp>
#include <onchip/detail/shared/table_sync.hpp>
#include <onchip/device.cuh>
#include <onchip/error.cuh>
#include <type_traits>
#include <utility>

namespace onchip {

struct one_wave_t {
  explicit one_wave_t() = default;
};

/// As a grid: as many blocks as the GPU holds at once, so that staging is paid once for each. The
/// functor must loop over its work.
inline constexpr one_wave_t one_wave{};

namespace detail {

struct launcher;

}  // namespace detail

/// `{grid, block, stream}` or `{grid, block, stream, user_bytes}`. A size is any integer or a
/// `dim3`, and the grid may be `one_wave`. The first `user_bytes` of dynamic shared memory are left
/// to the functor's own `extern __shared__` array.
class launch_config {
 public:
  template <class Grid, class Block, class Bytes = int>
  launch_config(Grid grid, Block block, cudaStream_t stream, Bytes user_bytes = 0)
      : one_wave_(std::is_same_v<Grid, one_wave_t>),
        block_(detail::checked_block(block)),
        stream_(stream),
        user_bytes_(detail::checked_size(user_bytes, 0, 0x7fffffff, "user_bytes")) {
    if constexpr (!std::is_same_v<Grid, one_wave_t>) {
      grid_ = detail::checked_grid(grid, 0);
    }
  }

  template <
      class Grid, class Block, class Bytes, class Stream,
      std::enable_if_t<std::is_integral_v<Bytes> && std::is_same_v<Stream, cudaStream_t>, int> = 0>
  launch_config(Grid grid, Block block, Bytes /*as_in_chevrons*/, Stream stream)
      : launch_config(grid, block, stream) {
    static_assert(sizeof(Bytes) == 0,
                  "onchip: write {grid, block, stream}; launch counts the shared bytes of tables "
                  "and arrays itself");
  }

 private:
  friend struct detail::launcher;

  bool one_wave_;
  dim3 grid_;
  dim3 block_;
  cudaStream_t stream_;
  unsigned user_bytes_;
};

namespace detail {

/// Makes `stream` wait for the last fill of an argument that is a table.
template <class Argument>
void order_after_fill(const Argument& value, cudaStream_t stream) {
  if (const table_sync* sync = argument<Argument>::sync_of(value)) sync->before_read(stream);
}

/// What a kernel runs for a user's functor.
template <class Functor>
using launched = std::conditional_t<checked_build, guarded<Functor>, Functor>;

struct launcher {
  /// Checks the block against the kernel's limit, and returns the grid.
  ONCHIP_LOCAL static dim3 plan(const launch_config& config, kernel_facts& facts,
                                std::size_t shared_bytes) {
    const auto threads = static_cast<unsigned>(volume(config.block_));
    if (threads > facts.max_threads) {
      throw refusal(
          cudaErrorLaunchOutOfResources,
          text("a block of ", threads, " threads is too large; the limit is ", facts.max_threads,
               " for this kernel. Use a smaller block, or give the functor a larger "
               "max_threads_per_block (at most 1024)"));
    }
    if (!config.one_wave_) return config.grid_;
    return {resident_blocks(facts, threads, shared_bytes, config.stream_)};
  }

  template <class Functor, class... Arguments>
  static void start(const launch_config& config, const Functor& functor,
                    const Arguments&... arguments) {
    constexpr auto all = std::index_sequence_for<Arguments...>{};
    packer shared(config.user_bytes_);
    if constexpr (checked_build) {
      // A canary follows the user's bytes, if the arguments take any and leave room for it.
      packer trial = shared;
      ((void)argument<Arguments>::pack(arguments, trial), ...);
      const auto entry = onchip_detail::launch_kernel<guarded<Functor>, Arguments...>;
      const std::size_t most =
          prepare(reinterpret_cast<const void*>(entry), trial.end()).max_dynamic_bytes;
      const bool has_canary =
          trial.end() > shared.end() && trial.end() + std::size_t{2} * canary::bytes <= most;
      const unsigned offset = has_canary ? shared.take({canary::bytes, alignof(unsigned)}) : 0;
      run(all, config, shared, guarded<Functor>{functor, has_canary, offset}, arguments...);
    } else {
      run(all, config, shared, functor, arguments...);
    }
  }

  template <std::size_t... Is, class Functor, class... Arguments>
  static void run(std::index_sequence<Is...> /*all*/, const launch_config& config, packer shared,
                  const Functor& functor, const Arguments&... arguments) {
    [[maybe_unused]] const bundle<typename argument<Arguments>::parameter...> packed{
        {argument<Arguments>::pack(arguments, shared)}...};
    const auto entry = onchip_detail::launch_kernel<Functor, Arguments...>;
    kernel_facts& facts = prepare(reinterpret_cast<const void*>(entry), shared.end());
    const dim3 grid = plan(config, facts, shared.end());
    if (volume(grid) == 0) return;
    (argument<Arguments>::check_grid(arguments, volume(grid)), ...);
    (detail::order_after_fill(arguments, config.stream_), ...);
    const addressed_seats<Arguments...> addressed{
        {detail::either<argument<Arguments>::addressed>(packed.template get<Is>(), vacant{})}...};
    check(detail::enqueue_known(entry, facts.handle, grid, config.block_, shared.end(),
                                config.stream_, addressed, functor,
                                detail::either<argument<Arguments>::addressed>(
                                    vacant{}, packed.template get<Is>())...),
          "launch the kernel");
  }
};

}  // namespace detail

/// Runs `functor(arguments...)` in every thread of a grid. A placed table arrives as a `table_ref`
/// and an `array` as a span; anything else arrives as it is. Staging and its barrier come before
/// the functor, so an early `return` is harmless. An empty grid does nothing.
///
/// The functor states launch bounds with `static constexpr int max_threads_per_block` and,
/// optionally, `min_blocks_per_sm`.
template <class Functor, class... Arguments>
void launch(const launch_config& config, const Functor& functor, const Arguments&... arguments) {
  static_assert(std::is_class_v<Functor>,
                "onchip: launch takes a functor with a __device__ operator(), not a function");
  static_assert(detail::min_blocks_of<Functor> == 0 || detail::max_threads_of<Functor> != 0,
                "onchip: min_blocks_per_sm needs max_threads_per_block beside it");
  if constexpr (std::is_class_v<Functor> && detail::check_arguments<Arguments...>()) {
    constexpr bool fits =
        detail::parameter_bytes<detail::addressed_seats<Arguments...>, detail::launched<Functor>,
                                detail::own_seat<Arguments>...>() <= detail::max_parameter_bytes;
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
