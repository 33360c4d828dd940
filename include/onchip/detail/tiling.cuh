// How a field is cut up: into a tile for each block, and a patch for each of its threads.
#pragma once

#include <onchip/field.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip::detail {

template <class Integer>
__host__ __device__ constexpr Integer least_of(Integer a, Integer b) {
  return a < b ? a : b;
}

template <class Integer>
__host__ __device__ constexpr Integer most_of(Integer a, Integer b) {
  return a < b ? b : a;
}

/// Rounds up.
template <class Integer>
__host__ __device__ constexpr Integer pieces_of(Integer size, Integer piece) {
  return (size + piece - 1) / piece;
}

/// The cells of a row that move as one: 16 bytes, but at most four cells.
__host__ __device__ constexpr int chunk_cells(unsigned cell_bytes) {
  return cell_bytes <= 4 ? 4 : cell_bytes <= 8 ? 2 : 1;
}

/// The cells that one thread keeps in registers.
struct patch_size {
  int width;
  int height;
  int max_threads;  ///< that an SM has the registers for
};

/// Every stencil is compiled for two sizes. A `large` patch holds the most, since fewer threads
/// spend fewer registers on their own affairs. A small one spreads a small field over more threads.
constexpr patch_size patch_for(unsigned cell_bytes, unsigned coefficient_bytes, stencil_shape shape,
                               bool large) {
  constexpr int sizes[][2] = {{12, 14}, {12, 12}, {8, 12}, {8, 8}, {4, 8},
                              {4, 4},   {3, 3},   {2, 4},  {2, 2}, {1, 1}};
  constexpr int own_affairs = 36;
  const int radius = shape.radius;
  const auto words = [](unsigned bytes) { return static_cast<int>(pieces_of(bytes, 4U)); };
  patch_size smallest{};
  for (const auto& [width, height] : sizes) {
    if (width < radius || width % chunk_cells(cell_bytes) != 0) continue;
    const int beside = shape.corners ? (2 * radius + 1) * 2 * radius : 0;
    const int cells = width * height + (radius + 1) * width + beside;
    const int registers =
        cells * words(cell_bytes) + width * words(coefficient_bytes) + own_affairs;
    if (registers <= (large ? 255 : 128)) return {width, height, large ? 256 : 512};
    if (smallest.width == 0 || width * height < smallest.width * smallest.height) {
      smallest = {width, height, 256};
    }
  }
  return smallest;
}

/// The tiles along the rows or along the columns. A tile owns its cells but for a halo at each end,
/// which it shares with its neighbour. At an edge that is not periodic it needs no halo.
struct axis {
  int size;
  boundary kind;
  int threads;
  int span;  ///< the cells of a tile
  int halo;

  [[nodiscard]] __host__ __device__ bool wraps() const { return kind == boundary::periodic; }
  [[nodiscard]] __host__ __device__ int stride() const { return span - 2 * halo; }

  /// 0 if the halos leave a tile nothing.
  [[nodiscard]] int tiles() const {
    if (!wraps() && size <= span) return 1;
    return stride() > 0 ? pieces_of(wraps() ? size : size - 2 * halo, stride()) : 0;
  }

  /// Where a tile starts, before wrapping.
  [[nodiscard]] __host__ __device__ int origin(int tile) const {
    return tile * stride() - (wraps() ? halo : 0);
  }

  [[nodiscard]] __host__ __device__ int first_owned(int tile) const {
    return wraps() || tile > 0 ? origin(tile) + halo : 0;
  }

  [[nodiscard]] __host__ __device__ int end_owned(int tile) const {
    const int end = origin(tile) + span;
    return wraps() || end < size ? least_of(end - halo, size) : size;
  }

  /// The cell of the field that stands for a place, which may lie outside it.
  [[nodiscard]] __host__ __device__ int cell_at(int place) const {
    if (0 <= place && place < size) return place;
    if (!wraps()) return place < 0 ? 0 : size - 1;
    return place < 0 ? size - 1 - (-place - 1) % size : place % size;
  }

