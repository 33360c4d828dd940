// What the update of a stencil sees: a cell, and those around it.
#pragma once

#include <onchip/detail/core/words.cuh>

namespace onchip {

/// Which cells an update may read.
struct stencil_shape {
  int radius;
  bool corners;  ///< also those in neither the cell's row nor its column

  [[nodiscard]] __host__ __device__ constexpr bool holds(int dx, int dy) const {
    return -radius <= dx && dx <= radius && -radius <= dy && dy <= radius &&
           (corners || dx == 0 || dy == 0);
  }
};

namespace detail {

template <int Radius, bool Corners>
struct shape_tag {
  static_assert(1 <= Radius && Radius <= 4, "onchip: a stencil's radius is from 1 to 4");
  static constexpr int radius = Radius;
  static constexpr bool corners = Corners;

  __host__ __device__ constexpr operator stencil_shape() const { return {Radius, Corners}; }
};

/// Which of two products the compiler fuses with their sum depends on where their factors came
/// from. So all cells look alike to it, and every copy of an update rounds as the others do.
template <class T>
__host__ __device__ __forceinline__ T opaque_cell(const T& cell, [[maybe_unused]] int key) {
#ifdef __CUDA_ARCH__
  if constexpr (!cuda::std::is_integral_v<T>) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &cell, sizeof(T));
    return assemble<T>([&](unsigned k) { return opaque(words[k], key); });
  }
#endif
  return cell;
}

}  // namespace detail

template <int Radius>
using star_t = detail::shape_tag<Radius, false>;

template <int Radius>
using box_t = detail::shape_tag<Radius, true>;

/// The cells up to `Radius` away in the same row or column.
template <int Radius>
inline constexpr star_t<Radius> star{};

/// The square of cells up to `Radius` away.
template <int Radius>
inline constexpr box_t<Radius> box{};

/// Offsets should be constants, if only after loops are unrolled. The cells then stay in registers.
template <class T>
class neighbourhood {
 public:
  /// Over rows that start `pitch` cells apart, so that a test can call an update itself. A read
  /// outside `shape` gives the centre, and sets `strayed`.
  __host__ __device__ neighbourhood(const T* centre, int pitch, stencil_shape shape, int at_x,
                                    int at_y, unsigned at_step, bool& strayed)
      : x(at_x),
        y(at_y),
        step(at_step),
        centre_(centre),
        pitch_(pitch),
        shape_(shape),
        strayed_(&strayed) {}

  /// The cell `dx` to the right and `dy` below, as it was before this step.
  [[nodiscard]] __host__ __device__ __forceinline__ T operator()(int dx, int dy) const {
    if (shape_.holds(dx, dy)) return detail::opaque_cell(centre_[dy * pitch_ + dx], 16 * dy + dx);
    *strayed_ = true;
    return *centre_;
  }

  int x;  ///< always within the field
  int y;
  unsigned step;

 private:
  const T* centre_;
  int pitch_;
  stencil_shape shape_;
  bool* strayed_;
};

}  // namespace onchip
