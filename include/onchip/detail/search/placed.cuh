// A sorted table with a placement, as a kernel's argument: its staging and its argument trait.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/search/ref.cuh>
#include <onchip/detail/shared/loadable.cuh>
#include <onchip/detail/table/place.cuh>

namespace onchip::detail {

/// What `sorted_table::in` returns. It owns nothing.
template <class T, bool Staged>
class placed_sorted : public loadable<placed_sorted<T, Staged>, sorted_ref<T, Staged>, Staged> {
 public:
  using placement = cuda::std::conditional_t<Staged, place::shared, place::global>;
  using ref = sorted_ref<T, Staged>;

  placed_sorted() = default;

  __host__ __device__ placed_sorted(const sorted_source<T>& source, sorted_staging staging,
                                    const table_sync* sync)
      : source_(source), staging_(staging), sync_(sync) {}

 private:
  friend loadable<placed_sorted, ref, Staged>;
  friend loadable_argument<placed_sorted>;
  friend argument<placed_sorted>;

  [[nodiscard]] __host__ __device__ constexpr footprint shared_footprint() const {
    return {staging_.guide_offset + staging_.buckets * sizeof(unsigned), widest_load};
  }

  [[nodiscard]] __device__ const T* global_address() const { return source_.edges; }

  /// No kernel writes an owner's memory while it reads it, so `Coherent` changes nothing.
  template <bool Coherent>
  __device__ __forceinline__ void stage(thread_group copiers, unsigned offset) const {
    unsigned char* const to = dynamic_shared() + offset;
    const global_reader<T> edges{source_.edges};
    if (staging_.buckets == 0) {
      detail::fill(
          copiers, reinterpret_cast<word<sizeof(T)>*>(to), 0, staging_.edges,
          [&](unsigned k) { return edges.word_at(0, ((k + 1) << staging_.edge_shift) - 1); });
      return;
    }
    detail::stage_once(copiers, to, edges, staging_.edges);
    detail::fill(copiers, reinterpret_cast<unsigned*>(to + staging_.guide_offset), 0,
                 staging_.buckets, [&](unsigned k) {
                   const uint2* const merged = source_.guide + (k << staging_.bucket_shift);
                   const unsigned first = load_read_only(&merged->x);
                   const unsigned end =
                       load_read_only(&merged[(1U << staging_.bucket_shift) - 1].y);
                   return first | end << 16;
                 });
  }

  [[nodiscard]] __device__ __forceinline__ ref bind(unsigned offset) const {
    return {source_, staging_, offset};
  }

  sorted_source<T> source_;
  sorted_staging staging_;
  const table_sync* sync_;
};

template <class T, bool Staged>
struct argument<placed_sorted<T, Staged>> : loadable_argument<placed_sorted<T, Staged>> {
  using table = placed_sorted<T, Staged>;

  __host__ __device__ static const table_sync* sync_of(const table& value) { return value.sync_; }

  __host__ __device__ static bool stage_alike(const table& a, const table& b) {
    return a.source_.edges == b.source_.edges && a.staging_.edge_shift == b.staging_.edge_shift &&
           a.staging_.buckets == b.staging_.buckets;
  }
};

}  // namespace onchip::detail
