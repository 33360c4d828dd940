// Counters: a table that a kernel adds to, with private copies in each block's shared memory.
#pragma once

#include <cstddef>
#include <onchip/detail/core/address_range.hpp>
#include <onchip/detail/core/device_arrays.hpp>
#include <onchip/detail/counters/placed.cuh>
#include <onchip/detail/counters/stores.cuh>
#include <onchip/detail/runtime/symbols.hpp>
#include <onchip/launch.cuh>
#include <onchip/table_view.cuh>
#include <type_traits>

namespace onchip {
namespace detail {

template <class T>
inline constexpr bool is_counter =
    std::is_arithmetic_v<T> && !std::is_const_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

/// The copies of each counter in a block's shared memory, or 0 for a placement that has none.
template <class Place, class Word>
inline constexpr unsigned copies_in = std::is_same_v<Place, place::shared> ? 1 : 0;
template <unsigned Copies, class Word>
inline constexpr unsigned copies_in<place::replicated<Copies>, Word> =
    replicas(sizeof(Word), 1, Copies).copies();

}  // namespace detail

/// Totals in device memory of your own, to which kernels add. onchip never clears them. A functor
/// receives `view.in<Place>()` as a ref with `add(i)`, `add(i, weight)` and `size()`.
template <class T>
class counters_view : public detail::choosable<counters_view<T>> {
  static_assert(detail::is_counter<T>,
                "onchip: counters are integers of 32 or 64 bits, float or double, and not const");

 public:
  using value_type = T;

  /// `totals` is device memory, or a whole `__device__` array.
  template <class Integer>
  __forceinline__ counters_view(T* totals, Integer size)
      : size_(detail::checked_size(size, 1, detail::max_entries, "the number of counters")),
        totals_(checked(detail::find_symbol, totals, size_)) {}

  /// All elements of a span or a device vector.
  template <class Array, detail::if_array_to_view<Array> = 0>
  __forceinline__ explicit counters_view(Array&& totals)
      : counters_view(detail::borrow<Array>(totals).data(), totals.size()) {}

  [[nodiscard]] T* data() const { return totals_; }
  [[nodiscard]] unsigned size() const { return size_; }

  /// The counters in a placement, to pass to a kernel.
  template <class Place>
  [[nodiscard]] auto in() const {
    using sum = detail::sum_for<T>;
    constexpr unsigned copies = detail::copies_in<Place, typename sum::word>;
    static_assert(copies != 0 || std::is_same_v<Place, place::global>,
                  "onchip: counters are in place::global, place::shared or place::replicated<>");
    const detail::global_store<sum> global{reinterpret_cast<typename sum::total*>(totals_), size_};
    if constexpr (copies == 0) {
      return detail::placed_counters<T, detail::global_store<sum>, Place>(global, size_);
    } else {
      if constexpr (std::is_same_v<T, float> && copies == 1) require_room_for_floats();
      return detail::placed_counters<T, detail::shared_store<sum>, Place>(
          {global, size_, copies, 0}, size_);
    }
  }

  /// Floats leave out `global`, where every addition is rounded to float. A choice that is made for
  /// speed must not cost accuracy.
  [[nodiscard]] auto default_candidates() const {
    if constexpr (std::is_same_v<T, float>) {
      return this->template among<place::shared, place::replicated<>>();
    } else {
      return this->template among<place::global, place::shared, place::replicated<>>();
    }
  }

 private:
  /// The launch would refuse them too, but would advise `place::global`.
  void require_room_for_floats() const {
    const std::size_t bytes = size_ * sizeof(double);
    if (bytes < detail::max_static_bytes || bytes < device::current().shared_bytes_per_block)
      return;
    throw refusal(cudaErrorInvalidValue,
                  detail::text(size_,
                               " float counters do not fit in shared memory, and in global memory "
                               "a float stops growing. Use totals of type double"));
  }

  static T* checked(detail::symbol_finder find, T* totals, unsigned size) {
    (void)detail::address_range(totals, size, "counters");
    const void* const resolved = detail::resolve_symbol(find, totals, size * sizeof(T));
    return const_cast<T*>(static_cast<const T*>(resolved));
  }

  unsigned size_;
  T* totals_;
};

template <class Array, detail::if_array_to_view<Array> = 0>
counters_view(Array&&) -> counters_view<detail::borrowed_element<Array>>;

namespace detail {

template <class T>
inline constexpr bool is_unplaced<counters_view<T>> = true;

}  // namespace detail
}  // namespace onchip
