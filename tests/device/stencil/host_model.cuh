// A stencil of several fields or volumes on the host, written apart from the library, as the tests'
// oracle.
#pragma once

#include <array>
#include <memory>

#include "stencil/stencil_support.cuh"

namespace stencil_support {

using side_kinds = std::array<boundary, 6>;  // left, right, top, bottom, front, back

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

template <class Action>
void for_each_cell(int3 size, const Action& action) {
  for (int k = 0; k < count_of(size); ++k) action(nth_cell(k, size));
}

/// A cell and those around it, which are read as those of a `neighbourhood` are.
template <class T>
struct nearby {
  const T* centre;
  int3 outer;

  __host__ __device__ T operator()(int dx, int dy, int dz = 0) const {
    return centre[(dz * outer.y + dy) * outer.x + dx];
  }
};

/// A copy of a plane with a halo, which is wide enough for a staggered plane too.
template <class T>
struct snapshot {
  halo_layout layout;
  std::vector<T> cells;

  [[nodiscard]] nearby<T> around(int3 at) const {
    return {cells.data() + layout.index(at), layout.outer()};
  }
  [[nodiscard]] T read(int3 at) const { return around(at)(0, 0); }
};

/// One array with its boundaries, and a copy on the device with random padding and alignment.
template <class T, int Rank>
class model_plane {
 public:
  /// A coefficient field has no fixed values.
  model_plane(int3 extents, const side_kinds& sides, bool is_coefficient, random_choices& random)
      : size(extents),
        cells(random_cells<T>(count_of(size), 1, static_cast<unsigned>(random.from_to(0, 9999)))),
        sides_(sides),
        pitch_(random.from_to(0, 2) == 0 ? size.x + random.from_to(0, 2) : (size.x + 3) / 4 * 4),
        slice_pitch_(pitch_ * size.y +
                     (Rank == 3 ? random.from_to(0, 4) / 2 * 4 + stray(random) : 0)),
        offset_(stray(random)),
        memory_(std::make_shared<device_array<T>>(padded())) {
    for (std::size_t side = 0; side < 6; ++side) {
      fixed[side] = static_cast<T>(static_cast<unsigned>(random.from_to(1, 99)));
      if (is_coefficient && sides[side] == boundary::fixed) sides_[side] = boundary::clamped;
    }
  }

  [[nodiscard]] T read(int3 at) const {
    const int x = resolve_sides(at.x, size.x, sides_[0], sides_[1]);
    const int y = resolve_sides(at.y, size.y, sides_[2], sides_[3]);
    const int z = resolve_sides(at.z, size.z, sides_[4], sides_[5]);
    if (z < 0) return fixed[z == -1 ? 4 : 5];
    if (y < 0) return fixed[y == -1 ? 2 : 3];
    return x < 0 ? fixed[x == -1 ? 0 : 1] : cells[index({x, y, z})];
  }

  [[nodiscard]] snapshot<T> now() const {
    const int3 margin{2, 2, Rank == 3 ? 2 : 0};
    snapshot<T> copy{{size, margin}, {}};
    for_each_cell(copy.layout.outer(), [&](int3 at) {
      copy.cells.push_back(read({at.x - margin.x, at.y - margin.y, at.z - margin.z}));
    });
    return copy;
  }

  T& at(int3 cell) { return cells[index(cell)]; }

  /// Replaces each cell with `next(cell)`.
  template <class Next>
  void assign(const Next& next) {
    for_each_cell(size, [&](int3 cell) { at(cell) = next(cell); });
  }

  template <class Cell = T>
  [[nodiscard]] auto on_device() const {
    return array_of<Rank, Cell>(memory_->data() + offset_, size, pitch_, slice_pitch_);
  }

  void upload() const { refill(*memory_, padded()); }

  /// Also checks that the padding is unchanged.
  [[nodiscard]] testing::AssertionResult is_on_device() const {
    return same_bits(memory_->read(), padded(), pitch_);
  }

  int3 size;
  std::vector<T> cells;
  std::array<T, 6> fixed{};

 private:
  /// Now and then a cell that spoils the alignment.
  static int stray(random_choices& random) { return random.from_to(0, 5) == 0 ? 1 : 0; }

  [[nodiscard]] std::size_t index(int3 at) const {
    const int found = (at.z * size.y + at.y) * size.x + at.x;
    return static_cast<std::size_t>(found);
  }

  [[nodiscard]] std::vector<T> padded() const {
    std::vector<T> all = random_cells<T>(offset_ + slice_pitch_ * size.z, 1, 99);
    for_each_cell({1, size.y, size.z}, [&](int3 row) {
      std::copy_n(&cells[index(row)], size.x,
                  all.begin() + offset_ + row.z * slice_pitch_ + row.y * pitch_);
    });
    return all;
  }

  side_kinds sides_;
  int pitch_;
  int slice_pitch_;
  int offset_;
  std::shared_ptr<device_array<T>> memory_;  // the copies of a plane share it
};

/// A random size, from one cell in the first trials, and a random boundary on each side.
template <int Rank>
struct random_domain {
  int3 size;
  side_kinds sides{};

  random_domain(int trial, random_choices& random)
      : size{length(trial, 10, Rank == 3 ? 26 : 44, random),
             length(trial, Rank == 3 ? 6 : 10, Rank == 3 ? 16 : 40, random),
             Rank == 3 ? length(trial, 2, 9, random) : 1} {
    // Here a thread of the per-step back end takes several slices.
    if (Rank == 3 && trial == 4) size = {26, 20, on_gpu_or_simulator(601, 19)};
    for (std::size_t low = 0; low < 6; low += 2) {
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
    if (Rank == 2) return {one(0), one(1), one(2), one(3)};
    return {one(0), one(1), one(2), one(3), one(4), one(5)};
  }

  [[nodiscard]] std::string describe() const {
    std::string words = onchip::detail::text(size.x, " x ", size.y, " x ", size.z, ", boundaries ");
    for (const boundary kind : sides) words += std::to_string(static_cast<int>(kind));
    return words;
  }

 private:
  static int length(int trial, int least, int most, random_choices& random) {
    return trial < 4 ? random.from_to(1, trial + 1) : random.from_to(least, most);
  }
};

/// Mixes its terms, so that an error in any of them never decays.
template <class... Terms>
__host__ __device__ unsigned mix(Terms... terms) {
  unsigned hash = 1;
  ((hash = hash * 33 + static_cast<unsigned>(terms)), ...);
  return hash ^ hash >> 13;
}

/// An offset along z that is 1 in a volume. A field reads its own slice there.
template <int Rank>
inline constexpr int dz = Rank - 2;

using both_ranks = testing::Types<std::integral_constant<int, 2>, std::integral_constant<int, 3>>;

struct name_of_rank {
  template <class Rank>
  static std::string GetName(int /*index*/) {  // NOLINT(readability-identifier-naming)
    return Rank::value == 3 ? "volume" : "field";
  }
};

}  // namespace stencil_support
