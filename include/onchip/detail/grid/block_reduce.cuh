// A deterministic block reduction: shuffles within each warp, then partial results in shared
// memory.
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

/// Reduces the first `count` lanes into lane 0. The whole warp must call this.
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

/// The first half of a reduction over the first `count` threads: each warp stores a partial result.
/// The caller must place a block barrier before `reduce_partials`.
template <class T, class Op>
__device__ __forceinline__ void reduce_warps(const T& value, Op op, unsigned count,
                                             word_array<T>* partials) {
  const unsigned warp = thread_index() / 32;
  const T partial = reduce_lanes(value, op, count - warp * 32);
  if (thread_index() % 32 == 0) partials[warp] = word_array<T>::of(partial);
}

inline constexpr unsigned max_partials_batch = 8;

/// How many partial results a thread loads at once: as many as fit 16 registers. Reducing them in
/// registers is faster than with shuffles, and also works in a partial warp.
template <class T>
inline constexpr unsigned partials_batch = sizeof(T) <= 8    ? max_partials_batch
                                           : sizeof(T) <= 16 ? 4
                                           : sizeof(T) <= 32 ? 2
                                                             : 1;

template <class T, class Op>
__device__ __forceinline__ T reduce_batch(Op op, unsigned count, const word_array<T>* partials) {
  word_array<T> held[partials_batch<T>];
#pragma unroll
  for (unsigned k = 0; k < partials_batch<T>; ++k) held[k] = partials[k];
#pragma unroll
  for (unsigned step = 1; step < partials_batch<T>; step *= 2) {
#pragma unroll
    for (unsigned k = 0; k < partials_batch<T>; k += 2 * step) {
      if (k + step < count)
        held[k] = word_array<T>::of(op(held[k].value(), held[k + step].value()));
    }
  }
  return held[0].value();
}

/// The second half of the reduction, which any thread may call. The loads are not guarded, so
/// `partials` must have room for a multiple of `max_partials_batch` entries.
template <class T, class Op>
__device__ __forceinline__ T reduce_partials(Op op, unsigned count, const word_array<T>* partials) {
  const unsigned warps = (count + 31) / 32;
  T result = reduce_batch(op, warps, partials);
#pragma unroll 1
  for (unsigned first = partials_batch<T>; first < warps; first += partials_batch<T>) {
    result = op(result, reduce_batch(op, warps - first, partials + first));
  }
  return result;
}

}  // namespace onchip::detail
