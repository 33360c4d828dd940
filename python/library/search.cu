// `SortedTable`, `searchsorted` and `interp`.
#include <onchip/search.cuh>

#include "edges.hpp"

namespace onchip::python {

struct prepare_call : queue {
  dense_array values;
  owned** result;
};

struct search_call : queue {
  edges_argument edges;
  dense_array keys;
  dense_array out;
  long long is_right;
};

struct interp_call : queue {
  edges_argument edges;
  dense_array heights;  // of the edges' type
  dense_array keys;
  dense_array out;
  long long has_left;
  long long has_right;
  double left;
  double right;
};

/// The table may be used on any stream. Freeing it waits for the device.
ONCHIP_EXPORT cudaError_t onchip_prepare(const prepare_call* call) {
  return guarded(*call, [&] {
    with_type<float, double, int, long long, unsigned long long>(call->values.type, [&](auto edge) {
      *call->result = new prepared_table<decltype(edge)>(call->values, call->stream, {});
    });
  });
}

ONCHIP_EXPORT cudaError_t onchip_searchsorted(const search_call* call) {
  return guarded(*call, [&] {
    call->edges.use_with_keys(call->keys.type, call->stream, [&](const auto& edges, auto key) {
      with_type<int, long long>(call->out.type, [&](auto position) {
        const auto keys = call->keys.as<const decltype(key)>();
        const auto out = call->out.as<decltype(position)>();
        if (call->is_right != 0) upper_bound(edges, keys, out, call->stream);
        if (call->is_right == 0) lower_bound(edges, keys, out, call->stream);
      });
    });
  });
}

ONCHIP_EXPORT cudaError_t onchip_interp(const interp_call* call) {
  return guarded(*call, [&] {
    call->edges.use_with_keys(call->keys.type, call->stream, [&](const auto& edges, auto key) {
      using type = typename std::decay_t<decltype(edges)>::value_type;
      if constexpr (std::is_floating_point_v<type>) {
        with_type<float, double>(call->out.type, [&](auto result) {
          detail::enqueue_interpolation(
              edges, call->heights.as_table<type>(), call->keys.as<const decltype(key)>(),
              call->out.as<decltype(result)>(), call->stream,
              {call->has_left != 0, call->has_right != 0, call->left, call->right});
        });
      } else {
        throw error(cudaErrorNotSupported, "interp takes floating-point edges");
      }
    });
  });
}

}  // namespace onchip::python
