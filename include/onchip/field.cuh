// A two-dimensional array in device memory, and what lies beyond its edges.
#pragma once

#include <cstddef>
#include <onchip/error.cuh>
#include <type_traits>

namespace onchip {

/// Refers to `height` rows of `width` cells in device memory. It owns nothing.
template <class T>
class field {
 public:
  /// The most cells in a row, and the most rows.
  static constexpr int max_size = 1 << 30;

  template <class Width, class Height>
  field(T* cells, Width width, Height height) : field(cells, width, height, width) {}

  /// Rows start `pitch` cells apart. `cudaMallocPitch` counts bytes, so divide by `sizeof(T)`.
  template <class Width, class Height, class Pitch>
  field(T* cells, Width width, Height height, Pitch pitch)
      : cells_(cells),
        width_(checked(width, 1, "the width of a field")),
        height_(checked(height, 1, "the height of a field")),
        pitch_(checked(pitch, width_, "the pitch of a field, in cells,")) {}

  /// Adds a const.
  template <class Writable, std::enable_if_t<std::is_same_v<const Writable, T>, int> = 0>
  field(const field<Writable>& other)
      : field(other.data(), other.width(), other.height(), other.pitch()) {}

  [[nodiscard]] __host__ __device__ T* data() const { return cells_; }
  [[nodiscard]] __host__ __device__ int width() const { return width_; }
  [[nodiscard]] __host__ __device__ int height() const { return height_; }
  [[nodiscard]] __host__ __device__ int pitch() const { return pitch_; }

  [[nodiscard]] __host__ __device__ T* row(int y) const {
    return cells_ + std::ptrdiff_t{y} * pitch_;
  }

 private:
  template <class Integer>
  static int checked(Integer size, int least, const char* what) {
    return static_cast<int>(
        detail::checked_size(size, static_cast<unsigned>(least), max_size, what));
  }

  T* cells_;
  int width_;
  int height_;
  int pitch_;
};

/// What an update reads past an edge of the field.
enum class boundary : unsigned char {
  fixed,     ///< one given value
  clamped,   ///< the nearest cell of the field
  periodic,  ///< the cells of the opposite edge
};

/// `boundary::clamped`, `{boundary::fixed, 20.0F}` or, with one for each axis,
/// `{boundary::periodic, boundary::fixed, 20.0F}`. The fixed value is `T{}` unless it is given.
template <class T>
struct boundaries {
  boundaries(boundary both, const T& fixed_value = {}) : boundaries(both, both, fixed_value) {}
  // NOLINTNEXTLINE(modernize-pass-by-value): a cell has nothing to move
  boundaries(boundary left_and_right, boundary top_and_bottom, const T& fixed_value = {})
      : x(left_and_right), y(top_and_bottom), value(fixed_value) {}

  boundary x;
  boundary y;
  T value;
};

}  // namespace onchip
