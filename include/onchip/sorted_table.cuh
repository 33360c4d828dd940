// A table of ascending values, in which a kernel searches.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/search/build.cuh>
#include <onchip/detail/search/placed.cuh>
#include <onchip/detail/search/plan.hpp>
#include <onchip/launch.cuh>
#include <onchip/table.cuh>
#include <type_traits>

namespace onchip {

/// Owns 0 to 2^30 numbers in ascending order, with any NaN last, and an index to search them by. A
/// functor receives `in<Place>()` as a ref with `lower_bound`, `upper_bound`, `interval`, `[i]` and
/// `size()`. Updates and the destructor are ordered with launches as those of a `table` are.
template <class T>
class sorted_table : public detail::choosable<sorted_table<T>> {
  static_assert(detail::is_number<T> && !std::is_const_v<T>,
                "onchip: a sorted table holds integers of 8 to 64 bits, halves, floats or doubles");

 public:
  using value_type = T;

  /// Copies as `table` does. Values that are out of order throw if they are in host memory, and
  /// otherwise fail a device assertion.
  sorted_table(detail::input_values<T> values, stream_ref stream,
               const allocator_ref& allocator = {})
      : sorted_table(stream, allocator, values.size()) {
    update(values, stream);
  }

  template <std::size_t N>
  sorted_table(const table_view<T, N>& values, stream_ref stream,
               const allocator_ref& allocator = {})
      : sorted_table(stream, allocator, values.size()) {
    update(values, stream);
  }

  /// For the Python package, where a device assertion would end the process's use of the GPU.
  sorted_table(detail::unchecked_order /*tag*/, const table_view<T>& values, stream_ref stream,
               const allocator_ref& allocator)
      : sorted_table(stream, allocator, values.size()) {
    checks_order_ = false;
    update(values, stream);
  }

  /// Replaces all values with as many. If it throws, the table keeps the old ones.
  void update(detail::input_values<T> values, stream_ref stream) {
    const detail::context_scope scope(memory_.memory_.owning_context());
    require_size(values.size());
    if (const T* const on_device = values.device_address()) {
      update(detail::view_access::make<T, dynamic_extent>(on_device, size_, nullptr), stream);
      return;
    }
    for (unsigned i = 1; i < size_; ++i) {
      if (detail::precedes(detail::widened(values.data()[i]),
                           detail::widened(values.data()[i - 1]))) {
        throw error(cudaErrorInvalidValue,
                    detail::text("the values of a sorted table must ascend, with any NaN last, but "
                                 "value ",
                                 i, " belongs before value ", i - 1));
      }
    }
    refill(stream, [&](T* edges) {
      detail::upload<dynamic_extent>(edges, values.data(), values.size_bytes(), stream);
    });
  }

  template <std::size_t N>
  void update(const table_view<T, N>& values, stream_ref stream) {
    require_size(values.size());
    refill(stream, [&](T* edges) {
      if (const auto* sync = detail::sync_of_view(values)) sync->before_read(stream);
      detail::check(
          cudaMemcpyAsync(edges, values.data(), size_ * sizeof(T), cudaMemcpyDefault, stream),
          "copy the values");
    });
  }

  /// Replaces all values in place by a function, as for a `table`. If that throws, the table has
  /// whatever it wrote.
  template <class Write, std::enable_if_t<std::is_invocable_v<Write&, T*>, int> = 0>
  void update(Write write, stream_ref stream) {
    refill(stream, [&](T* edges) { detail::fill_with(write, edges); });
  }

  /// The table in `place::global` or `place::shared`, to pass to a kernel. In shared memory it
  /// takes at most `max_bytes`, and keeps only its top levels there if its values need more. The
  /// default allows 32 KB of index beside the values, and leaves 4 KB of a block's memory to the
  /// kernel.
  template <class Place>
  [[nodiscard]] auto in() const& {
    if constexpr (std::is_same_v<Place, place::shared>) {
      return in<Place>(detail::min_of(detail::padded_upload_bytes(size_ * sizeof(T)) + 32768,
                                      block_bytes() - 4096));
    } else {
      return in<Place>(0);
    }
  }

  template <class Place, class Bytes>
  [[nodiscard]] auto in(Bytes max_bytes) const& {
    constexpr bool stages = std::is_same_v<Place, place::shared>;
    static_assert(stages || std::is_same_v<Place, place::global>,
                  "onchip: a sorted table is in place::global or place::shared");
    std::size_t most = detail::checked_size(max_bytes, 0, 0x7fffffff, "max_bytes");
    if (most > detail::max_static_bytes) most = detail::min_of(most, block_bytes());
    return detail::placed_sorted<T, stages>(source_in(memory_.view().data()),
                                            detail::plan_staging(size_, sizeof(T), most),
                                            detail::sync_of_view(memory_.view()));
  }

