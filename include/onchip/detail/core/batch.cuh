// Several values that one thread works on together, so that their latencies overlap.
#pragma once

#include <cuda/std/type_traits>

namespace onchip::detail {

template <class T, unsigned N>
struct batch {
  T at[N];
};

/// Returns the batch of `make(0)`, `make(1)` and so on.
template <unsigned N, class Make>
__device__ __forceinline__ auto make_batch(Make make) {
  batch<cuda::std::remove_const_t<decltype(make(0U))>, N> made;
#pragma unroll
  for (unsigned k = 0; k < N; ++k) made.at[k] = make(k);
  return made;
}

}  // namespace onchip::detail
