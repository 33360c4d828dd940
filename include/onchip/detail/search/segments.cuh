// A segmented table is many sorted tables in one allocation. Each segment has its own bucket map
// and its own part of the guide, so it is built and searched by the code for a whole table.
#pragma once

#include <onchip/detail/search/build.cuh>
#include <onchip/detail/search/ref.cuh>
#include <onchip/detail/shared/loadable.cuh>
#include <onchip/detail/table/place.cuh>

namespace onchip::detail {

/// Where the guide of a segment starts. A segment has one bucket, and two more for every `2^shift`
/// edges. That depends only on its own offsets, so offsets in device memory need no prefix sum.
__host__ __device__ constexpr unsigned first_bucket(unsigned segment, unsigned offset,
                                                    unsigned shift) {
  return segment + (2 * offset >> shift);
}

/// A segmented table in global memory.
template <class T>
struct segmented_source {
  const T* edges;
  const uint2* guide;  // counts from the first edge of each segment
  const bucket_map<T>* maps;
  const unsigned* offsets;  // one more than there are segments
  unsigned size;
  unsigned segments;
  unsigned shift;  // of `first_bucket`

  [[nodiscard]] __device__ __forceinline__ unsigned offset(unsigned i) const {
    return load_read_only(offsets + i);
  }

  [[nodiscard]] __device__ __forceinline__ sorted_source<T> segment(unsigned i) const {
    const unsigned first = offset(i);
    const unsigned end = offset(i + 1);
    const unsigned bucket = first_bucket(i, first, shift);
    return {edges + first, guide + bucket, maps + i, end - first,
            first_bucket(i + 1, end, shift) - bucket};
  }
};

/// What device code searches a `segmented_sorted_table` through.
template <class T>
class segmented_ref {
 public:
  using value_type = T;

  __device__ __forceinline__ explicit segmented_ref(const segmented_source<T>& source)
      : source_(source) {}

  [[nodiscard]] __device__ unsigned size() const { return source_.size; }
  [[nodiscard]] __device__ unsigned num_segments() const { return source_.segments; }

  /// A segment as the ref of a sorted table. Its positions count from the start of the segment.
  template <class Index>
  [[nodiscard]] __device__ __forceinline__ sorted_ref<T, false> segment(Index index) const {
    return {source_.segment(detail::checked_index(index, num_segments())), {}, 0};
  }

  /// Where a segment starts among all values. `offset(num_segments())` is `size()`.
  template <class Index>
  [[nodiscard]] __device__ __forceinline__ unsigned offset(Index index) const {
    return source_.offset(detail::checked_index(index, num_segments() + 1));
  }

 private:
  segmented_source<T> source_;
};

/// What `segmented_sorted_table::in` returns. It owns nothing.
template <class T>
class placed_segmented : public loadable<placed_segmented<T>, segmented_ref<T>, false> {
 public:
  using placement = place::global;
  using ref = segmented_ref<T>;

  placed_segmented() = default;

  __host__ __device__ placed_segmented(const segmented_source<T>& source, const table_sync* sync)
      : source_(source), sync_(sync) {}

 private:
  friend loadable<placed_segmented, ref, false>;
  friend loadable_argument<placed_segmented>;
  friend argument<placed_segmented>;

  [[nodiscard]] __device__ __forceinline__ ref bind(unsigned /*offset*/) const {
    return ref(source_);
  }

  segmented_source<T> source_;
  const table_sync* sync_;
};

template <class T>
struct argument<placed_segmented<T>> : loadable_argument<placed_segmented<T>> {
  __host__ __device__ static const table_sync* sync_of(const placed_segmented<T>& value) {
    return value.sync_;
  }
};

/// Each thread writes one offset of segments that all have one size.
struct write_even_offsets {
  static constexpr int max_threads_per_block = build_threads;

  template <class Offset>
  __device__ __forceinline__ void operator()(Offset* offsets, unsigned segments,
                                             unsigned segment_size) const {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i <= segments) offsets[i] = i * segment_size;
  }
};

/// Each thread checks one of the user's offsets, and narrows it.
struct copy_offsets {
  static constexpr int max_threads_per_block = build_threads;

  template <class Offset>
  __device__ __forceinline__ void operator()(unsigned* offsets, const Offset* given,
                                             unsigned segments, unsigned size) const {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > segments) return;
    const bool ascends = i == 0 ? given[0] == 0 : given[i - 1] <= given[i];
    if (!ascends || (i == segments && static_cast<unsigned long long>(given[i]) != size)) {
      fail("the offsets of a segmented_sorted_table do not ascend from 0 to the number of values");
    }
    offsets[i] = static_cast<unsigned>(given[i]);
  }
};

/// Each block picks the scale of one segment.
struct choose_segment_buckets {
  static constexpr int max_threads_per_block = build_threads;

  template <class T>
  __device__ __forceinline__ void operator()(segmented_source<T> table) const {
    const sorted_source<T> segment = table.segment(blockIdx.x);
    choose_buckets{}(segment.edges, segment.size, segment.buckets,
                     const_cast<bucket_map<T>*>(segment.map));
  }
};

/// Each thread finds the segment of one bucket of the guide, and writes that bucket.
struct write_segment_guides {
  static constexpr int max_threads_per_block = build_threads;

  template <class T>
  __device__ __forceinline__ void operator()(segmented_source<T> table) const {
    const unsigned bucket = blockIdx.x * blockDim.x + threadIdx.x;
    const auto start_of = [&](unsigned i) { return first_bucket(i, table.offset(i), table.shift); };
    const unsigned i = detail::partition_point(
        0, table.segments, [&](unsigned k) { return start_of(k + 1) <= bucket; });
    if (i == table.segments) return;
    const sorted_source<T> segment = table.segment(i);
    detail::write_bucket(bucket - start_of(i), segment.edges, segment.size, segment.buckets,
                         segment.map, const_cast<uint2*>(segment.guide), true);
  }
};

}  // namespace onchip::detail
