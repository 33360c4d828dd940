// Many ascending segments of one array, in any of which a kernel searches.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <onchip/detail/search/segmentation.hpp>
#include <onchip/detail/search/segments.cuh>
#include <onchip/sorted_table.cuh>
#include <type_traits>
#include <utility>

namespace onchip {

/// Divides the values of a `segmented_sorted_table` into segments of `values` each.
template <class Integer>
[[nodiscard]] detail::even_segments segment_size(Integer values) {
  return detail::even_segments{
      detail::checked_size(values, 1, detail::max_sorted_size, "the size of a segment")};
}

/// Owns 0 to 2^30 numbers in up to 2^28 segments, each in the order of a `sorted_table`. A functor
/// receives `in<place::global>()` as a ref whose `segment(i)` is searched as a sorted table is.
/// Updates replace the values, and keep the segments.
template <class T>
class segmented_sorted_table : public detail::sorted_owner<segmented_sorted_table<T>, T> {
  using owner = detail::sorted_owner<segmented_sorted_table, T>;

 public:
  /// `segments` is a `segment_size`, or an array of the offset of each segment and then the number
  /// of values. Bad offsets, and values that are out of order, throw if the host can tell, and
  /// otherwise fail a device assertion.
  template <class Segments = std::initializer_list<detail::listed_offset>>
  __forceinline__ segmented_sorted_table(const detail::sorted_input<T>& values,
                                         const Segments& segments, stream_ref stream,
                                         const allocator_ref& allocator = {})
      : segmented_sorted_table(stream, allocator, values,
                               detail::segmentation_of(segments, values.size())) {}

  /// The table in `place::global`, to pass to a kernel.
  template <class Place>
  [[nodiscard]] detail::placed_segmented<T> in() const& {
    static_assert(std::is_same_v<Place, place::global>,
                  "onchip: a segmented sorted table is in place::global");
    return {source_in(this->memory()), this->sync()};
  }

  /// Calling this is a compile error. It returns a value only to prevent follow-on errors.
  template <class Place>
  auto in() const&& {  // NOLINT(modernize-use-nodiscard)
    return detail::refuse_temporary<Place>(), in<Place>();
  }

  [[nodiscard]] unsigned num_segments() const { return segments_.count; }

 private:
  friend owner;

  template <class Given>
  segmented_sorted_table(cudaStream_t stream, const allocator_ref& allocator,
                         const detail::sorted_input<T>& values, Given given)
      : owner(given.known.size, guide_start(given.known) + guide_vectors(given.known), stream,
              allocator),
        segments_(std::move(given.known)) {
    const auto write_offsets = [&](uint4* memory) {
      given.write_offsets(segments_, reinterpret_cast<unsigned*>(memory), stream);
    };
    this->memory_.update(write_offsets, stream);
    this->update(values, stream);
  }

  // The index holds the offsets, the bucket maps and the guide, each a whole number of `uint4`s.
  static unsigned maps_start(const detail::segmentation& segments) {
    return detail::vectors_for<unsigned>(segments.count + 1);
  }

  static unsigned guide_start(const detail::segmentation& segments) {
    return maps_start(segments) + detail::vectors_for<detail::bucket_map<T>>(segments.count);
  }

  static unsigned guide_vectors(const detail::segmentation& segments) {
    return detail::vectors_for<uint2>(segments.buckets());
  }

  [[nodiscard]] detail::segmented_source<T> source_in(const uint4* memory) const {
    return {this->edges_of(memory),
            reinterpret_cast<const uint2*>(memory + guide_start(segments_)),
            reinterpret_cast<const detail::bucket_map<T>*>(memory + maps_start(segments_)),
            reinterpret_cast<const unsigned*>(memory),
            segments_.size,
            segments_.count,
            detail::segment_shift(segments_.size)};
  }

  void check_order(const T* values) const { segments_.check_order(values); }

  void build_index(const uint4* memory, cudaStream_t stream) const {
    constexpr unsigned threads = detail::build_threads;
    if (segments_.count == 0) return;
    const detail::segmented_source<T> source = source_in(memory);
    launch({segments_.count, threads, stream}, detail::choose_segment_buckets{}, source);
    launch({detail::ceil_div(segments_.buckets(), threads), threads, stream},
           detail::write_segment_guides{}, source);
  }

  detail::segmentation segments_;
};

/// What `segmented_sorted_table<T>::in<Place>()` returns, to name as a parameter or a member of a
/// struct.
template <class T, class Place>
using placed_segmented_sorted_table =
    decltype(std::declval<const segmented_sorted_table<T>&>().template in<Place>());

namespace detail {

template <class T>
inline constexpr bool is_unplaced<segmented_sorted_table<T>> = true;

}  // namespace detail
}  // namespace onchip
