// A table in static shared memory, which any device function reads by name.
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/shared/overlap_checks.cuh>
#include <onchip/detail/shared/readers.cuh>
#include <onchip/detail/table/place.cuh>
#include <onchip/load.cuh>

namespace onchip {
namespace detail {

template <class T, size_t N, class Place>
struct staged_shape {
  using entry = cuda::std::remove_const_t<cuda::std::remove_all_extents_t<T>>;
  static constexpr size_t entries = N * (sizeof(T) / sizeof(entry));
  static constexpr bool can_stage = table_ref<entry, entries, Place>::stages;
  using ref = table_ref<entry, entries, cuda::std::conditional_t<can_stage, Place, place::shared>>;
  static constexpr size_t bytes = ref::footprint_of(entries).bytes;
  using check = load_check<checked_build && bytes + widest_load <= max_static_bytes>;
};

}  // namespace detail

/// Replaces `__constant__ T name[N]` with no change to the code that reads it:
///
///     __shared__ onchip::staged<unsigned, 256, onchip::place::replicated<>> sbox;
///     __device__ unsigned helper(unsigned x) { return sbox[x & 255]; }
///     __global__ void kernel(const unsigned* values) { sbox.load(values); ... }
///
/// It must be declared `__shared__`, and every kernel that reaches a reader must call `load`. `T`
/// may be an array: `staged<float[256], 4>` is read as `name[row][i]`.
template <class T, detail::size_t N, class Place = place::shared>
class staged : detail::staged_shape<T, N, Place>::check {
  using shape = detail::staged_shape<T, N, Place>;
  using entry = typename shape::entry;
  using ref = typename shape::ref;
  static constexpr detail::size_t entries = shape::entries;

  static_assert(detail::copies_bitwise<entry>,
                "onchip: a table's entries must be trivially copyable");
  static_assert(shape::can_stage,
                "onchip: a staged table is in place::shared or place::replicated<>");
  static_assert(N >= 1 && N != dynamic_extent, "onchip: a staged table needs a static size");
  static_assert(N == dynamic_extent || (entries <= detail::max_static_bytes &&
                                        shape::bytes <= detail::max_static_bytes),
                "onchip: static shared memory holds 48 KB, or 384 replicated words. Use "
                "place::shared or fewer copies, or an onchip::table and placed.load(), which can "
                "have all of shared memory");

  template <class Row>
  struct row;

  template <class Element>
  using value_or_row = detail::read_value<
      cuda::std::conditional_t<cuda::std::is_array_v<Element>, row<Element>, entry>>;

 public:
  using value_type = cuda::std::remove_const_t<T>;

  staged() = default;

  /// A copy would go to each thread's local memory. Pass a reference.
  staged(const staged&) = delete;
  staged& operator=(const staged&) = delete;

  /// Copies the values from a pointer or an array in any memory space, as rows or as plain entries.
  /// Every thread of the block that has not returned must call it. It has a barrier before and
  /// after the copy, so a loop can load one table after another.
  template <class Values>
  __device__ __forceinline__ void load(const Values& values) {
    using element = cuda::std::remove_reference_t<decltype(*values)>;
    static_assert(cuda::std::is_same_v<const cuda::std::remove_all_extents_t<element>, const entry>,
                  "onchip: the values are not of the staged table's type");
    if constexpr (cuda::std::extent_v<Values> != 0) {
      static_assert(sizeof(Values) >= N * sizeof(T),
                    "onchip: the array is shorter than the staged table");
    }
    const element* const first = values;
    if (!detail::is_shared(bytes_)) detail::fail("a staged table is not declared __shared__");
    ref::stage(detail::running_threads(), detail::as_shared(bytes_),
               detail::array_reader<entry>{reinterpret_cast<const entry*>(first)}, entries);
    this->note_load();
    detail::sync_running_threads();
  }

  /// An entry by value, or a row that takes the next index.
  template <class Index>
  __device__ __forceinline__ value_or_row<T> operator[](Index index) const {
    return element<T>(detail::checked_index(index, N));
  }

  /// A pointer to the entries. It needs `place::shared`, since replicas are interleaved.
  [[nodiscard]] __device__ __forceinline__ const T* data() const {
    static_assert(cuda::std::is_same_v<Place, place::shared>,
                  "onchip: replicas are no plain array; read table[i], or use place::shared");
    this->expect_load();
    return reinterpret_cast<const T*>(detail::as_shared(bytes_));
  }

  [[nodiscard]] __host__ __device__ static constexpr unsigned size() { return N; }

 private:
  template <class Row>
  struct row {
    const staged* table;
    unsigned flat_index;

    void operator&() const = delete;  // a row is a proxy, so `&name[row]` is not the entries

    template <class Index>
    __device__ __forceinline__ value_or_row<cuda::std::remove_extent_t<Row>> operator[](
        Index index) const {
      constexpr unsigned length = cuda::std::extent_v<Row>;
      return table->template element<cuda::std::remove_extent_t<Row>>(
          flat_index * length + detail::checked_index(index, length));
    }
  };

  template <class Element>
  [[nodiscard]] __device__ __forceinline__ value_or_row<Element> element(
      unsigned flat_index) const {
    if constexpr (cuda::std::is_array_v<Element>) {
      return row<Element>{this, flat_index};
    } else {
      this->expect_load();
      return ref(entries, 0).read(detail::as_shared(bytes_), flat_index);
    }
  }

  alignas(detail::widest_load) alignas(entry) unsigned char bytes_[shape::bytes];
};

}  // namespace onchip
