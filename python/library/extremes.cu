// The least and the greatest of floats or doubles, in one pass. CuPy's own reductions may skip NaN,
// and take subnormal floats for zero.
#include <onchip/detail/core/numbers.cuh>
#include <onchip/launch.cuh>

#include "interface.hpp"

namespace onchip::python {

struct extremes_call : queue {
  dense_array values;  // one or more
  dense_array pairs;   // of the same type: the extremes that each block has seen
};

struct find_extremes {
  static constexpr unsigned threads = 512;

  template <class T>
  __device__ void operator()(const T* values, std::size_t count, T* pairs) const {
    T least = values[0];  // or NaN, if any value is
    T most = least;
    const auto include = [&](T low, T high) {
      least = low < least || detail::is_nan(low) ? low : least;
      most = high > most ? high : most;
    };
    const unsigned own = threadIdx.x;
#pragma unroll 8
    for (std::size_t i = blockIdx.x * threads + own; i < count;
         i += std::size_t{gridDim.x} * threads) {
      include(values[i], values[i]);
    }
    __shared__ T seen[2][threads];
    for (unsigned half = threads / 2; half != 0; half /= 2) {
      seen[0][own] = least;
      seen[1][own] = most;
      __syncthreads();
      if (own < half) include(seen[0][own + half], seen[1][own + half]);
      __syncthreads();
    }
    if (own != 0) return;
    pairs[blockIdx.x] = least;
    pairs[gridDim.x + blockIdx.x] = most;
  }
};

ONCHIP_EXPORT cudaError_t onchip_extremes(const extremes_call* call) {
  return guarded(*call, [&] {
    with_type<float, double>(call->values.type, [&](auto number) {
      using type = decltype(number);
      launch({call->pairs.size / 2, find_extremes::threads, call->stream}, find_extremes{},
             call->values.as<const type>().data(), call->values.size,
             call->pairs.as<type>().data());
    });
  });
}

}  // namespace onchip::python
