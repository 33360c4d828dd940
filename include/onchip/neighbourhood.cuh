// The shapes of a stencil, and the neighbourhood through which its update reads cells.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/words.cuh>

namespace onchip {

namespace detail {

inline constexpr int max_radius = 16;

/// How far an update may read in each direction. The front is towards slice 0.
struct reach {
  int left;
  int right;
  int up;
  int down;
  int front;
  int back;
  bool corners;

  [[nodiscard]] __host__ __device__ static constexpr reach all_round(int radius, bool corners) {
    return {radius, radius, radius, radius, radius, radius, corners};
  }

  [[nodiscard]] __host__ __device__ constexpr bool holds(int dx, int dy, int dz) const {
    return -left <= dx && dx <= right && -up <= dy && dy <= down && -front <= dz && dz <= back &&
           (corners || (dx == 0 ? dy == 0 || dz == 0 : dy == 0 && dz == 0));
  }

  [[nodiscard]] __host__ __device__ constexpr int radius_in_slice() const {
    return max_of(max_of(left, right), max_of(up, down));
  }

  [[nodiscard]] __host__ __device__ constexpr int radius() const {
    return max_of(radius_in_slice(), max_of(front, back));
  }

  /// A shape extends along z only in a volume.
  [[nodiscard]] __host__ __device__ constexpr reach in_rank(int rank) const {
    return rank == 3 ? *this : reach{left, right, up, down, 0, 0, corners};
  }

  /// The smallest reach that holds both.
  [[nodiscard]] __host__ __device__ constexpr reach operator|(const reach& other) const {
    return {max_of(left, other.left), max_of(right, other.right), max_of(up, other.up),
            max_of(down, other.down), max_of(front, other.front), max_of(back, other.back),
            corners || other.corners};
  }

  /// How far one update reaches that follows another.
  [[nodiscard]] __host__ __device__ constexpr reach operator+(const reach& other) const {
    return {left + other.left,   right + other.right, up + other.up, down + other.down,
            front + other.front, back + other.back,   true};
  }

  [[nodiscard]] __host__ __device__ constexpr reach operator*(int times) const {
    return {left * times,  right * times, up * times, down * times,
            front * times, back * times,  true};
  }
};

}  // namespace detail

/// A star or a box as plain data.
struct stencil_shape {
  int radius;
  bool corners;  ///< whether offsets along more than one axis are included

  [[nodiscard]] __host__ __device__ constexpr bool holds(int dx, int dy, int dz = 0) const {
    return detail::reach::all_round(radius, corners).holds(dx, dy, dz);
  }
};

namespace detail {

template <int Left, int Right, int Up, int Down, int Front, int Back, bool Corners>
struct shape_tag {
  static constexpr int left = Left;
  static constexpr int right = Right;
  static constexpr int up = Up;
  static constexpr int down = Down;
  static constexpr int front = Front;
  static constexpr int back = Back;
  static constexpr bool corners = Corners;
  static constexpr int radius = reach{Left, Right, Up, Down, Front, Back, Corners}.radius();
  static_assert((Left | Right | Up | Down | Front | Back) >= 0 && radius <= max_radius,
                "onchip: a stencil's radius is from 0 to 16");

