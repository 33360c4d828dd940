// A stencil of several fields on the host, written apart from the library, as the tests' oracle.
#pragma once

#include <array>
#include <memory>

#include "stencil/stencil_support.cuh"

namespace stencil_support {

using side_kinds = std::array<boundary, 4>;  // left, right, top, bottom

/// The index that a read finds, or -1 and -2 for the fixed values of the low and the high side.
inline int resolve_sides(int at, int size, boundary low, boundary high) {
  while (at < 0 || at >= size) {
    const boundary kind = at < 0 ? low : high;
    if (kind == boundary::fixed) return at < 0 ? -1 : -2;
    if (kind != boundary::mirrored || size == 1) return resolve(at, size, kind);
    at = at < 0 ? -at : 2 * size - 2 - at;
  }
  return at;
}

/// The cells up to two away, which are read as those of a `neighbourhood` are.
template <class T>
struct nearby {
  T cells[25];

  __host__ __device__ T operator()(int dx, int dy) const { return cells[12 + 5 * dy + dx]; }
};

/// One array with its boundaries, and a copy on the device with random padding and alignment.
template <class T>
class model_plane {
 public:
  /// A coefficient field has no fixed values.
  model_plane(int columns, int rows, const side_kinds& sides, bool is_coefficient,
              random_choices& random)
      : width(columns),
        height(rows),
        cells(random_cells<T>(columns, rows, static_cast<unsigned>(random.from_to(0, 9999)))),
        sides_(sides),
        pitch_(random.from_to(0, 2) == 0 ? columns + random.from_to(0, 2) : (columns + 3) / 4 * 4),
        offset_(random.from_to(0, 5) == 0 ? 1 : 0),
        memory_(std::make_shared<device_array<T>>(padded())) {
    for (std::size_t side = 0; side < 4; ++side) {
      fixed[side] = static_cast<T>(random.from_to(1, 99));
      if (is_coefficient && sides[side] == boundary::fixed) sides_[side] = boundary::clamped;
    }
  }

  [[nodiscard]] T read(int x, int y) const {
    const int column = resolve_sides(x, width, sides_[0], sides_[1]);
    const int row = resolve_sides(y, height, sides_[2], sides_[3]);
    if (row < 0) return fixed[row == -1 ? 2 : 3];
    return column < 0 ? fixed[column == -1 ? 0 : 1] : cells[index(column, row)];
  }

  [[nodiscard]] nearby<T> around(int x, int y) const {
    nearby<T> copy{};
    for (int k = 0; k < 25; ++k) copy.cells[k] = read(x + k % 5 - 2, y + k / 5 - 2);
    return copy;
  }

  T& at(int x, int y) { return cells[index(x, y)]; }

  /// Replaces each cell with `next(x, y)`.
  template <class Next>
  void assign(const Next& next) {
    for (int k = 0; k < width * height; ++k) at(k % width, k / width) = next(k % width, k / width);
  }

  [[nodiscard]] onchip::field<T> on_device() const {
    return {memory_->data() + offset_, width, height, onchip::pitch_cells(pitch_)};
  }

  void upload() const { refill(*memory_, padded()); }

  /// Also checks that the padding is unchanged.
  [[nodiscard]] testing::AssertionResult is_on_device() const {
    return same_bits(memory_->read(), padded(), pitch_);
  }

  int width;
  int height;
  std::vector<T> cells;
  std::array<T, 4> fixed{};

 private:
  [[nodiscard]] std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y) * static_cast<std::size_t>(width) +
           static_cast<std::size_t>(x);
  }

  [[nodiscard]] std::vector<T> padded() const {
    std::vector<T> all = random_cells<T>(offset_ + pitch_ * height, 1, 99);
    for (int y = 0; y < height; ++y) {
      std::copy_n(&cells[index(0, y)], width, all.begin() + offset_ + y * pitch_);
    }
    return all;
  }

  side_kinds sides_;
  int pitch_;
  int offset_;
  std::shared_ptr<device_array<T>> memory_;  // the copies of a plane share it
};

/// A random size, from 1 x 1 in the first trials, and a random boundary on each side.
struct random_domain {
  int width;
  int height;
  side_kinds sides{};

  random_domain(int trial, random_choices& random)
      : width(trial < 4 ? random.from_to(1, trial + 1) : random.from_to(10, 44)),
        height(trial < 4 ? random.from_to(1, trial + 1) : random.from_to(10, 40)) {
    for (std::size_t low = 0; low < 4; low += 2) {
      sides[low] = random.any_boundary();
      do {
        sides[low + 1] = random.any_boundary();
      } while ((sides[low] == boundary::periodic) != (sides[low + 1] == boundary::periodic));
    }
  }

  /// `value_on(side)` is the fixed value of all fields.
  template <class Value, class ValueOn>
  [[nodiscard]] onchip::boundaries<Value> edges(ValueOn value_on) const {
    const auto one = [&](std::size_t side) -> typename onchip::boundaries<Value>::side {
      if (sides[side] == boundary::fixed) return {boundary::fixed, value_on(side)};
      return sides[side];
    };
    return {one(0), one(1), one(2), one(3)};
  }

  [[nodiscard]] std::string describe() const {
    std::string words = onchip::detail::text(width, " x ", height, ", boundaries ");
    for (const boundary kind : sides) words += std::to_string(static_cast<int>(kind));
    return words;
  }
};

/// Mixes its terms, so that an error in any of them never decays.
template <class... Terms>
__host__ __device__ unsigned mix(Terms... terms) {
  unsigned hash = 1;
  ((hash = hash * 33 + static_cast<unsigned>(terms)), ...);
  return hash ^ hash >> 13;
}

}  // namespace stencil_support
