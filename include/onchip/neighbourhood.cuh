// The shapes of a stencil, and the neighbourhood through which its update reads cells.
#pragma once

#include <onchip/detail/core/words.cuh>

namespace onchip {

/// Which cells an update may read.
struct stencil_shape {
  int radius;
  bool corners;  ///< whether offsets with both `dx` and `dy` nonzero are included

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

/// In `a * b + c * d`, which product the compiler contracts into an FMA depends on where the
/// factors came from. Hiding every cell's origin makes all copies of an update round alike.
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

/// A cell and its neighbours. Offsets should be compile-time constants, at least after loop
/// unrolling: a dynamic offset moves the cells from registers to local memory.
template <class T>
class neighbourhood {
 public:
  /// Views rows that start `pitch` cells apart. It is public so that a test can call an update
  /// directly. A read outside `shape` returns the centre, and sets `out_of_shape`.
  __host__ __device__ neighbourhood(const T* centre, int pitch, stencil_shape shape, int at_x,
                                    int at_y, unsigned at_step, bool& out_of_shape)
      : x(at_x),
        y(at_y),
        step(at_step),
        centre_(centre),
        pitch_(pitch),
        shape_(shape),
        strayed_(&out_of_shape) {}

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
