// The planes of a stencil in global memory, and their boundary conditions.
#pragma once

#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/field.cuh>
#include <onchip/detail/stencil/layout.cuh>

namespace onchip::detail {

/// Adjacent cells of a row, aligned for vectorised loads and stores.
template <class T, int Cells>
struct alignas(word<sizeof(T) * Cells>) chunk_of {
  T cells[size_t{Cells}];
};

struct pitched_array {
  unsigned char* data;
  size_t pitch_bytes;
  size_t slice_bytes;
  bool is_aligned;  // whether every row starts at the alignment of a chunk

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* row(int y, int z = 0) const {
    return reinterpret_cast<T*>(as_global(data) + static_cast<unsigned>(z) * slice_bytes +
                                static_cast<unsigned>(y) * pitch_bytes);
  }
};

/// A plane that is written has ping-pong buffers. The second is the user's array itself, unless
/// that is a two-dimensional one that is not aligned. A volume uses the second only to swap time
/// levels: see time_levels.cuh.
enum buffer_index : unsigned char { user_array, first_buffer, second_buffer };

struct plane_arrays {
  pitched_array buffers[3];
  int width;  // the stencil's width or, in a staggered field, one less
  int height;
  int depth;
};

/// Which buffer holds each plane.
struct locations {
  plane_mask moved;  // the planes that are in `buffer`; the others are in the user's arrays
  int buffer;

  [[nodiscard]] __device__ int of(int plane) const {
    return has_plane(moved, plane) ? buffer : int{user_array};
  }
};

/// The order in which boundaries are listed.
enum side_index : unsigned char {
  left_side,
  right_side,
  top_side,
  bottom_side,
  front_side,
  back_side
};

inline constexpr int side_count = 6;

/// What a `fixed` boundary holds, on each side of one plane.
template <class T>
struct fixed_values {
  T on[side_count];
};

/// The cell of an axis that a read at some coordinate finds.
class resolved_cell {
 public:
  resolved_cell() = default;
  __host__ __device__ explicit resolved_cell(int index)
      : bits_(static_cast<unsigned>(index) % high_bit) {}

  /// It loops because, on a short axis, the boundary of one side can lead past the other side.
  __host__ __device__ resolved_cell(int place, int size, boundary low, boundary high) : bits_(0) {
    while (place < 0 || place >= size) {
      const bool below = place < 0;
      const boundary kind = below ? low : high;
      const int edge = below ? 0 : size - 1;
      if (kind == boundary::fixed) bits_ = below ? low_bit : high_bit;
      place = kind == boundary::periodic               ? place + (below ? size : -size)
              : kind == boundary::mirrored && size > 1 ? 2 * edge - place
                                                       : edge;
    }
    bits_ |= static_cast<unsigned>(place);
  }

  /// Always within the axis, even where the read gives a fixed value.
  [[nodiscard]] __device__ int index() const { return static_cast<int>(bits_ % high_bit); }
  [[nodiscard]] __device__ bool is_fixed() const { return bits_ >= high_bit; }
  [[nodiscard]] __device__ bool is_low_side() const { return bits_ >= low_bit; }

 private:
  static constexpr unsigned high_bit = field<char>::max_size;
  static constexpr unsigned low_bit = 2 * high_bit;

  unsigned bits_;
};

/// The host resolves the coordinates past each end of an axis, as far as a window can reach, so
/// that a kernel applies any boundary condition with one predicated load from its parameters.
/// `resolve_boundaries` fills it in.
template <int Radius>
struct axis_ends {
  resolved_cell before[Radius + 1];
  resolved_cell after[Radius + 4];
};

template <int Radius, int Rank>
struct plane_ends {
  axis_ends<Radius> along[size_t{Rank}];
};

}  // namespace onchip::detail
