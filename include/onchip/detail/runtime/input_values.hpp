// The parameter type through which tables, states and points take the values that they copy.
#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <onchip/detail/core/device_arrays.hpp>
#include <onchip/detail/runtime/symbols.hpp>
#include <type_traits>
#include <utility>

namespace onchip::detail {

/// An array, a contiguous container, a span, a braced list or `{pointer, size}`, in host or device
/// memory.
template <class T>
class input_values {
 public:
  /// For `{}`, which nvcc would otherwise turn into a list of one zero.
  input_values() : input_values(nullptr, 0) {}

  __forceinline__ input_values(const T* data, std::size_t size)
      : data_(data), size_(size), finder_(find_symbol) {}

  input_values(std::initializer_list<T> values) : input_values(values.begin(), values.size()) {}

  template <class Range, class = decltype(std::begin(std::declval<const Range&>())),
            std::enable_if_t<std::is_same_v<const array_element<const Range>, const T>, int> = 0>
  __forceinline__ input_values(const Range& values)
      : input_values(detail::pointer_to(values), std::size(values)) {
    is_stream_ordered_ = is_stream_ordered<Range>;
    is_device_vector_ = is_device_vector<Range>;
  }

  /// Calling this is a compile error, with one message in place of a list of overloads.
  template <
      class Pointer,
      std::enable_if_t<std::is_same_v<Pointer, T*> || std::is_same_v<Pointer, const T*>, int> = 0>
  input_values(const Pointer& /*data*/) : input_values() {
    static_assert(sizeof(Pointer) == 0,
                  "onchip: a pointer has no size; pass {pointer, size} in braces, or a span");
  }

  [[nodiscard]] const T* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size_bytes() const { return size_ * sizeof(T); }

  /// Where the device must read the values, in stream order, or null if the host can read them now.
  /// Managed memory counts as the host's, unless a device vector owns it. A container with a
  /// stream is the device's in any memory.
  [[nodiscard]] const T* device_address() const {
    if (size_ == 0) return nullptr;
    if (is_stream_ordered_) return data_;
    const cudaMemoryType type = memory_type_of(data_);
    if (type == cudaMemoryTypeDevice || (type == cudaMemoryTypeManaged && is_device_vector_)) {
      return data_;
    }
    if (type != cudaMemoryTypeUnregistered) return nullptr;
    return static_cast<const T*>(find_symbol_if_zeros(finder_, data_, size_bytes()));
  }

  /// For values in device memory, it first blocks until the device is idle.
  void copy_to_host(T* to) const {
    if (const T* const address = device_address()) {
      fetch(to, address, size_bytes());
    } else if (size_ != 0) {
      std::memcpy(static_cast<void*>(to), data_, size_bytes());
    }
  }

  /// The same memory, for a reader that takes only a part of each value.
  [[nodiscard]] input_values<unsigned char> as_bytes() const {
    input_values<unsigned char> bytes(reinterpret_cast<const unsigned char*>(data_), size_bytes());
    bytes.finder_ = finder_;
    bytes.is_device_vector_ = is_device_vector_;
    bytes.is_stream_ordered_ = is_stream_ordered_;
    return bytes;
  }

 private:
  template <class>
  friend class input_values;

  const T* data_;
  std::size_t size_;
  symbol_finder finder_;
  bool is_device_vector_ = false;
  bool is_stream_ordered_ = false;
};

}  // namespace onchip::detail
