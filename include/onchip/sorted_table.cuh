// A table of ascending values, in which a kernel searches.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/search/build.cuh>
#include <onchip/detail/search/input.hpp>
#include <onchip/detail/search/owner.hpp>
#include <onchip/detail/search/placed.cuh>
#include <onchip/detail/search/plan.hpp>
#include <onchip/launch.cuh>
#include <onchip/table.cuh>
#include <type_traits>

namespace onchip {

/// One member of each struct of an array in host or device memory, as the values of a sorted table.
/// The result refers to the array.
template <class Array, class T, class Struct>
[[nodiscard]] __forceinline__ auto member(const Array& structs, T Struct::* which) {
  using element = detail::input_element_t<Array>;
  using values = detail::sorted_input<std::remove_const_t<T>>;
  constexpr bool has_member = std::is_base_of_v<Struct, element> && detail::is_sorted_input<Array>;
  static_assert(has_member,
                "onchip: member takes a span, a container or a view of the structs that have the "
                "member; a pointer has no size, and a table gives its view()");
  if constexpr (has_member) {
    const element* const first = detail::pointer_to(structs);
    const auto address = [](const void* pointer) {
      return reinterpret_cast<std::uintptr_t>(pointer);
    };
    const std::size_t offset = first != nullptr ? address(&(first->*which)) - address(first) : 0;
    return values(detail::sorted_input<element>(structs), offset, 1);
  } else {
    return values(nullptr, 0);
  }
}

/// The first element of an array in host or device memory and every `stride`-th after it, as the
/// values of a sorted table. The result refers to the array.
template <class Array, class Integer>
[[nodiscard]] __forceinline__ auto strided(const Array& array, Integer stride) {
  static_assert(detail::is_sorted_input<Array>,
                "onchip: strided takes a span, a container or a view; a pointer has no size, and a "
                "table gives its view()");
  if constexpr (detail::is_sorted_input<Array>) {
    using values = detail::sorted_input<detail::input_element_t<Array>>;
    return values(values(array), 0, detail::checked_size(stride, 1, 0x7fffffff, "the stride"));
  } else {
    return std::initializer_list<std::remove_cv_t<std::remove_pointer_t<Array>>>{};
  }
}

/// Owns 0 to 2^30 numbers in ascending order, with any NaN last, and an index to search them by. A
/// functor receives `in<Place>()` as a ref with `lower_bound`, `upper_bound`, `interval`, `[i]` and
/// `size()`. Updates and the destructor are ordered with launches as those of a `table` are.
template <class T>
class sorted_table : public detail::sorted_owner<sorted_table<T>, T>,
                     public detail::choosable<sorted_table<T>> {
  using owner = detail::sorted_owner<sorted_table, T>;

 public:
  /// Copies as `table` does, or from a `member` or `strided`. Values that are out of order throw if
  /// they are in host memory, and otherwise fail a device assertion.
  sorted_table(const detail::sorted_input<T>& values, stream_ref stream,
               const allocator_ref& allocator = {})
      : sorted_table(stream, allocator, detail::sorted_size(values.size())) {
    this->update(values, stream);
  }

  /// Calling this is a compile error, which asks for the braces.
  template <class Size, std::enable_if_t<std::is_integral_v<Size>, int> = 0>
  sorted_table(const T* data, Size /*size*/, stream_ref stream) : sorted_table(data, stream) {}

  /// For the Python package, where a device assertion would end the process's use of the GPU.
  sorted_table(detail::unchecked_order /*tag*/, const table_view<T>& values, stream_ref stream,
               const allocator_ref& allocator)
      : sorted_table(stream, allocator, detail::sorted_size(values.size())) {
    checks_order_ = false;
    this->update(values, stream);
  }

  /// The table in `place::global` or `place::shared`, to pass to a kernel. In shared memory it
  /// takes at most `max_bytes`, and keeps only its top levels there if its values need more. The
  /// default allows 32 KB of index beside the values, and leaves 4 KB of a block's memory to the
  /// kernel.
  template <class Place>
  [[nodiscard]] auto in() const& {
    if constexpr (std::is_same_v<Place, place::shared>) {
      return in<Place>(detail::min_of(detail::padded_upload_bytes(this->size() * sizeof(T)) + 32768,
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
    return detail::placed_sorted<T, stages>(source_in(this->memory()),
                                            detail::plan_staging(this->size(), sizeof(T), most),
                                            this->sync());
  }

  [[nodiscard]] auto default_candidates() const {
    return this->template among<place::global, place::shared>();
  }

  /// Calling this is a compile error. It returns a value only to prevent follow-on errors.
  template <class Place, class... Bytes>
  auto in(Bytes... /*max_bytes*/) const&& {  // NOLINT(modernize-use-nodiscard)
    return detail::refuse_temporary<Place>(), in<Place>();
  }

 private:
  friend owner;

  // The index holds the bucket map and the guide, each a whole number of `uint4`s.
  static constexpr unsigned map_vectors = 2;
  static_assert(sizeof(detail::bucket_map<T>) <= map_vectors * sizeof(uint4));

  static std::size_t block_bytes() {
    return static_cast<std::size_t>(
        detail::attribute_of(detail::current_ordinal(), cudaDevAttrMaxSharedMemoryPerBlockOptin));
  }

  sorted_table(cudaStream_t stream, const allocator_ref& allocator, unsigned size)
      : owner(size, map_vectors + detail::guide_buckets(size) / 2, stream, allocator) {}

  [[nodiscard]] detail::sorted_source<T> source_in(const uint4* memory) const {
    return {this->edges_of(memory), reinterpret_cast<const uint2*>(memory + map_vectors),
            reinterpret_cast<const detail::bucket_map<T>*>(memory), this->size(),
            detail::guide_buckets(this->size())};
  }

  void check_order(const T* values) const {
    const unsigned i = detail::sorted_until(values, 0, this->size());
    if (i == this->size()) return;
    throw error(cudaErrorInvalidValue,
                detail::text("the values of a sorted table must ascend, with any NaN last, but "
                             "value ",
                             i, " belongs before value ", i - 1));
  }

  void build_index(const uint4* memory, cudaStream_t stream) const {
    constexpr unsigned threads = detail::build_threads;
    const detail::sorted_source<T> source = source_in(memory);
    launch({1, threads, stream}, detail::choose_buckets{}, source.edges, source.size,
           source.buckets, const_cast<detail::bucket_map<T>*>(source.map));
    launch({detail::ceil_div(source.buckets, threads), threads, stream}, detail::write_guide{},
           source.edges, source.size, source.buckets, source.map, const_cast<uint2*>(source.guide),
           checks_order_);
  }

  bool checks_order_ = true;
};

template <class T, std::size_t N, class... More>
sorted_table(const table_view<T, N>&, const More&...) -> sorted_table<T>;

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
