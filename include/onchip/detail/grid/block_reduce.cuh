// Combines the values of a block's threads, always in the same order.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/core/words.cuh>

namespace onchip::detail {

/// A value as 32-bit words.
template <class T>
struct word_array {
  static constexpr unsigned size = (sizeof(T) + 3) / 4;
  unsigned words[size];

  __device__ __forceinline__ static word_array of(const T& value) {
    word_array result{};
    memcpy(result.words, &value, sizeof(T));
    return result;
  }

  [[nodiscard]] __device__ __forceinline__ T value() const {
    return assemble<T>([this](unsigned k) { return words[k]; });
  }
};

/// Lane 0 gets the result for the first `count` lanes. The whole warp calls it.
template <class T, class Op>
__device__ __forceinline__ T reduce_lanes(T value, Op op, unsigned count) {
  const unsigned lane = thread_index() % 32;
#pragma unroll
  for (unsigned step = 1; step < 32; step *= 2) {
    const auto mine = word_array<T>::of(value);
    const T other =
        assemble<T>([&](unsigned k) { return __shfl_down_sync(~0U, mine.words[k], step); });
    if (lane + step < count) value = op(value, other);
  }
  return value;
}

/// The first half of a fold over the first `count` threads: each of their warps leaves a partial
/// result. A barrier must follow.
template <class T, class Op>
__device__ __forceinline__ void reduce_warps(const T& value, Op op, unsigned count,
                                             word_array<T>* partials) {
  const unsigned warp = thread_index() / 32;
  const T partial = reduce_lanes(value, op, count - warp * 32);
  if (thread_index() % 32 == 0) partials[warp] = word_array<T>::of(partial);
}

inline constexpr unsigned most_at_once = 8;

/// How many partial results are read at once: as many as 16 registers hold. Folding them there is
/// quicker than by shuffles, and works in a warp that lacks lanes.
template <class T>
inline constexpr unsigned at_once = sizeof(T) <= 8    ? most_at_once
                                    : sizeof(T) <= 16 ? 4
                                    : sizeof(T) <= 32 ? 2
                                                      : 1;

template <class T, class Op>
__device__ __forceinline__ T reduce_batch(Op op, unsigned count, const word_array<T>* partials) {
  word_array<T> held[at_once<T>];
#pragma unroll
  for (unsigned k = 0; k < at_once<T>; ++k) held[k] = partials[k];
#pragma unroll
  for (unsigned step = 1; step < at_once<T>; step *= 2) {
#pragma unroll
    for (unsigned k = 0; k < at_once<T>; k += 2 * step) {
      if (k + step < count)
        held[k] = word_array<T>::of(op(held[k].value(), held[k + step].value()));
    }
  }
  return held[0].value();
}

/// The second half, for any thread. `partials` has room for a multiple of `most_at_once`.
template <class T, class Op>
__device__ __forceinline__ T reduce_partials(Op op, unsigned count, const word_array<T>* partials) {
  const unsigned warps = (count + 31) / 32;
  T result = reduce_batch(op, warps, partials);
#pragma unroll 1
  for (unsigned first = at_once<T>; first < warps; first += at_once<T>) {
    result = op(result, reduce_batch(op, warps - first, partials + first));
  }
  return result;
}

}  // namespace onchip::detail
