// A two-dimensional array in device memory, and what lies beyond its edges.
#pragma once

#include <cstddef>
#include <onchip/error.cuh>
#include <type_traits>

namespace onchip {

/// The distance between the starts of two rows, in bytes, as `cudaMallocPitch` gives it.
struct pitch_bytes {
  template <class Integer>
  explicit pitch_bytes(Integer bytes) : count(static_cast<long long>(bytes)) {
    static_assert(std::is_integral_v<Integer>, "onchip: a size or a count must be an integer");
  }

  long long count;
};

/// The same in cells.
struct pitch_cells {
  template <class Integer>
  explicit pitch_cells(Integer cells) : count(pitch_bytes(cells).count) {}

  long long count;
};

/// Refers to `height` rows of `width` cells in device memory. It owns nothing.
template <class T>
class field {
 public:
  /// The most cells in a row, and the most rows.
  static constexpr int max_size = 1 << 30;

  template <class Width, class Height>
  field(T* cells, Width width, Height height) : field(cells, width, height, pitch_cells(width)) {}

  /// `pitch` is a `pitch_bytes` or a `pitch_cells`.
  template <class Width, class Height, class Pitch>
  field(T* cells, Width width, Height height, Pitch pitch)
      : cells_(cells),
        width_(checked(width, 1, "the width of a field")),
        height_(checked(height, 1, "the height of a field")),
        pitch_(checked(in_cells(pitch), width_, "the pitch of a field, in cells,")) {}

  /// Adds a const.
  template <class Writable, std::enable_if_t<std::is_same_v<const Writable, T>, int> = 0>
  field(const field<Writable>& other)
      : field(other.data(), other.width(), other.height(), pitch_cells(other.pitch())) {}

  [[nodiscard]] __host__ __device__ T* data() const { return cells_; }
  [[nodiscard]] __host__ __device__ int width() const { return width_; }
  [[nodiscard]] __host__ __device__ int height() const { return height_; }

  /// In cells.
  [[nodiscard]] __host__ __device__ int pitch() const { return pitch_; }

  [[nodiscard]] __host__ __device__ T* row(int y) const {
    return cells_ + std::ptrdiff_t{y} * pitch_;
  }

 private:
  static long long in_cells(pitch_cells pitch) { return pitch.count; }

  static long long in_cells(pitch_bytes pitch) {
    constexpr long long cell = sizeof(T);
    if (pitch.count % cell != 0) {
      throw error(cudaErrorInvalidValue,
                  detail::text("a pitch of ", pitch.count, " bytes is no whole number of cells of ",
                               cell, " bytes. Allocate rows whose pitch is one"));
    }
    return pitch.count / cell;
  }

  template <class Bare>
  static long long in_cells(Bare /*pitch*/) {
    static_assert(sizeof(Bare) == 0,
                  "onchip: a field's fourth argument is its pitch, with its unit: "
                  "onchip::pitch_bytes(n), as from cudaMallocPitch, or onchip::pitch_cells(n)");
    return 0;
  }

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
  boundaries(boundary both) : boundaries(both, both) {}
  boundaries(boundary both, const T& fixed_value) : boundaries(both, both, fixed_value) {}
  boundaries(boundary left_and_right, boundary top_and_bottom)
      : x(left_and_right), y(top_and_bottom), value{} {}

  // NOLINTNEXTLINE(modernize-pass-by-value): a cell has nothing to move
  boundaries(boundary left_and_right, boundary top_and_bottom, const T& fixed_value)
      : x(left_and_right), y(top_and_bottom), value(fixed_value) {
    if (x != boundary::fixed && y != boundary::fixed) {
      throw error(cudaErrorInvalidValue,
                  "a boundary value was given, but neither axis has boundary::fixed, so nothing "
                  "would read it. Leave the value out, or make an axis fixed");
    }
  }

  boundary x;
  boundary y;
  T value;
};

}  // namespace onchip