  [[nodiscard]] auto default_candidates() const {
    return this->template among<place::global, place::shared>();
  }

  /// The values in device memory, in order.
  [[nodiscard]] const T* data() const& { return source_in(memory_.view().data()).edges; }
  [[nodiscard]] unsigned size() const { return size_; }
  [[nodiscard]] cudaStream_t stream() const { return memory_.stream(); }

  // Calling these is a compile error. They return a value only to prevent follow-on errors.
  // NOLINTBEGIN(modernize-use-nodiscard)
  template <class Place, class... Bytes>
  auto in(Bytes... /*max_bytes*/) const&& {
    return detail::refuse_temporary<Place>(), in<Place>();
  }
  template <class Self = sorted_table>
  const T* data() const&& {
    return detail::refuse_temporary<Self>(), data();
  }
  // NOLINTEND(modernize-use-nodiscard)

 private:
  // The memory holds the bucket map, the guide and the edges, each a whole number of `uint4`s.
  static constexpr unsigned map_vectors = 2;
  static_assert(sizeof(detail::bucket_map<T>) <= map_vectors * sizeof(uint4));

  static std::size_t block_bytes() {
    return static_cast<std::size_t>(
        detail::attribute_of(detail::current_ordinal(), cudaDevAttrMaxSharedMemoryPerBlockOptin));
  }

  static unsigned vectors_for(unsigned size) {
    return map_vectors + detail::guide_buckets(size) / 2 +
           static_cast<unsigned>(detail::padded_upload_bytes(size * sizeof(T)) / sizeof(uint4));
  }

  sorted_table(cudaStream_t stream, const allocator_ref& allocator, std::size_t size)
      : size_(detail::checked_size(size, 0, 1U << 30, "the size of a sorted table")),
        memory_(stream, allocator, vectors_for(size_)) {}

  [[nodiscard]] detail::sorted_source<T> source_in(const uint4* memory) const {
    const unsigned buckets = detail::guide_buckets(size_);
    return {reinterpret_cast<const T*>(memory + map_vectors + buckets / 2),
            reinterpret_cast<const uint2*>(memory + map_vectors),
            reinterpret_cast<const detail::bucket_map<T>*>(memory), size_, buckets};
  }

  void require_size(std::size_t given) const {
    if (given == size_) return;
    throw error(cudaErrorInvalidValue,
                detail::text("the table has ", size_, " entries, but ", given, " were given"));
  }

  /// `write(edges)` enqueues the new edges. The index is rebuilt as a part of the same fill, even
  /// if `write` throws, since it may have changed some edges.
  template <class Write>
  void refill(cudaStream_t stream, const Write& write) {
    const auto fill = [&](uint4* memory) {
      const detail::sorted_source<T> source = source_in(memory);
      try {
        write(const_cast<T*>(source.edges));
      } catch (...) {
        if (has_values_) build_index(source, stream);
        throw;
      }
      build_index(source, stream);
      has_values_ = true;
    };
    memory_.update(fill, stream);
  }

  void build_index(const detail::sorted_source<T>& source, cudaStream_t stream) const {
    constexpr unsigned threads = detail::build_threads;
    launch({1, threads, stream}, detail::choose_buckets{}, source.edges, size_, source.buckets,
           const_cast<detail::bucket_map<T>*>(source.map));
    launch({detail::ceil_div(source.buckets, threads), threads, stream}, detail::write_guide{},
           source.edges, size_, source.buckets, source.map, const_cast<uint2*>(source.guide),
           checks_order_);
  }

  unsigned size_;
  bool checks_order_ = true;
  bool has_values_ = false;
  table<uint4> memory_;
};

/// What `sorted_table<T>::in<Place>()` returns, to name as a parameter or a member of a struct.
template <class T, class Place>
using placed_sorted_table = decltype(std::declval<const sorted_table<T>&>().template in<Place>());

namespace detail {

template <class T>
inline constexpr bool is_unplaced<sorted_table<T>> = true;

template <class Given>
inline constexpr bool is_sorted_table = false;
template <class T>
inline constexpr bool is_sorted_table<sorted_table<T>> = true;

}  // namespace detail
}  // namespace onchip
