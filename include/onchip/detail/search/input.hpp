// The parameter type through which a sorted table takes its values, which need not be contiguous.
#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <onchip/detail/runtime/input_values.hpp>
#include <onchip/detail/search/build.cuh>
#include <onchip/launch.cuh>
#include <onchip/table_view.cuh>
#include <type_traits>
#include <vector>

namespace onchip::detail {

/// What `input_values` takes, a `table_view`, or the result of `member` or `strided`.
template <class T>
class sorted_input {
 public:
  /// For `{}`, as in `input_values`.
  sorted_input() : sorted_input(nullptr, 0) {}

  __forceinline__ sorted_input(const T* data, std::size_t size)
      : array_(input_values<T>(data, size).as_bytes()), size_(size) {}

  sorted_input(std::initializer_list<T> values) : sorted_input(values.begin(), values.size()) {}

  template <class Range,
            std::enable_if_t<std::is_convertible_v<const Range&, input_values<T>>, int> = 0>
  __forceinline__ sorted_input(const Range& values)
      : array_(input_values<T>(values).as_bytes()), size_(array_.size() / sizeof(T)) {}

  template <std::size_t N>
  sorted_input(const table_view<T, N>& values) : sorted_input(values.data(), values.size()) {
    is_view_ = true;
    sync_ = detail::sync_of_view(values);
  }

  /// The `T` that is `offset` bytes into every `step`-th element of `whole`, which is contiguous.
  template <class Element>
  sorted_input(const sorted_input<Element>& whole, std::size_t offset, std::size_t step)
      : array_(whole.array_),
        size_(ceil_div(whole.size_, step)),
        offset_(offset),
        stride_(sizeof(Element) * step),
        is_view_(whole.is_view_),
        sync_(whole.sync_),
        copy_(copy_with_stride) {}

  [[nodiscard]] std::size_t size() const { return size_; }

  /// The first value where the device must read it, or null if the host can read the values now.
  [[nodiscard]] const void* device_address() const {
    const unsigned char* const array = is_view_ ? array_.data() : array_.device_address();
    return array != nullptr ? array + offset_ : nullptr;
  }

  /// Orders `stream` after the last fill of the table, if any, that the values are a view of.
  void before_read(cudaStream_t stream) const {
    if (sync_ != nullptr) sync_->before_read(stream);
  }

  /// Enqueues a copy to contiguous memory. `from` is the `device_address()`.
  void copy(T* to, const void* from, cudaStream_t stream) const {
    before_read(stream);
    copy_(*this, to, from, stream);
  }

  /// Values in host memory as a contiguous array, which is in `scratch` unless they are one
  /// already.
  const T* on_host(std::vector<T>& scratch) const {
    if (stride_ == sizeof(T)) return reinterpret_cast<const T*>(array_.data());
    scratch.resize(size_);
    for (std::size_t i = 0; i < size_; ++i) {
      std::memcpy(static_cast<void*>(&scratch[i]), array_.data() + offset_ + i * stride_,
                  sizeof(T));
    }
    return scratch.data();
  }

 private:
  template <class>
  friend class sorted_input;

  static void copy_contiguous(const sorted_input& values, T* to, const void* from,
                              cudaStream_t stream) {
    check(cudaMemcpyAsync(to, from, values.size_ * sizeof(T), cudaMemcpyDefault, stream),
          "copy the values");
  }

  static void copy_with_stride(const sorted_input& values, T* to, const void* from,
                               cudaStream_t stream) {
    const auto size = static_cast<unsigned>(values.size_);
    launch({ceil_div(size, build_threads), build_threads, stream}, copy_strided{}, to,
           static_cast<const unsigned char*>(from), values.stride_, size);
  }

  input_values<unsigned char> array_;
  std::size_t size_;
  std::size_t offset_ = 0;  // in bytes, as is the stride
  std::size_t stride_ = sizeof(T);
  bool is_view_ = false;
  const table_sync* sync_ = nullptr;
  // A pointer, so that only a program with strided values compiles their kernel.
  decltype(&copy_contiguous) copy_ = copy_contiguous;
};

/// The type of the elements of an array, a container, a span or a view, or else void.
template <class Array, class = void>
struct input_element {
  using type = void;
};
template <class Array>
struct input_element<Array, std::void_t<array_element<const Array>>> {
  using type = std::remove_const_t<array_element<const Array>>;
};

template <class Array>
using input_element_t = typename input_element<Array>::type;

/// Whether a `sorted_input` can be made of it.
template <class Array, class Element = input_element_t<Array>>
inline constexpr bool is_sorted_input =
    std::is_constructible_v<sorted_input<Element>, const Array&>;
template <class Array>
inline constexpr bool is_sorted_input<Array, void> = false;

}  // namespace onchip::detail
