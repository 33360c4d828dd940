// A view of a two-dimensional array in device memory, and the kinds of boundary condition.
#pragma once

#include <cuda/std/cstddef>
#include <cuda/std/type_traits>
#include <onchip/detail/stencil/view_fault.cuh>

#ifndef __CUDACC_RTC__
#include <onchip/detail/core/device_arrays.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/stencil/pitch.hpp>
#endif

namespace onchip {

template <class T>
class field;

namespace detail {

struct plane_view;

#ifndef __CUDACC_RTC__
template <class Cell>
plane_view view_of(const field<Cell>& cells);
#endif

}  // namespace detail

/// Refers to `height` rows of `width` cells in device memory. It owns nothing.
///
/// A stencil throws if it is given a field with bad sizes. Such a field is one cell at the null
/// address, so that a kernel of the user's own fails on it too.
template <class T>
class field {
 public:
  /// The maximum width and height.
  static constexpr int max_size = 1 << 30;
  static constexpr int rank = 2;
  static_assert(!cuda::std::is_void_v<T>, "onchip: cast a void* to a pointer to the cell type");

#ifndef __CUDACC_RTC__
  template <class Width, class Height>
  field(T* cells, Width width, Height height) : field(cells, width, height, pitch_cells(width)) {}

  /// `pitch` is a `pitch_bytes` or a `pitch_cells`.
  template <class Width, class Height, class Pitch>
  field(T* cells, Width width, Height height, Pitch pitch) {
    const detail::given_pitch rows = detail::pitch_in_cells(pitch, sizeof(T));
    fault_ = fault_of(detail::widened_size(width), detail::widened_size(height), rows);
    if (fault_ == detail::view_fault::short_pitch) pitch_ = static_cast<int>(rows.cells);
    if (fault_ != detail::view_fault::none) return;
    cells_ = cells;
    width_ = static_cast<int>(width);
    height_ = static_cast<int>(height);
    pitch_ = static_cast<int>(rows.cells);
  }

  /// The same in a span or a vector, which must be long enough.
  template <class Array, class... Sizes, detail::if_array_to_view<Array> = 0,
            cuda::std::enable_if_t<sizeof...(Sizes) >= 2, int> = 0>
  field(Array&& cells, Sizes... sizes) : field(detail::borrow<Array>(cells).data(), sizes...) {
    limit_to(cells.size(), spanned(), 1LL * pitch_ * height_);
  }

  /// From an `mdspan` of rank 2, whose last index is x.
  template <class Span, cuda::std::enable_if_t<detail::is_mdspan<Span>, int> = 0>
  field(const Span& span)
      : field(span.data_handle(), span.extent(1), span.extent(0), detail::pitch_of<2>(span)) {}

  /// Converts a `field<T>` to a `field<const T>`.
  template <class Writable,
            cuda::std::enable_if_t<cuda::std::is_same_v<const Writable, T>, int> = 0>
  field(const field<Writable>& other)
      : cells_(other.cells_),
        width_(other.width_),
        height_(other.height_),
        pitch_(other.pitch_),
        fault_(other.fault_),
        max_planes_(other.max_planes_) {}
#endif

  [[nodiscard]] __host__ __device__ T* data() const { return cells_; }
  [[nodiscard]] __host__ __device__ int width() const { return width_; }
  [[nodiscard]] __host__ __device__ int height() const { return height_; }

  /// The distance between the starts of two rows, in cells.
  [[nodiscard]] __host__ __device__ int pitch() const { return pitch_; }

  [[nodiscard]] __host__ __device__ T* row(int y) const {
    return cells_ + cuda::std::ptrdiff_t{y} * pitch_;
  }

 private:
#ifndef __CUDACC_RTC__
  template <class>
  friend class field;
  template <class>
  friend class volume;
  template <class Cell>
  friend detail::plane_view detail::view_of(const field<Cell>& cells);

  explicit field(detail::view_fault fault) : fault_(fault) {}

  static bool is_size(long long size) { return 1 <= size && size <= max_size; }

  static detail::view_fault fault_of(long long width, long long height, detail::given_pitch pitch) {
    if (!is_size(width)) return detail::view_fault::width;
    if (!is_size(height)) return detail::view_fault::height;
    if (pitch.fault != detail::view_fault::none) return pitch.fault;
    if (!is_size(pitch.cells)) return detail::view_fault::pitch;
    return pitch.cells < width ? detail::view_fault::short_pitch : detail::view_fault::none;
  }

  /// The cells from the first to the last, with the gaps between rows.
  [[nodiscard]] long long spanned() const { return 1LL * pitch_ * (height_ - 1) + width_; }

  /// Notes that the cells are in an array of `size`, in which a plane spans `cells` and the next
  /// would start `period` after it.
  void limit_to(cuda::std::size_t size, long long cells, long long period) {
    if (fault_ != detail::view_fault::none) return;
    const long long spare = detail::widened_size(size) - cells;
    if (spare < 0) {
      *this = field(detail::view_fault::short_array);
    } else if (spare / period < max_planes_) {
      max_planes_ = static_cast<unsigned char>(spare / period + 1);
    }
  }
#endif

  T* cells_ = nullptr;
  int width_ = 1;
  int height_ = 1;
  int pitch_ = 1;  // a `short_pitch` is kept for its message
  detail::view_fault fault_ = detail::view_fault::none;
  unsigned char max_planes_ = 255;  // how many like it the array holds, for `planes`
};

#ifndef __CUDACC_RTC__
template <class Span, cuda::std::enable_if_t<detail::is_mdspan<Span>, int> = 0>
field(const Span&) -> field<typename Span::element_type>;

template <class Array, class... Sizes, detail::if_array_to_view<Array> = 0>
field(Array&&, Sizes...) -> field<detail::borrowed_element<Array>>;
#endif

/// What an update reads past an edge of the field.
enum class boundary : unsigned char {
  fixed,     ///< one given value
  clamped,   ///< the nearest cell of the field
  periodic,  ///< the cells of the opposite edge
  mirrored,  ///< the reflection about the outermost cell: cell -1 is cell 1
};

}  // namespace onchip
