// `bincount` and `histogram`.
#include <onchip/histogram.cuh>

#include "edges.hpp"

namespace onchip::python {

struct count_call : queue {
  dense_array samples;
  dense_array weights;
  dense_array out;  // 64-bit integers or, with weights, doubles

  /// Calls `action(weights, out)` with two spans.
  template <class Action>
  void with_weights(const Action& action) const {
    if (weights.type == 0) {
      action(cuda::std::span<detail::unweighted>{}, out.as<long long>());
      return;
    }
    with_type<float, double>(weights.type, [&](auto weight) {
      action(weights.as<const decltype(weight)>(), out.as<double>());
    });
  }
};

struct even_call : count_call {
  double low;
  double high;
};

struct edges_call : count_call {
  edges_argument edges;
};

ONCHIP_EXPORT cudaError_t onchip_bincount(const count_call* call) {
  return guarded(*call, [&] {
    with_type<unsigned char, short, unsigned short, int, long long>(
        call->samples.type, [&](auto sample) {
          call->with_weights([&](auto weights, auto out) {
            bincount(call->samples.as<const decltype(sample)>(), weights, out, call->stream,
                     outside::ignore);
          });
        });
  });
}

/// Samples with weights are floats or doubles.
ONCHIP_EXPORT cudaError_t onchip_histogram_even(const even_call* call) {
  return guarded(*call, [&] {
    call->with_weights([&](auto weights, auto out) {
      const auto count = [&](auto sample) {
        histogram(call->samples.as<const decltype(sample)>(), weights,
                  even_bins(call->low, call->high), out, call->stream);
      };
      if constexpr (std::is_same_v<typename decltype(weights)::value_type, detail::unweighted>) {
        with_type<unsigned char, short, unsigned short, int, float, double>(call->samples.type,
                                                                            count);
      } else {
        with_type<float, double>(call->samples.type, count);
      }
    });
  });
}

ONCHIP_EXPORT cudaError_t onchip_histogram_edges(const edges_call* call) {
  return guarded(*call, [&] {
    call->edges.use_with_keys(call->samples.type, call->stream,
                              [&](const auto& edges, auto sample) {
                                call->with_weights([&](auto weights, auto out) {
                                  histogram(call->samples.as<const decltype(sample)>(), weights,
                                            edges, out, call->stream);
                                });
                              });
  });
}

}  // namespace onchip::python
