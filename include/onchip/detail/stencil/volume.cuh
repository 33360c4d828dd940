// A view of a three-dimensional array in device memory.
#pragma once

#include <cuda/std/cstddef>
#include <cuda/std/type_traits>
#include <onchip/detail/stencil/field.cuh>

namespace onchip {

/// Refers to `depth` slices of `height` rows of `width` cells in device memory. It owns nothing.
/// Bad sizes are treated as those of a `field` are.
template <class T>
class volume {
 public:
  static constexpr int rank = 3;

#ifndef __CUDACC_RTC__
  template <class Width, class Height, class Depth>
  volume(T* cells, Width width, Height height, Depth depth)
      : volume(field<T>(cells, width, height), depth) {}

  /// `pitch` is a `pitch_bytes` or a `pitch_cells`. Each slice follows the last row before it.
  template <class Width, class Height, class Depth, class Pitch>
  volume(T* cells, Width width, Height height, Depth depth, Pitch pitch)
      : volume(field<T>(cells, width, height, pitch), depth) {}

  template <class Width, class Height, class Depth, class Pitch, class SlicePitch>
  volume(T* cells, Width width, Height height, Depth depth, Pitch pitch, SlicePitch slice_pitch)
      : volume(field<T>(cells, width, height, pitch), depth,
               detail::pitch_in_cells(slice_pitch, sizeof(T))) {}

  /// The same in a span or a vector, which must be long enough.
  template <class Array, class... Sizes, detail::if_array_to_view<Array> = 0,
            cuda::std::enable_if_t<sizeof...(Sizes) >= 3, int> = 0>
  volume(Array&& cells, Sizes... sizes) : volume(detail::borrow<Array>(cells).data(), sizes...) {
    first_.limit_to(cells.size(), slice_pitch_ * (depth_ - 1) + first_.spanned(),
                    slice_pitch_ * depth_);
  }

  /// From an `mdspan` of rank 3, whose indices are z, y and x.
  template <class Span, cuda::std::enable_if_t<detail::is_mdspan<Span>, int> = 0>
  volume(const Span& span)
      : volume(span.data_handle(), span.extent(2), span.extent(1), span.extent(0),
               detail::pitch_of<3>(span), pitch_cells(span.stride(0))) {}

  /// Converts a `volume<T>` to a `volume<const T>`.
  template <class Writable,
            cuda::std::enable_if_t<cuda::std::is_same_v<const Writable, T>, int> = 0>
  volume(const volume<Writable>& other)
      : volume(field<T>(other.first_), other.depth(),
               {other.slice_pitch(), detail::view_fault::none}) {}

  /// Slice `z` as a field.
  [[nodiscard]] field<T> slice(int z) const {
    if (z == 0 || fault() != detail::view_fault::none) return first_;
    detail::checked_size(z, 0, static_cast<unsigned>(depth_ - 1), "the z of a slice");
    return {row(0, z), width(), height(), pitch_cells(pitch())};
  }
#endif

  [[nodiscard]] __host__ __device__ T* data() const { return first_.data(); }
  [[nodiscard]] __host__ __device__ int width() const { return first_.width(); }
  [[nodiscard]] __host__ __device__ int height() const { return first_.height(); }
  [[nodiscard]] __host__ __device__ int depth() const { return depth_; }

  /// The distances between the starts of two rows and of two slices, in cells.
  [[nodiscard]] __host__ __device__ int pitch() const { return first_.pitch(); }
  [[nodiscard]] __host__ __device__ long long slice_pitch() const { return slice_pitch_; }

  [[nodiscard]] __host__ __device__ T* row(int y, int z) const {
    return first_.row(y) + z * slice_pitch_;
  }

 private:
#ifndef __CUDACC_RTC__
  template <class>
  friend class volume;

  [[nodiscard]] detail::view_fault fault() const { return first_.fault_; }

  template <class Depth>
  volume(const field<T>& first, Depth depth)
      : volume(first, depth, {1LL * first.pitch() * first.height(), detail::view_fault::none}) {}

  template <class Depth>
  volume(const field<T>& first, Depth depth, detail::given_pitch slices) : first_(first) {
    if (depth == Depth{1}) slices.cells = 1LL * pitch() * height();
    const detail::view_fault found = fault_of(detail::widened_size(depth), slices);
    if (found != detail::view_fault::none) {
      if (fault() == detail::view_fault::none) first_ = field<T>(found);
      return;
    }
    depth_ = static_cast<int>(depth);
    slice_pitch_ = slices.cells;
  }

  [[nodiscard]] detail::view_fault fault_of(long long depth, detail::given_pitch slices) const {
    if (fault() != detail::view_fault::none) return fault();
    if (!field<T>::is_size(depth)) return detail::view_fault::depth;
    if (slices.fault != detail::view_fault::none) return slices.fault;
    if (slices.cells < first_.spanned()) return detail::view_fault::slices_overlap;
    return slices.cells > (1LL << 50) / depth ? detail::view_fault::slices_too_far
                                              : detail::view_fault::none;
  }
#endif

  field<T> first_;
  int depth_ = 1;
  long long slice_pitch_ = 1;
};

#ifndef __CUDACC_RTC__
template <class Span, cuda::std::enable_if_t<detail::is_mdspan<Span>, int> = 0>
volume(const Span&) -> volume<typename Span::element_type>;

template <class Array, class... Sizes, detail::if_array_to_view<Array> = 0>
volume(Array&&, Sizes...) -> volume<detail::borrowed_element<Array>>;
#endif

namespace detail {

template <class T, int Rank>
using array_of_rank = cuda::std::conditional_t<Rank == 3, volume<T>, field<T>>;

}  // namespace detail

/// A coefficient field or volume of which the update receives only its own cell, by value.
template <class T, int Rank = 2>
struct pointwise_t {
  detail::array_of_rank<const T, Rank> cells;
};

}  // namespace onchip
