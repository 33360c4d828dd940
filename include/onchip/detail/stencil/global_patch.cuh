// Loads a thread's windows straight from global memory, with their boundary conditions, and stores
// its patch there. The per-step back end and the convergence check work this way.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/global_windows.cuh>

namespace onchip::detail {

/// One axis of a plane, as a patch of `Cells` cells from `start` reads it. `start` is a multiple of
/// `Cells`. With `Whole`, the patch lies within the axis, and the axis is longer than the radius.
template <int Cells, int Radius, bool Whole>
class patch_axis {
 public:
  template <class Ends>
  __device__ __forceinline__ patch_axis(const Ends& ends, int size, int start)
      : patch_axis(ends, size, start, indices<Cells + 2 * Radius>{}) {}

  /// What a read `k` cells from the start finds.
  [[nodiscard]] __device__ __forceinline__ int index(int k) const {
    return cells_[k + Radius].index();
  }

  /// `cell`, or the fixed value if a read at `k` finds that. `values` are those of the two sides.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T or_fixed(int k, const T* values, const T& cell) const {
    const resolved_cell found = cells_[k + Radius];
    const bool is_low = Whole ? k < 0 : found.is_low_side();
    return detail::select(found.is_fixed(), detail::select(is_low, values[0], values[1]), cell);
  }

 private:
  /// It expands a pack, since loops here would be half of those that nvcc unrolls in a kernel.
  template <class Ends, int... Ks>
  __device__ __forceinline__ patch_axis(const Ends& ends, int size, int start,
                                        cuda::std::integer_sequence<int, Ks...> /*all*/)
      : cells_{resolve<Ks - Radius>(ends, size, start)...} {}

  /// A whole patch has few ways to reach an end. Selecting among them is faster than an index.
  template <int K, class Ends>
  __device__ __forceinline__ static resolved_cell resolve([[maybe_unused]] const Ends& ends,
                                                          [[maybe_unused]] int size, int start) {
    const int place = start + K;
    resolved_cell found(place);
    if constexpr (Whole && K < 0) {
      detail::unrolled(indices<-K>{}, [&](int past) ONCHIP_INLINED {
        if ((-1 - K - past) % Cells == 0 && place == -1 - past) found = ends.before[past];
      });
    } else if constexpr (Whole && K >= Cells) {
      detail::unrolled(indices<K - Cells + 1>{}, [&](int past) ONCHIP_INLINED {
        if (place == size + past) found = ends.after[past];
      });
    } else if constexpr (K < 0) {
      if (place < 0) found = ends.before[-1 - place];
    } else if constexpr (!Whole) {
      if (place >= size) found = ends.after[place - size];
    }
    return found;
  }

  resolved_cell cells_[Cells + 2 * Radius];
};

/// A two-dimensional field has one slice, which needs no arithmetic.
template <int Width, int Height, int Radius, int Rank, bool Whole>
struct patch_axes {
  patch_axis<Width, Radius, Whole> columns;
  patch_axis<Height, Radius, Whole> rows;
  patch_axis<1, Rank == 3 ? Radius : 0, Rank == 2 || Whole> slices;
};

/// The patch at (`x`, `y`, `z`), which starts within the field and may extend past it. `AllWhole`
/// promises that none does, that all arrays are aligned, and that slices are less than 4 GB apart.
template <class Data, int Width, int Height, bool AllWhole = false>
class global_patch {
  using stencil = typename Data::stencil;
  static constexpr int radius = stencil::radius;
  using planes = indices<stencil::planes>;
  using extents = indices<stencil::may_be_staggered ? stencil::planes : 1>;

 public:
  __device__ __forceinline__ global_patch(const Data& data, int x, int y, int z)
      : data_(data), x_(x), y_(y), z_(stencil::rank == 3 ? z : 0) {}

  template <window_part Part = window_part::all, class Windows>
  __device__ __forceinline__ void load(Windows& all, locations from) const {
    if constexpr (has_chunks) {
      if (is_whole(from)) return load_all<true, Part>(all, from, planes{}, extents{});
    }
    if constexpr (has_single_cells) load_all<false, Part>(all, from, planes{}, extents{});
  }

