// The types that describe a chain's work, and what each of them requires of its launch.
#pragma once

#include <cuda/std/span>
#include <cuda/std/type_traits>
#include <onchip/detail/core/tuple.cuh>
#include <onchip/detail/launch/kernel.cuh>
#include <onchip/detail/shared/argument.cuh>
#include <onchip/grid.cuh>

namespace onchip::detail {

template <class Functor, class... Arguments>
struct stage_step {
  static_assert(cluster_blocks_of<Functor> == 0,
                "onchip: only launch has clusters; a stage cannot have blocks_per_cluster");
  static_assert(min_blocks_of<Functor> == 0 || max_threads_of<Functor> != 0,
                "onchip: min_blocks_per_sm needs max_threads_per_block beside it");

  Functor functor;
  tuple<Arguments...> arguments;
};

enum class grouping : unsigned char { sequence, block_local, repeat, repeat_until };

/// `passes` is the count of a `repeat`, the cap of a `repeat_until`, and otherwise 1.
template <grouping Kind, class... Steps>
struct group {
  unsigned passes;
  tuple<Steps...> steps;
};

/// A `stage_step` in the kernel's parameter, where its arguments have their shared memory offsets.
template <class Functor, class... Arguments>
struct packed_stage {
  Functor functor;
  tuple<typename argument<Arguments>::parameter...> arguments;

  /// For each argument, whether it is a table that an earlier one has in shared memory already.
  bool is_repeated[sizeof...(Arguments) + 1];
};

template <class Argument>
using bound = decltype(argument<Argument>::bind(
    cuda::std::declval<const typename argument<Argument>::parameter&>()));

/// The smallest nonzero bound, or 0 if there is none.
template <class... Bounds>
__host__ __device__ constexpr int min_nonzero(Bounds... bounds) {
  int least = 0;
  ((least = bounds != 0 && (least == 0 || bounds < least) ? bounds : least), ...);
  return least;
}

/// What a stage or group of stages, run on a state of `Ts`, requires of its launch.
template <class Stages, class... Ts>
struct needs;

template <class Functor, class... Arguments, class... Ts>
struct needs<packed_stage<Functor, Arguments...>, Ts...> {
  template <class Context>
  static constexpr bool takes =
      cuda::std::is_invocable_v<Functor&, Context&, cuda::std::span<Ts>..., bound<Arguments>...>;

  static constexpr bool collectives = !takes<block>;
  static constexpr bool waits_when_local = collectives;
  static constexpr bool waits = collectives;
  static constexpr int max_threads = max_threads_of<Functor>;
  static constexpr int min_blocks = min_blocks_of<Functor>;
};

template <grouping Kind, class... Steps, class... Ts>
struct needs<group<Kind, Steps...>, Ts...> {
  /// Whether a stage takes a `grid`.
  static constexpr bool collectives = (needs<Steps, Ts...>::collectives || ...);

  /// Whether a block ever waits for another. `waits_when_local` applies if the group lies within
  /// `block_local`, which removes the grid barriers between steps, and `waits` applies otherwise.
  static constexpr bool waits_when_local =
      Kind == grouping::repeat_until || (needs<Steps, Ts...>::waits_when_local || ...);
  static constexpr bool waits =
      waits_when_local ||
      (Kind != grouping::block_local &&
       (Kind == grouping::repeat || sizeof...(Steps) > 1 || (needs<Steps, Ts...>::waits || ...)));

  static constexpr int max_threads = min_nonzero(needs<Steps, Ts...>::max_threads...);
  static constexpr int min_blocks =
      -min_nonzero(-needs<Steps, Ts...>::min_blocks...);  // the largest
};

}  // namespace onchip::detail
