// The size of a thread's patch, and the layout of its halo in shared memory.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/tiling.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip::detail {

/// A halo has one piece for each direction from which a neighbour reads it: a rectangle of the
/// patch, in row-major order. All sizes are in cells, and cells are accessed one by one. Vector
/// accesses tie up registers in fours, which costs an H100 a tenth more time than it saves. Passing
/// halos by warp shuffles does not make it faster either.
struct halo_layout {
  int width;
  int height;
  stencil_shape shape;
  unsigned cell_bytes;

  [[nodiscard]] __host__ __device__ constexpr int piece_width(int dx) const {
    return dx == 0 ? width : shape.radius;
  }

  [[nodiscard]] __host__ __device__ constexpr int piece_height(int dy) const {
    return dy == 0 ? height : shape.radius;
  }

  [[nodiscard]] __host__ __device__ constexpr int piece_cells(int dx, int dy) const {
    return (dx != 0 || dy != 0) && shape.holds(dx, dy) ? piece_width(dx) * piece_height(dy) : 0;
  }

  /// The offset of a piece within a halo. Pieces are ordered by `dy`, and then by `dx`.
  [[nodiscard]] __host__ __device__ constexpr int piece_start(int dx, int dy) const {
    return (dy >= 0 ? leading_cells(3, -1) : 0) + (dy > 0 ? leading_cells(3, 0) : 0) +
           leading_cells(dx + 1, dy);
  }

  /// The distance between two threads' halos. To avoid bank conflicts it is an odd number of cells
  /// or, with cells of 1 or 2 bytes, an odd number of 32-bit words.
  [[nodiscard]] __host__ __device__ constexpr int stride() const {
    const int in_word = cell_bytes < 4 ? static_cast<int>(4 / cell_bytes) : 1;
    return (ceil_div(piece_start(1, 1) + piece_cells(1, 1), in_word) | 1) * in_word;
  }

  /// The size of a halo buffer: a halo for each thread, and one for the value of a fixed boundary.
  [[nodiscard]] __host__ __device__ constexpr int all_halos(int columns, int rows) const {
    return (columns * rows + 1) * stride();
  }

  /// The cells that one thread adds to its tile's message for a side: the pieces facing it.
  [[nodiscard]] __host__ __device__ constexpr int message_share(int dx, int dy) const {
    return piece_cells(dx, dy) + (dx == 0 || dy == 0 ? 2 * piece_cells(1, 1) : 0);
  }

  [[nodiscard]] __host__ __device__ constexpr int message_cells(int dx, int dy, int columns,
                                                                int rows) const {
    return message_share(dx, dy) * (dx == 0 ? columns : dy == 0 ? rows : 1);
  }

  /// Messages are ordered west, east, north, south, and then the corners.
  [[nodiscard]] __host__ __device__ constexpr int message_start(int dx, int dy, int columns,
                                                                int rows) const {
    const int across = message_cells(1, 0, columns, rows);
    const int down = message_cells(0, 1, columns, rows);
    if (dy == 0) return dx > 0 ? across : 0;
    if (dx == 0) return 2 * across + (dy > 0 ? down : 0);
    return 2 * (across + down) + ((dx > 0 ? 1 : 0) + (dy > 0 ? 2 : 0)) * piece_cells(1, 1);
  }

  [[nodiscard]] __host__ __device__ constexpr int all_messages(int columns, int rows) const {
    return message_start(1, 1, columns, rows) + piece_cells(1, 1);
  }

 private:
  /// The cells in the first `pieces` of the three pieces with that `dy`.
  [[nodiscard]] __host__ __device__ constexpr int leading_cells(int pieces, int dy) const {
    return (pieces + 1) / 2 * piece_cells(1, dy) + (pieces > 1 ? piece_cells(0, dy) : 0);
  }
};

/// Every stencil is compiled in three forms. Small patches spread a field over more threads. Large
/// patches fit more of it on chip, because fewer threads spend fewer registers on overhead. The
/// third form is the large patch with the exchange method.
enum class patch_form : unsigned char { small, large, exchanging };

struct patch_layout {
  halo_layout halo;
  int max_threads;  ///< the most for which an SM has enough registers

  /// With double buffering a thread writes one halo buffer while it reads the other, so a step
  /// needs one barrier, not two. An H100 gains up to a sixth. There is a single buffer if the
  /// shared memory for two would limit the number of threads.
  int halo_buffers;
};

/// Picks the largest patch whose cells, with those that an update reads around them, are estimated
/// to fit in registers, or else the smallest patch that the radius and `chunk_cells` allow.
__host__ __device__ constexpr patch_layout patch_for(patch_form form, unsigned cell_bytes,
                                                     unsigned coefficient_bytes,
                                                     stencil_shape shape) {
  constexpr int sizes[][2] = {{12, 14}, {12, 12}, {8, 12}, {8, 8}, {4, 8},
                              {4, 4},   {3, 3},   {2, 4},  {2, 2}, {1, 1}};
  constexpr int overhead_registers = 36;
  const int radius = shape.radius;
  const int corner_cells = shape.corners ? (2 * radius + 1) * 2 * radius : 0;
  const auto words = [](unsigned bytes) { return static_cast<int>(ceil_div(bytes, 4U)); };
  patch_layout found{};
  for (const auto& [width, height] : sizes) {
    if (width < radius || width % chunk_cells(cell_bytes) != 0) continue;
    const int cells = width * height + (radius + 1) * width + corner_cells;
    const int registers =
        cells * words(cell_bytes) + width * words(coefficient_bytes) + overhead_registers;
    const bool fits = registers <= (form == patch_form::small ? 128 : 255);
    // 512 threads get 128 registers each, and spill if the estimate comes close. 384 get 168 each.
    const int threads = !fits || form != patch_form::small ? 256 : registers > 116 ? 384 : 512;
    found = {{width, height, shape, cell_bytes}, threads, 1};
    if (fits) break;
  }
  const auto bytes =
      2 * static_cast<unsigned>(found.halo.stride()) * cell_bytes +
      static_cast<unsigned>(found.halo.width * found.halo.height) * coefficient_bytes;
  if (form != patch_form::exchanging &&
      bytes <= 220U * 1024 / static_cast<unsigned>(found.max_threads)) {
    found.halo_buffers = 2;
  }
  return found;
}

/// The result of `patch_for` as compile-time constants for device code.
template <class T, class Shape, patch_form Form, unsigned CoefficientBytes>
struct patch_traits {
  using cell = T;
  static constexpr patch_layout layout = patch_for(Form, sizeof(T), CoefficientBytes, Shape{});
  static constexpr int width = layout.halo.width;
  static constexpr int height = layout.halo.height;
  static constexpr int radius = Shape::radius;
  static constexpr bool corners = Shape::corners;
  static constexpr int max_threads = layout.max_threads;
  static constexpr int halo_buffers = layout.halo_buffers;
  static constexpr bool exchanges = Form == patch_form::exchanging;
  static constexpr bool has_coefficients = CoefficientBytes != 0;

  __host__ __device__ static constexpr halo_layout halo() {
    return {width, height, {radius, corners}, sizeof(T)};
  }
};

/// A coefficient tile in shared memory has this many extra columns on each side, whatever the
/// radius, so that its rows stay aligned.
inline constexpr int coefficient_margin = 4;

/// The cells of a coefficient tile, rounded up to 16 so that the next tile is aligned too.
__host__ __device__ constexpr int coefficient_cells(int span_x, int span_y, int radius) {
  return ceil_div((span_x + 2 * coefficient_margin) * (span_y + 2 * radius), 16) * 16;
}

}  // namespace onchip::detail
