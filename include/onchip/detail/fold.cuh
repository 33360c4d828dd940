// Combines the values of a block's threads, always in the same order.
#pragma once

#include <onchip/detail/ranks.cuh>
#include <onchip/detail/words.cuh>

namespace onchip::detail {

/// A value as 32-bit words.
template <class T>
struct spelling {
  static constexpr unsigned size = (sizeof(T) + 3) / 4;
  unsigned words[size];

  __device__ __forceinline__ static spelling of(const T& value) {
    spelling spelt{};
    memcpy(spelt.words, &value, sizeof(T));
    return spelt;
  }

  [[nodiscard]] __device__ __forceinline__ T value() const {
    return assemble<T>([this](unsigned k) { return words[k]; });
  }
};

template <class T, class Shuffle>
__device__ __forceinline__ T shuffled(const T& value, Shuffle shuffle) {
  const auto spelt = spelling<T>::of(value);
  return assemble<T>([&](unsigned k) { return shuffle(spelt.words[k]); });
}

/// Lane 0 gets the result for the first `count` lanes. The whole warp calls it.
template <class T, class Op>
__device__ __forceinline__ T fold_lanes(T value, Op op, unsigned count) {
  const unsigned lane = thread_rank() % 32;
#pragma unroll
  for (unsigned step = 1; step < 32; step *= 2) {
    const T other = shuffled(value, [step](unsigned w) { return __shfl_down_sync(~0U, w, step); });
    if (lane + step < count) value = op(value, other);
  }
  return value;
}

/// The first half of a fold over the first `count` threads: each of their warps leaves a partial
/// result. A barrier must follow.
template <class T, class Op>
__device__ __forceinline__ void fold_warps(const T& value, Op op, unsigned count,
                                           spelling<T>* partials) {
  const unsigned warp = thread_rank() / 32;
  const T partial = fold_lanes(value, op, count - warp * 32);
  if (thread_rank() % 32 == 0) partials[warp] = spelling<T>::of(partial);
}

/// So many partial results are read at once and folded in registers, which is quicker than
/// shuffles.
inline constexpr unsigned few_warps = 8;

/// The second half. Every lane of a warp that calls it gets the result. `partials` has room for at
/// least `few_warps`.
template <class T, class Op>
__device__ __forceinline__ T fold_partials(Op op, unsigned count, const spelling<T>* partials) {
  const unsigned warps = (count + 31) / 32;
  if (warps <= few_warps) {
    spelling<T> held[few_warps];
#pragma unroll
    for (unsigned warp = 0; warp < few_warps; ++warp) held[warp] = partials[warp];
#pragma unroll
    for (unsigned step = 1; step < few_warps; step *= 2) {
#pragma unroll
      for (unsigned k = 0; k < few_warps; k += 2 * step) {
        if (k + step < warps)
          held[k] = spelling<T>::of(op(held[k].value(), held[k + step].value()));
      }
    }
    return held[0].value();
  }
  const unsigned lane = thread_rank() % 32;
  const T result = fold_lanes(partials[lane < warps ? lane : 0].value(), op, warps);
  return shuffled(result, [](unsigned w) { return __shfl_sync(~0U, w, 0); });
}

}  // namespace onchip::detail
