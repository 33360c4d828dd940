// What a stencil reads and writes, as plain data. The kernels use it at compile time, and the
// planner at run time.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip::detail {

inline constexpr int max_planes = 64;
inline constexpr int max_phases = 8;

/// In a volume. A thread holds all the cells of a box, which are 729 at this radius.
inline constexpr int max_box_radius = 4;

/// A set of planes, with a bit for each.
using plane_mask = unsigned long long;

__host__ __device__ constexpr bool has_plane(plane_mask planes, int plane) {
  return (planes >> plane & 1) != 0;
}

/// A plane is one array, of two dimensions or three. The planes of the fields come first, in order,
/// and then the coefficient fields among the arguments of each phase.
struct stencil_layout {
  int rank;
  int planes;
  int field_planes;
  int phases;
  unsigned cell_bytes[max_planes];
  reach reads[max_phases][max_planes];
  plane_mask writes[max_phases];
  int repeat_of[max_phases] = {};  // the `repeat` that holds each phase, from 1, or else 0

  [[nodiscard]] __host__ __device__ constexpr int words(int plane) const {
    return static_cast<int>(ceil_div(cell_bytes[plane], 4U));
  }

  /// The registers that one cell of every plane takes.
  [[nodiscard]] __host__ __device__ constexpr int all_words() const {
    int sum = 0;
    for (int plane = 0; plane < planes; ++plane) sum += words(plane);
    return sum;
  }

  [[nodiscard]] __host__ __device__ constexpr plane_mask written() const {
    plane_mask all = 0;
    for (int phase = 0; phase < phases; ++phase) all |= writes[phase];
    return all;
  }

  [[nodiscard]] __host__ __device__ constexpr bool repeats() const {
    bool any = false;
    for (int phase = 0; phase < phases; ++phase) any |= repeat_of[phase] != 0;
    return any;
  }

  [[nodiscard]] __host__ __device__ constexpr bool ends_repeat(int phase) const {
    return repeat_of[phase] != 0 &&
           (phase + 1 == phases || repeat_of[phase + 1] != repeat_of[phase]);
  }

  /// Whether that phase is the only one of its `repeat`, and so follows itself.
  [[nodiscard]] __host__ __device__ constexpr bool repeats_alone(int phase) const {
    return ends_repeat(phase) && (phase == 0 || repeat_of[phase - 1] != repeat_of[phase]);
  }

  [[nodiscard]] __host__ __device__ constexpr bool writes_a_plane_twice() const {
    plane_mask all = 0;
    for (int phase = 0; phase < phases; all |= writes[phase++]) {
      if ((all & writes[phase]) != 0 || repeat_of[phase] != 0) return true;
    }
    return false;
  }

  /// Whether every shape reaches as far to the front as to the back.
  [[nodiscard]] __host__ __device__ constexpr bool is_even_along_z() const {
    for (int k = 0; k < phases * planes; ++k) {
      if (reads[k / planes][k % planes].front != reads[k / planes][k % planes].back) return false;
    }
    return true;
  }

  /// The planes whose neighbours a phase may read.
  [[nodiscard]] __host__ __device__ constexpr plane_mask read_around(int phase) const {
    plane_mask all = 0;
    for (int plane = 0; plane < planes; ++plane) {
      if (reads[phase][plane].radius() != 0) all |= plane_mask{1} << plane;
    }
    return all;
  }

  /// The planes that a phase cannot update in place, since it reads their neighbours too.
  [[nodiscard]] __host__ __device__ constexpr plane_mask moves(int phase) const {
    return writes[phase] & read_around(phase);
  }

  /// The plane that a run in place writes, or -1 if the stencil has no such runs: see seams.cuh. A
  /// cell must move in one access. The seams of several planes take longer than a trip saves.
  [[nodiscard]] __host__ __device__ constexpr int plane_in_place() const {
    for (int plane = 0; plane < field_planes && rank == 2 && phases == 1 && !repeats(); ++plane) {
      const bool is_only = writes[0] == plane_mask{1} << plane && moves(0) != 0;
      if (is_only && 16 % cell_bytes[plane] == 0) return plane;
    }
    return -1;
  }

  [[nodiscard]] __host__ __device__ constexpr reach reach_of(int phase) const {
    reach all{};
    for (int plane = 0; plane < planes; ++plane) all = all | reads[phase][plane];
    return all;
  }

  /// The smallest reach that holds that of every phase.
  [[nodiscard]] __host__ __device__ constexpr reach widest_reach() const {
    reach all{};
    for (int phase = 0; phase < phases; ++phase) all = all | reach_of(phase);
    return all;
  }

  /// How far a step reaches, from that phase on. A forward and a backward phase together reach one
  /// cell.
  [[nodiscard]] __host__ __device__ constexpr reach step_reach(int first_phase = 0) const {
    reach sum{};
    for (int phase = first_phase; phase < phases; ++phase) sum = sum + reach_of(phase);
    return sum;
  }
};

/// The cells in a chunk, the unit of vectorised global access: 4 or 2 if that many fit in 16 bytes,
/// and otherwise 1.
__host__ __device__ constexpr int chunk_cells(size_t cell_bytes) {
  return cell_bytes <= 4 ? 4 : cell_bytes <= 8 ? 2 : 1;
}

}  // namespace onchip::detail
