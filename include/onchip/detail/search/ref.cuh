// A sorted table is searched through a guide table (Chen and Asau's indexed search). One
// multiply-add maps a key to a bucket, the guide gives the range of edges in that bucket, and a
// bisection finishes within the range. There are more buckets than edges, so most ranges have no
// edge or one, and evenly spaced edges never have more. At worst all edges share a bucket, and the
// search is a bisection.
//
// A staged table has its edges and its guide in shared memory. If they do not fit, it keeps every
// 2^k-th edge there instead. Those are the top levels of the bisection, and serve crowded buckets.
//
//   order.cuh         exact comparisons, the buckets and the bisection
//   build.cuh         the kernels that check the order, choose the buckets and write the guide
//   placed.cuh        staging, and the argument trait
//   segments.cuh      the ref and the kernels of a table of many segments
//   input.hpp         the values that a table copies, which may be strided
//   owner.hpp         the memory and the updates of both kinds of table
//   segmentation.hpp  checks and writes the offsets of segments
//   plan.hpp          the size of the guide, and what a given amount of shared memory holds
//   look_ups.cuh      the work for one key of `lower_bound`, `upper_bound` and `interpolate`
//   launch.hpp        checks those calls, and runs them in gather's kernel
#pragma once

#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/search/order.cuh>
#include <onchip/detail/shared/readers.cuh>

namespace onchip::detail {

/// A sorted table in global memory.
template <class T>
struct sorted_source {
  const T* edges;
  const uint2* guide;  // for each bucket, its first edge and the one after its last
  const bucket_map<T>* map;
  unsigned size;
  unsigned buckets;  // a power of two, except in a segment
};

/// What shared memory holds: `edges` edges, and then `buckets` words of guide.
struct sorted_staging {
  unsigned edges;
  unsigned edge_shift;    // every 2^this-th edge, ending with one; 0 if the table is whole
  unsigned buckets;       // 0 unless the table is whole
  unsigned bucket_shift;  // each stands for 2^this buckets of the source
  unsigned guide_offset;  // in bytes
};

/// What device code searches a `sorted_table` through.
template <class T, bool Staged>
class sorted_ref {
 public:
  using value_type = T;

  __device__ __forceinline__ sorted_ref(const sorted_source<T>& source, sorted_staging staging,
                                        unsigned offset)
      : source_(source),
        staging_(staging),
        offset_(offset),
        map_(pointer_reader<bucket_map<T>, alignof(bucket_map<T>), true>{source.map}.entry(0)),
        last_bucket_(static_cast<real_for<T>>(source.buckets - 1)) {}

  [[nodiscard]] __device__ unsigned size() const { return source_.size; }

  template <class Index>
  __device__ __forceinline__ read_value<T> operator[](Index index) const {
    const unsigned i = detail::checked_index(index, size());
    return is_whole() ? staged_edge(i) : global_edge(i);
  }

  /// The number of edges that are less than `key`.
  template <class Key>
  [[nodiscard]] __device__ __forceinline__ unsigned lower_bound(Key key) const {
    return bound<false>(key);
  }

  /// The number of edges that are not greater than `key`.
  template <class Key>
  [[nodiscard]] __device__ __forceinline__ unsigned upper_bound(Key key) const {
    return bound<true>(key);
  }

  /// The `i` for which `[i] <= key < [i + 1]`, or else 0 or `size() - 2`, whichever is nearer. With
  /// fewer than two edges it is 0.
  template <class Key>
  [[nodiscard]] __device__ __forceinline__ unsigned interval(Key key) const {
    return max_of(min_of(bound<true>(key), max_of(size(), 1U) - 1), 1U) - 1;
  }

 private:
  friend struct sorted_access;

  [[nodiscard]] __device__ bool is_whole() const { return Staged && staging_.buckets != 0; }

  [[nodiscard]] __device__ __forceinline__ T global_edge(unsigned i) const {
    return global_reader<T>{source_.edges}.entry(i);
  }

  [[nodiscard]] __device__ __forceinline__ T staged_edge(unsigned i) const {
    return *reinterpret_cast<const T*>(dynamic_shared() + (offset_ + i * unsigned{sizeof(T)}));
  }