  /// Asks L2 for the patch's cells that the next slice's windows add.
  template <class Windows>
  __device__ __forceinline__ void prefetch(Windows& all, locations from) const {
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      using window = cuda::std::remove_reference_t<decltype(all.template at<plane>())>;
      const plane_arrays& arrays = data_.planes[plane];
      const int z = min_of(z_ + window::back + 1, arrays.depth - 1);
#pragma unroll
      for (int y = 0; y < Height; ++y) {
        if (!AllWhole && (y_ + y >= arrays.height || x_ >= arrays.width)) break;
        prefetch_to_l2(row_of<typename window::cell>(arrays.buffers[from.of(plane)], y_ + y, z) +
                       x_);
      }
    });
  }

  __device__ __forceinline__ void move_to_next_slice() { ++z_; }
  [[nodiscard]] __device__ __forceinline__ int slice() const { return z_; }

  /// Stores the planes that are in both `Planes` and `wanted`.
  template <plane_mask Planes, class Patch>
  __device__ __forceinline__ void store(Patch& all, locations to,
                                        plane_mask wanted = ~plane_mask{0}) const {
    if constexpr (has_chunks) {
      if (is_whole(to)) return store_all<true, Planes>(all, to, wanted);
    }
    if constexpr (has_single_cells) store_all<false, Planes>(all, to, wanted);
  }

  /// Calls `action(column, row)` for each cell of the patch that lies within the field. A patch
  /// that has all its cells takes a path without tests, so that their arithmetic overlaps.
  template <class Action>
  __device__ __forceinline__ void for_each_cell(Action action) const {
    if (holds(Width - 1, Height - 1)) {
#pragma unroll
      for (int k = 0; k < Width * Height; ++k) action(k % Width, k / Width);
    } else if constexpr (!AllWhole && Width * Height > 1) {
#pragma unroll
      for (int k = 0; k < Width * Height - 1; ++k) {
        if (holds(k % Width, k / Width)) action(k % Width, k / Width);
      }
    }
  }

  template <class Windows>
  [[nodiscard]] __device__ __forceinline__ site<Windows> site_at(Windows& all, int column, int row,
                                                                 unsigned step,
                                                                 bool& out_of_shape) const {
    const int3 at = global_position<stencil::rank>(data_.layers, {x_ + column, y_ + row, z_});
    return detail::site_in(all, column, row, at, data_.whole_size(), step, out_of_shape);
  }

 private:
  /// Whether whole patches have a path of their own, with vector accesses. A patch of one cell is
  /// for a wide shape or large cells, whose windows cannot all be in registers across a branch.
  static constexpr bool has_chunks = Width > 1;
  static constexpr bool has_single_cells = !has_chunks || !AllWhole;

  /// Planes that cannot be staggered all use the first one's extent, so they share the arithmetic.
  template <int Plane>
  static constexpr int like = stencil::may_be_staggered ? Plane : 0;

  /// The rows of all slices. One loop runs over them, since each loop is slow to compile.
  template <class Window>
  static constexpr int rows_in = (Window::shape::front + 1 + Window::shape::back) * Window::rows;

  template <class T>
  [[nodiscard]] __device__ __forceinline__ static T* row_of(pitched_array array, int y, int z) {
    if (AllWhole && stencil::rank == 3) {
      array.pitch_bytes = static_cast<unsigned>(array.pitch_bytes);
      array.slice_bytes = static_cast<unsigned>(array.slice_bytes);
    }
    return array.row<T>(y, z);
  }

  [[nodiscard]] __device__ __forceinline__ bool holds(int column, int row) const {
    if (AllWhole) return true;
    return (column == 0 || x_ + column < data_.width) && (row == 0 || y_ + row < data_.height);
  }

  [[nodiscard]] __device__ __forceinline__ bool is_whole(locations where) const {
    if (AllWhole) return true;
    bool is_aligned = true;
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      is_aligned &= data_.planes[plane].buffers[where.of(plane)].is_aligned;
    });
    return is_aligned && (stencil::rank == 2 || z_ < data_.whole_depth) &&
           max_of(x_ + Width - data_.whole_width, y_ + Height - data_.whole_height) <= 0;
  }

  /// Every load has a valid address and no condition, so that all can be in flight at once. Past a
  /// fixed boundary they give the nearest cell, which is right for a coefficient field.
  template <bool Whole, window_part Part, class Windows, int... Planes, int... Extents>
  __device__ __forceinline__ void load_all(
      Windows& all, locations from, cuda::std::integer_sequence<int, Planes...> /*planes*/,
      cuda::std::integer_sequence<int, Extents...> /*extents*/) const {
    const patch_axes<Width, Height, radius, stencil::rank, Whole> axes[] = {
        {{data_.ends[Extents].along[0], data_.planes[Extents].width, x_},
         {data_.ends[Extents].along[1], data_.planes[Extents].height, y_},
         {data_.ends[Extents].along[stencil::rank - 1], data_.planes[Extents].depth, z_}}...};
    (load_plane<Whole, Part, Planes>(all.template at<Planes>(), from, axes[like<Planes>]), ...);
    (put_fixed_values<Whole, Part, Planes>(all.template at<Planes>(), axes[like<Planes>]), ...);
  }

  template <bool Whole, window_part Part, int Plane, class Window, class Axes>
  __device__ __forceinline__ void load_plane([[maybe_unused]] Window& cells,
                                             [[maybe_unused]] locations from,
                                             [[maybe_unused]] const Axes& axes) const {
    using T = typename Window::cell;
    using shape = typename Window::shape;
    if constexpr (has_part<Window>(Part)) {
      const pitched_array& array = data_.planes[Plane].buffers[from.of(Plane)];
#pragma unroll
      for (int k = 0; k < rows_in<Window>; ++k) {
        const int y = k % Window::rows - shape::up;
        const int z = k / Window::rows - shape::front;
        if (!Window::holds(0, y, z)) continue;
        const T* const row = row_of<T>(array, axes.rows.index(y), axes.slices.index(z));
        chunk_of<T, Width> chunk;
        if constexpr (Whole) chunk = *reinterpret_cast<const chunk_of<T, Width>*>(row + x_);
#pragma unroll
        for (int x = -shape::left; x < Width + shape::right; ++x) {
          if (!is_in<Window>(Part, x, y, z)) continue;
          if (Whole && 0 <= x && x < Width) {
            cells.at(x, y, z) = chunk.cells[x];
          } else {
            cells.at(x, y, z) = row[axes.columns.index(x)];
          }
        }
      }
    }
  }

  /// Past an edge or a corner, the value of the later axis takes precedence.
  template <bool Whole, window_part Part, int Plane, class Window, class Axes>
  __device__ __forceinline__ void put_fixed_values([[maybe_unused]] Window& cells,
                                                   [[maybe_unused]] const Axes& axes) const {
    using T = typename Window::cell;
    using shape = typename Window::shape;
    constexpr bool may_pass_end = !Whole || shape::radius != 0;
    if constexpr (Plane < stencil::field_planes && may_pass_end && has_part<Window>(Part)) {
      const T* const values = data_.fixed.template get<Plane>().on;
#pragma unroll
      for (int k = 0; k < rows_in<Window>; ++k) {
        const int y = k % Window::rows - shape::up;
        const int z = k / Window::rows - shape::front;
        if (!Window::holds(0, y, z)) continue;
#pragma unroll
        for (int x = -shape::left; x < Width + shape::right; ++x) {
          if (!is_in<Window>(Part, x, y, z)) continue;
          T& cell = cells.at(x, y, z);
          const T in_row = axes.columns.or_fixed(x, values + left_side, cell);
          const T in_slice = axes.rows.or_fixed(y, values + top_side, in_row);
          if constexpr (stencil::rank == 2) cell = in_slice;
          if constexpr (stencil::rank == 3)
            cell = axes.slices.or_fixed(z, values + front_side, in_slice);
        }
      }
    }
  }

  template <bool Whole, plane_mask Planes, class Patch>
  __device__ __forceinline__ void store_all(Patch& all, locations to, plane_mask wanted) const {
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      if constexpr (has_plane(Planes, decltype(plane)::value)) {
        if (!has_plane(wanted, plane)) return;
        store_plane<Whole>(all.template at<plane>(), data_.planes[plane].buffers[to.of(plane)],
                           data_.planes[like<plane>]);
      }
    });
  }

  template <bool Whole, class Window>
  __device__ __forceinline__ void store_plane(Window& cells, const pitched_array& array,
                                              const plane_arrays& extent) const {
    using T = typename Window::cell;
    if (!Whole && stencil::rank == 3 && z_ >= extent.depth) return;
#pragma unroll
    for (int y = 0; y < Height; ++y) {
      if (!Whole && y_ + y >= extent.height) break;
      T* const first = row_of<T>(array, y_ + y, z_) + x_;
      chunk_of<T, Width> chunk;
#pragma unroll
      for (int x = 0; x < Width; ++x) {
        chunk.cells[x] = cells.at(x, y);
        if (!Whole && x_ + x < extent.width) first[x] = chunk.cells[x];
      }
      if constexpr (Whole) *reinterpret_cast<chunk_of<T, Width>*>(first) = chunk;
    }
  }

  const Data& data_;
  int x_;
  int y_;
  int z_;
};

}  // namespace onchip::detail
