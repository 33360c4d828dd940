// The parameter type through which tables and states take their values from the host.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <onchip/detail/runtime/symbols.hpp>
#include <string>  // declares std::data and std::size, and compiles faster than <iterator>
#include <type_traits>
#include <utility>

namespace onchip::detail {

/// An array, a contiguous container, a span, a braced list or `{pointer, size}`. It stands in for
/// `cuda::std::span`, which in CUDA 12.6 does not take a `std::vector`.
template <class T>
class host_values {
  template <class Range>
  using element_of = std::remove_pointer_t<decltype(std::data(std::declval<const Range&>()))>;

 public:
  __forceinline__ host_values(const T* data, std::size_t size)
      : data_(data), size_(size), finder_(find_symbol) {}

  host_values(std::initializer_list<T> values) : host_values(values.begin(), values.size()) {}

  template <class Range, class = decltype(std::begin(std::declval<const Range&>())),
            std::enable_if_t<std::is_same_v<const element_of<Range>, const T>, int> = 0>
  __forceinline__ host_values(const Range& values)
      : host_values(std::data(values), std::size(values)) {}

  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size_bytes() const { return size_ * sizeof(T); }
  [[nodiscard]] symbol_finder finder() const { return finder_; }

  /// If the values are the host shadow of a device symbol, its device address, or else null.
  [[nodiscard]] const void* symbol() const {
    return find_symbol_if_zeros(finder_, data_, size_bytes());
  }

 private:
  const T* data_;
  std::size_t size_;
  symbol_finder finder_;
};

}  // namespace onchip::detail