  __host__ __device__ static constexpr reach as_reach() {
    return {Left, Right, Up, Down, Front, Back, Corners};
  }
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
using star_t = detail::shape_tag<Radius, Radius, Radius, Radius, Radius, Radius, false>;

template <int Radius>
using box_t = detail::shape_tag<Radius, Radius, Radius, Radius, Radius, Radius, true>;

/// The cells up to `Radius` away along one axis at a time.
template <int Radius>
inline constexpr star_t<Radius> star{};

/// The square of cells up to `Radius` away or, in a volume, the cube.
template <int Radius>
inline constexpr box_t<Radius> box{};

/// The half of a star with offsets of 0 and more, as in a forward difference.
template <int Radius>
inline constexpr detail::shape_tag<0, Radius, 0, Radius, 0, Radius, false> forward{};

/// The half of a star with offsets of 0 and less, as in a backward difference.
template <int Radius>
inline constexpr detail::shape_tag<Radius, 0, Radius, 0, Radius, 0, false> backward{};

/// The box with the cell itself at one corner and the cell at (`Dx`, `Dy`, `Dz`) at the other.
template <int Dx, int Dy, int Dz = 0>
inline constexpr detail::shape_tag<
    detail::max_of(-Dx, 0), detail::max_of(Dx, 0), detail::max_of(-Dy, 0), detail::max_of(Dy, 0),
    detail::max_of(-Dz, 0), detail::max_of(Dz, 0), Dx * Dy != 0 || Dx * Dz != 0 || Dy * Dz != 0>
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
  /// directly, and may then set the field's size. A read outside `shape` returns the centre, and
  /// sets `out_of_shape`.
  __host__ __device__ neighbourhood(const T* centre, int pitch, stencil_shape shape, int at_x,
                                    int at_y, unsigned at_step, bool& out_of_shape)
      : neighbourhood(detail::reach::all_round(shape.radius, shape.corners).in_rank(2), centre,
                      pitch, 0, {at_x, at_y, 0}, {unbounded, unbounded, 0}, at_step, out_of_shape) {
  }

  /// The same in a volume, whose slices start `slice_pitch` cells apart.
  __host__ __device__ neighbourhood(const T* centre, int pitch, int slice_pitch,
                                    stencil_shape shape, int at_x, int at_y, int at_z,
                                    unsigned at_step, bool& out_of_shape)
      : neighbourhood(detail::reach::all_round(shape.radius, shape.corners), centre, pitch,
                      slice_pitch, {at_x, at_y, at_z}, {unbounded, unbounded, unbounded}, at_step,
                      out_of_shape) {}

  /// `is_opaque` applies `opaque_cell` to each read.
  __host__ __device__ neighbourhood(detail::reach shape, const T* centre, int pitch,
                                    int slice_pitch, int3 at, int3 size, unsigned at_step,
                                    bool& out_of_shape, bool is_opaque = true)
      : x(at.x),
        y(at.y),
        z(at.z),
        step(at_step),
        width(size.x),
        height(size.y),
        depth(size.z),
        centre_(centre),
        pitch_(pitch),
        slice_pitch_(slice_pitch),
        shape_(shape),
        strayed_(&out_of_shape),
        is_opaque_(is_opaque) {}

  /// The cell `dx` to the right, `dy` below and `dz` slices on, as it was before this step or
  /// phase.
  [[nodiscard]] __host__ __device__ __forceinline__ T operator()(int dx, int dy, int dz = 0) const {
    if (shape_.holds(dx, dy, dz)) {
      const T& cell = centre_[dz * slice_pitch_ + dy * pitch_ + dx];
      if (!is_opaque_) return cell;
      return detail::opaque_cell(cell, 4096 * dz + 64 * dy + dx);
    }
    *strayed_ = true;
    return *centre_;
  }

  /// Whether at least `margin` cells lie between this one and every side. For the others, an update
  /// that returns the cell itself keeps the ghost cells that an array has of its own.
  [[nodiscard]] __host__ __device__ __forceinline__ bool is_interior(int margin = 1) const {
    const auto is_within = [](int position, int size, int skipped) {
      return static_cast<unsigned>(position - skipped) <
             static_cast<unsigned>(detail::max_of(size - 2 * skipped, 0));
    };
    // All three are tested, and the row's first, so that the cells of a patch share the tests. With
    // a branch around the update, a seismic step takes half as long again.
    const bool in_x = is_within(x, width, margin);
    const bool in_y = is_within(y, height, margin);
    const bool in_z = is_within(z, detail::max_of(depth, 1), depth == 0 ? 0 : margin);
    return in_x & (in_y & in_z);  // NOLINT(readability-implicit-bool-conversion)
  }

  int x;  ///< always within the field
  int y;
  int z;  ///< 0 in a two-dimensional field
  unsigned step;
  int width;  ///< of the whole field, on all ranks
  int height;
  int depth;  ///< 0 in a two-dimensional field

 private:
  static constexpr int unbounded = 1 << 30;

  const T* centre_;
  int pitch_;
  int slice_pitch_;
  detail::reach shape_;
  bool* strayed_;
  bool is_opaque_;
};

}  // namespace onchip