  template <bool Upper, class Key>
  [[nodiscard]] __device__ __forceinline__ unsigned bound([[maybe_unused]] Key key) const {
    constexpr bool is_valid = check_key<T, Key>();
    if constexpr (is_valid)
      return bounds<Upper>(keys_as<compared_as<T, Key>>(batch<Key, 1>{{key}})).at[0];
    if constexpr (!is_valid) return 0;
  }

  /// The edges are converted to the type of the keys.
  template <bool Upper, class Number, unsigned N>
  [[nodiscard]] __device__ __forceinline__ batch<unsigned, N> bounds(batch<Number, N> keys) const {
    const auto is_before = [&](unsigned k, T edge) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): a number, not a character
      const auto number = static_cast<Number>(detail::widened(edge));
      return Upper ? !detail::precedes(keys.at[k], number) : detail::precedes(number, keys.at[k]);
    };
    // In this form the compiler predicates each load, and does not branch around it.
    const auto in_shared = [&](unsigned k, unsigned i, bool within) {
      return is_before(k, within ? staged_edge(i) : T{}) && within;
    };
    const auto in_global = [&](unsigned k, unsigned i, bool within) {
      return is_before(k, within ? global_edge(i) : T{}) && within;
    };
    const batch<unsigned, N> buckets = map_.buckets_of(keys, last_bucket_);
    if (is_whole()) {
      return detail::partition_points(
          make_batch<N>([&](unsigned k) { return staged_range(buckets.at[k]); }), in_shared);
    }
    auto ranges =
        make_batch<N>([&](unsigned k) { return load_read_only(source_.guide + buckets.at[k]); });
    if constexpr (Staged) ranges = narrowed(ranges, in_shared);
    return detail::partition_points(ranges, in_global);
  }

  /// A word of the staged guide has the two ends of a range in its halves.
  [[nodiscard]] __device__ __forceinline__ uint2 staged_range(unsigned bucket) const {
    const unsigned at = offset_ + staging_.guide_offset + (bucket >> staging_.bucket_shift) * 4;
    const unsigned ends = *reinterpret_cast<const unsigned*>(dynamic_shared() + at);
    return {ends & 0xffff, ends >> 16};
  }

  /// Narrows each range to lie between two neighbours of the top levels.
  template <unsigned N, class IsBefore>
  [[nodiscard]] __device__ __forceinline__ batch<uint2, N> narrowed(batch<uint2, N> ranges,
                                                                    IsBefore in_shared) const {
    const unsigned shift = staging_.edge_shift;
    const auto tops = make_batch<N>(
        [&](unsigned k) { return uint2{ranges.at[k].x >> shift, ranges.at[k].y >> shift}; });
    const batch<unsigned, N> found = detail::partition_points(tops, in_shared);
    return make_batch<N>([&](unsigned k) {
      return uint2{max_of(ranges.at[k].x, found.at[k] << shift),
                   min_of(ranges.at[k].y, ((found.at[k] + 1) << shift) - 1)};
    });
  }

  sorted_source<T> source_;
  sorted_staging staging_;
  unsigned offset_;  // in dynamic shared memory
  bucket_map<T> map_;
  real_for<T> last_bucket_;
};

/// Searches for several keys at once, which the kernels on whole arrays need to reach their speed.
struct sorted_access {
  template <bool Upper, class Ref, class Key, unsigned N>
  __device__ __forceinline__ static batch<unsigned, N> bounds(const Ref& edges,
                                                              batch<Key, N> keys) {
    return edges.template bounds<Upper>(keys);
  }

  /// The edge at each index, and the next one.
  template <class T, bool Staged, unsigned N>
  __device__ __forceinline__ static batch<batch<T, 2>, N> pairs(const sorted_ref<T, Staged>& edges,
                                                                batch<unsigned, N> indices) {
    const auto read_with = [&](auto read) {
      return make_batch<N>(
          [&](unsigned k) { return batch<T, 2>{{read(indices.at[k]), read(indices.at[k] + 1)}}; });
    };
    if (edges.is_whole()) return read_with([&](unsigned i) { return edges.staged_edge(i); });
    return read_with([&](unsigned i) { return edges.global_edge(i); });
  }
};

}  // namespace onchip::detail
