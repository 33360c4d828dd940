// Conversions between floats and doubles. CuPy's own flush subnormal floats to zero.
#include <onchip/detail/core/math.cuh>
#include <onchip/launch.cuh>

#include "interface.hpp"

namespace onchip::python {

struct convert_call : queue {
  dense_array from;
  dense_array to;  // of the other type
};

struct convert_each {
  template <class From, class To>
  __device__ void operator()(const From* from, To* to, std::size_t count) const {
    const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < count) to[i] = static_cast<To>(from[i]);
  }
};

ONCHIP_EXPORT cudaError_t onchip_convert(const convert_call* call) {
  return guarded(*call, [&] {
    with_type<float, double>(call->from.type, [&](auto number) {
      using from = decltype(number);
      using to = std::conditional_t<std::is_same_v<from, float>, double, float>;
      constexpr std::size_t threads = 256;
      launch({detail::ceil_div(call->from.size, threads), threads, call->stream}, convert_each{},
             call->from.as<const from>().data(), call->to.as<to>().data(), call->from.size);
    });
  });
}

}  // namespace onchip::python
