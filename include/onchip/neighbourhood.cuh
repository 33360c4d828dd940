// The shapes of a stencil, and the neighbourhood through which its update reads cells.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/words.cuh>

namespace onchip {

/// A star or a box as plain data.
struct stencil_shape {
  int radius;
  bool corners;  ///< whether offsets with both `dx` and `dy` nonzero are included

  [[nodiscard]] __host__ __device__ constexpr bool holds(int dx, int dy) const {
    return -radius <= dx && dx <= radius && -radius <= dy && dy <= radius &&
           (corners || dx == 0 || dy == 0);
  }
};

namespace detail {

inline constexpr int max_radius = 16;

/// How far an update may read in each direction.
struct reach {
  int left;
  int right;
  int up;
  int down;
  bool corners;

  [[nodiscard]] __host__ __device__ constexpr bool holds(int dx, int dy) const {
    return -left <= dx && dx <= right && -up <= dy && dy <= down && (corners || dx == 0 || dy == 0);
  }

  [[nodiscard]] __host__ __device__ constexpr int radius() const {
    return max_of(max_of(left, right), max_of(up, down));
  }

  /// The smallest reach that holds both.
  [[nodiscard]] __host__ __device__ constexpr reach operator|(const reach& other) const {
    return {max_of(left, other.left), max_of(right, other.right), max_of(up, other.up),
            max_of(down, other.down), corners || other.corners};
  }
};

template <int Left, int Right, int Up, int Down, bool Corners>
struct shape_tag {
  static constexpr int left = Left;
  static constexpr int right = Right;
  static constexpr int up = Up;
  static constexpr int down = Down;
  static constexpr bool corners = Corners;
  static constexpr int radius = reach{Left, Right, Up, Down, Corners}.radius();
  static_assert((Left | Right | Up | Down) >= 0 && radius <= max_radius,
                "onchip: a stencil's radius is from 0 to 16");

  __host__ __device__ static constexpr reach as_reach() { return {Left, Right, Up, Down, Corners}; }
  __host__ __device__ constexpr operator stencil_shape() const { return {radius, Corners}; }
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
using star_t = detail::shape_tag<Radius, Radius, Radius, Radius, false>;

template <int Radius>
using box_t = detail::shape_tag<Radius, Radius, Radius, Radius, true>;

/// The cells up to `Radius` away in the same row or column.
template <int Radius>
inline constexpr star_t<Radius> star{};

/// The square of cells up to `Radius` away.
template <int Radius>
inline constexpr box_t<Radius> box{};

/// The half of a star with offsets of 0 and more, as in a forward difference.
template <int Radius>
inline constexpr detail::shape_tag<0, Radius, 0, Radius, false> forward{};

/// The half of a star with offsets of 0 and less, as in a backward difference.
template <int Radius>
inline constexpr detail::shape_tag<Radius, 0, Radius, 0, false> backward{};

/// The rectangle with the cell itself at one corner and the cell at (`Dx`, `Dy`) at the other.
template <int Dx, int Dy>
inline constexpr detail::shape_tag<detail::max_of(-Dx, 0), detail::max_of(Dx, 0),
                                   detail::max_of(-Dy, 0), detail::max_of(Dy, 0), Dx * Dy != 0>
    towards{};

template <class... Shapes>
struct shapes_t {};

/// A shape for each field in turn, and for each plane of a field that has planes.
template <class... Shapes>
[[nodiscard]] __host__ __device__ constexpr shapes_t<Shapes...> shapes(Shapes... /*each*/) {
  return {};
}

/// A cell and its neighbours. Offsets should be compile-time constants, at least after loop
/// unrolling: a dynamic offset moves the cells from registers to local memory.
template <class T>
class neighbourhood {
 public:
  /// Views rows that start `pitch` cells apart. It is public so that a test can call an update
  /// directly. A read outside `shape` returns the centre, and sets `out_of_shape`.
  __host__ __device__ neighbourhood(const T* centre, int pitch, stencil_shape shape, int at_x,
                                    int at_y, unsigned at_step, bool& out_of_shape)
      : neighbourhood({shape.radius, shape.radius, shape.radius, shape.radius, shape.corners},
                      centre, pitch, at_x, at_y, at_step, out_of_shape) {}

  __host__ __device__ neighbourhood(detail::reach shape, const T* centre, int pitch, int at_x,
                                    int at_y, unsigned at_step, bool& out_of_shape)
      : x(at_x),
        y(at_y),
        step(at_step),
        centre_(centre),
        pitch_(pitch),
        shape_(shape),
        strayed_(&out_of_shape) {}

  /// The cell `dx` to the right and `dy` below, as it was before this step or phase.
  [[nodiscard]] __host__ __device__ __forceinline__ T operator()(int dx, int dy) const {
    if (shape_.holds(dx, dy)) return detail::opaque_cell(centre_[dy * pitch_ + dx], 64 * dy + dx);
    *strayed_ = true;
    return *centre_;
  }

  int x;  ///< always within the field
  int y;
  unsigned step;

 private:
  const T* centre_;
  int pitch_;
  detail::reach shape_;
  bool* strayed_;
};

}  // namespace onchip