  [[nodiscard]] __host__ __device__ int cell_after(int cell) const {
    return cell + 1 < size ? cell + 1 : wraps() ? 0 : cell;
  }
};

struct tiling {
  axis x;
  axis y;
  int tiles_x;
  int tiles_y;
};

/// The rim of a patch has a piece for each direction in which a neighbour reads it. A piece is
/// `radius` lines of whole chunks. They are columns on the left and right, and otherwise rows.
struct rim_layout {
  int width;
  int height;
  int chunk;
  stencil_shape shape;

  [[nodiscard]] __host__ __device__ constexpr int line_cells(int dx, int dy) const {
    if (dx == 0 || dy == 0) return dy != 0 ? width : dx != 0 ? height : 0;
    return shape.corners ? shape.radius : 0;
  }

  [[nodiscard]] __host__ __device__ constexpr int line_chunks(int dx, int dy) const {
    return pieces_of(line_cells(dx, dy), chunk);
  }

  [[nodiscard]] __host__ __device__ constexpr int piece_chunks(int dx, int dy) const {
    return shape.radius * line_chunks(dx, dy);
  }

  /// The pieces lie in reading order.
  [[nodiscard]] __host__ __device__ constexpr int piece_start(int dx, int dy) const {
    const auto in_row = [this](int row, int pieces) {
      return (pieces + 1) / 2 * piece_chunks(1, row) + (pieces > 1 ? piece_chunks(0, row) : 0);
    };
    return (dy >= 0 ? in_row(1, 3) : 0) + (dy > 0 ? in_row(0, 3) : 0) + in_row(dy, dx + 1);
  }

  /// From one thread's rim to the next. It is odd, so that a warp's accesses never conflict.
  [[nodiscard]] __host__ __device__ constexpr int stride() const {
    return (piece_start(1, 1) + piece_chunks(1, 1)) | 1;
  }

  /// What one thread adds to its tile's message for a side: the pieces that face that way.
  [[nodiscard]] __host__ __device__ constexpr int share_chunks(int dx, int dy) const {
    return piece_chunks(dx, dy) + (dx == 0 || dy == 0 ? 2 * piece_chunks(1, 1) : 0);
  }

  [[nodiscard]] __host__ __device__ constexpr int message_chunks(int dx, int dy, int columns,
                                                                 int rows) const {
    return share_chunks(dx, dy) * (dx == 0 ? columns : dy == 0 ? rows : 1);
  }

  /// The messages lie with the opposite ones side by side: across, up and down, then the corners.
  [[nodiscard]] __host__ __device__ constexpr int message_start(int dx, int dy, int columns,
                                                                int rows) const {
    const int across = message_chunks(1, 0, columns, rows);
    const int down = message_chunks(0, 1, columns, rows);
    if (dy == 0) return dx > 0 ? across : 0;
    if (dx == 0) return 2 * across + (dy > 0 ? down : 0);
    return 2 * (across + down) + ((dx > 0 ? 1 : 0) + (dy > 0 ? 2 : 0)) * piece_chunks(1, 1);
  }

  [[nodiscard]] __host__ __device__ constexpr int all_messages(int columns, int rows) const {
    return message_start(1, 1, columns, rows) + piece_chunks(1, 1);
  }

  /// One rim for each thread, and one that holds the value past a fixed boundary.
  [[nodiscard]] __host__ __device__ constexpr int all_rims(int columns, int rows) const {
    return (columns * rows + 1) * stride();
  }
};

/// A tile's copy of a coefficient field has this many more columns on each side, whatever the
/// radius, so that its rows stay aligned.
inline constexpr int coefficient_margin = 4;

/// A multiple of 16, so that the next copy is aligned too.
__host__ __device__ constexpr int coefficient_cells(int span_x, int span_y, int radius) {
  return pieces_of((span_x + 2 * coefficient_margin) * (span_y + 2 * radius), 16) * 16;
}

}  // namespace onchip::detail
