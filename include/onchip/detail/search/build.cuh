// The two kernels that follow each write of a sorted table's edges, and one that copies them.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/search/order.cuh>

namespace onchip::detail {

inline constexpr unsigned build_threads = 128;

/// Builds a table from values in any order. If they do not ascend, a search gives some position
/// from 0 to the size: a bisection never falls as its bucket rises, so the guide's ranges stay
/// valid.
struct unchecked_order {};

/// The edges in `bucket`: the first, and the one after the last.
template <class T>
__device__ __forceinline__ uint2 edges_in(unsigned bucket, bucket_map<T> map, const T* edges,
                                          unsigned size, real_for<T> last_bucket) {
  const auto start_of = [&](unsigned wanted) {
    return detail::partition_point(
        0, size, [&](unsigned i) { return map.bucket_of(edges[i], last_bucket) < wanted; });
  };
  return {start_of(bucket), start_of(bucket + 1)};
}

/// Spans the finite edges but the outermost two. Those are often far from the rest, such as a zero
/// before a logarithmic grid, and have the first and the last bucket to themselves.
template <class T>
__device__ __forceinline__ bucket_map<T> map_over(const T* edges, unsigned size,
                                                  real_for<T> last_bucket, bool is_logarithmic) {
  using real = real_for<T>;
  const auto value = [&](unsigned i) { return static_cast<real>(detail::widened(edges[i])); };
  const auto is_finite = [&](unsigned i) { return value(i) * 0 == 0; };
  const unsigned first =
      detail::partition_point(0, size, [&](unsigned i) { return value(i) < 0 && !is_finite(i); });
  const unsigned end = detail::partition_point(first, size, is_finite);
  bucket_map<T> map{0, 1, is_logarithmic};
  if (end - first < 2) return map;
  const auto coordinate = [&](unsigned i) {
    return is_logarithmic ? map.logarithm(value(i)) : value(i);
  };
  const unsigned skipped = end - first > 3 ? 1 : 0;
  map.origin = coordinate(first + skipped);
  const real scale = (last_bucket - 2) / (coordinate(end - 1 - skipped) - map.origin);
  if (scale > 0 && scale * 0 == 0) map.scale = scale;
  return map;
}

/// One block picks the scale on which a sample of the edges needs fewer steps of bisection.
struct choose_buckets {
  static constexpr int max_threads_per_block = build_threads;

  template <class T>
  __device__ __forceinline__ void operator()(const T* edges, unsigned size, unsigned buckets,
                                             bucket_map<T>* chosen) const {
    __shared__ int steps_saved;  // by the logarithmic scale
    const auto last = static_cast<real_for<T>>(buckets - 1);
    const auto steps_with = [&](bool is_logarithmic) {
      const bucket_map<T> map = detail::map_over(edges, size, last, is_logarithmic);
      const T sample = edges[static_cast<size_t>(size) * threadIdx.x / build_threads];
      const uint2 range = detail::edges_in(map.bucket_of(sample, last), map, edges, size, last);
      return 32 - __clz(static_cast<int>(range.y - range.x));
    };
    if (threadIdx.x == 0) steps_saved = 0;
    __syncthreads();
    if (size != 0) atomicAdd(&steps_saved, steps_with(false) - steps_with(true));
    __syncthreads();
    if (threadIdx.x == 0) *chosen = detail::map_over(edges, size, last, steps_saved > 0);
  }
};

/// Writes one bucket of the guide, and checks its share of the order.
template <class T>
__device__ __forceinline__ void write_bucket(unsigned bucket, const T* edges, unsigned size,
                                             unsigned buckets, const bucket_map<T>* map,
                                             uint2* guide, bool checks_order) {
  for (unsigned i = bucket + 1; checks_order && i < size; i += buckets) {
    if (detail::precedes(detail::widened(edges[i]), detail::widened(edges[i - 1]))) {
      fail("the values of a sorted_table are not in ascending order");
    }
  }
  guide[bucket] =
      detail::edges_in(bucket, *map, edges, size, static_cast<real_for<T>>(buckets - 1));
}

/// Each thread writes one bucket.
struct write_guide {
  static constexpr int max_threads_per_block = build_threads;

  template <class T>
  __device__ __forceinline__ void operator()(const T* edges, unsigned size, unsigned buckets,
                                             const bucket_map<T>* map, uint2* guide,
                                             bool checks_order) const {
    const unsigned bucket = blockIdx.x * blockDim.x + threadIdx.x;
    if (bucket >= buckets) return;
    detail::write_bucket(bucket, edges, size, buckets, map, guide, checks_order);
  }
};

/// Each thread copies one value. It reads bytes, since a member of a packed struct is not aligned.
struct copy_strided {
  static constexpr int max_threads_per_block = build_threads;

  template <class T>
  __device__ __forceinline__ void operator()(T* to, const unsigned char* from, size_t stride,
                                             unsigned size) const {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < size) memcpy(static_cast<void*>(to + i), from + i * stride, sizeof(T));
  }
};

}  // namespace onchip::detail
