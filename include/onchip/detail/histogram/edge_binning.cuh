// The binning (binning.cuh) for the edges of a sorted table, and its argument trait.
#pragma once

#include <onchip/detail/core/numbers.cuh>
#include <onchip/detail/histogram/binning.cuh>
#include <onchip/detail/search/ref.cuh>
#include <onchip/detail/shared/argument.cuh>

namespace onchip::detail {

/// What the host passes. `Placed` is a placed sorted table, or its kernel parameter.
template <class Placed>
struct placed_edges {
  unsigned bins;
  Placed edges;
};

/// What the kernel receives.
template <class Edges>
struct edge_binning {
  static constexpr bool counts_all = false;

  unsigned bins;
  Edges edges;
  typename Edges::value_type last;  // edge
};

/// Below the first edge a bin wraps to `uncounted`, and from the last edge on it is `bins`. Only a
/// sample on that edge moves back into the last bin.
template <class Edges, class Sample, unsigned N>
__device__ __forceinline__ batch<unsigned, N> bins_of(const edge_binning<Edges>& binning,
                                                      batch<Sample, N> samples) {
  using number = compared_as<typename Edges::value_type, Sample>;
  const batch<number, N> keys = keys_as<number>(samples);
  const batch<unsigned, N> above = sorted_access::bounds<true>(binning.edges, keys);
  const auto last = static_cast<number>(detail::widened(binning.last));
  return make_batch<N>([&](unsigned k) {
    const unsigned bin = above.at[k] - 1;
    return bin == binning.bins && !detail::precedes(last, keys.at[k]) ? bin - 1 : bin;
  });
}

template <class Placed>
struct argument<placed_edges<Placed>> : plain_argument<placed_edges<Placed>> {
  using table = argument<Placed>;
  using parameter = placed_edges<typename table::parameter>;
  static constexpr bool stages = table::stages;

  __host__ __device__ static parameter pack(const placed_edges<Placed>& value,
                                            bump_allocator& shared) {
    return {value.bins, table::pack(value.edges, shared)};
  }

  __host__ __device__ static const table_sync* sync_of(const placed_edges<Placed>& value) {
    return table::sync_of(value.edges);
  }

  __device__ static void stage(const parameter& packed) { table::stage(packed.edges); }

  __device__ static edge_binning<typename Placed::ref> bind(const parameter& packed) {
    const typename Placed::ref edges = table::bind(packed.edges);
    return {packed.bins, edges, edges[packed.bins]};
  }
};

}  // namespace onchip::detail
