// The inputs of the update. A window is a register array of a patch and the cells around it, for
// the field or a coefficient field. It is filled row by row, just ahead of the updates, so that few
// of its cells are live at once. The compiler drops the loads of cells that no update reads.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/stencil/halos.cuh>
#include <onchip/neighbourhood.cuh>

namespace onchip::detail {

/// The cell and the step that an update is for.
struct update_site {
  int column;  // within the patch
  int row;
  int x;  // within the field
  int y;
  unsigned step;
};

template <class Traits, class T, int Margin>
struct window {
  static constexpr int pitch = Traits::width + 2 * Margin;

  T cells[(Traits::height + 2 * Traits::radius) * pitch];

  __device__ __forceinline__ T& at(int x, int y) {
    return cells[(y + Traits::radius) * pitch + (x + Margin)];
  }

  __device__ __forceinline__ neighbourhood<T> around(const update_site& site, bool& out_of_shape) {
    return {&at(site.column, site.row),
            pitch,
            {Traits::radius, Traits::corners},
            site.x,
            site.y,
            site.step,
            out_of_shape};
  }
};

template <class Traits>
class cell_window : public window<Traits, typename Traits::cell, Traits::radius> {
 public:
  __device__ __forceinline__ cell_window(const patch<Traits>& own, const patch_halos<Traits>& halos)
      : halos_(halos) {
#pragma unroll
    for (int y = 0; y < Traits::height; ++y) {
#pragma unroll
      for (int x = 0; x < Traits::width; ++x) this->at(x, y) = own.cells[y][x];
    }
  }

  /// Loads the halo cells that the updates of row `y - radius` need and earlier rows did not.
  __device__ __forceinline__ void fetch(int y) {
    for_each_direction<Traits::corners>([&](auto to) ONCHIP_INLINED {
      constexpr int dx = decltype(to)::dx;
      constexpr int dy = decltype(to)::dy;
      constexpr int width = Traits::halo().piece_width(dx);
      constexpr int height = Traits::halo().piece_height(dy);
      constexpr int left = dx < 0 ? -width : dx * Traits::width;
      constexpr int top = dy < 0 ? -height : dy * Traits::height;
      const int row = dy == 0 && !Traits::corners ? y - Traits::radius : y;
      if (row < top || row >= top + height) return;
#pragma unroll
      for (int x = 0; x < width; ++x) this->at(left + x, row) = halos_.read_piece(to, x, row - top);
    });
  }

 private:
  const patch_halos<Traits>& halos_;
};

/// Passes an argument that is not a field to the update unchanged.
template <class Traits, class Argument>
struct argument_input {
  const Argument& argument;

  __device__ argument_input(const Argument& given, const tiling& /*tiles*/,
                            unsigned char*& /*memory*/)
      : argument(given) {}

  __device__ void copy_tile(const patch_position<Traits>& /*at*/) const {}

  struct view {
    const Argument& argument;

    __device__ void fetch(int /*y*/) const {}
    __device__ const Argument& around(const update_site& /*site*/, bool& /*out_of_shape*/) const {
      return argument;
    }
  };

  [[nodiscard]] __device__ view view_at(const patch_position<Traits>& /*at*/) const {
    return {argument};
  }
};

/// Stages a tile of a coefficient field in shared memory, in row-major order.
template <class Traits, class Coefficient>
class argument_input<Traits, field<Coefficient>> {
  using T = cuda::std::remove_const_t<Coefficient>;
  static constexpr int margin = coefficient_margin;
  static constexpr int vector_cells = Traits::width % 4 == 0 ? 4 : Traits::width % 2 == 0 ? 2 : 1;

 public:
  /// Allocates the tile at `memory`, and advances that pointer.
  __device__ argument_input(const field<Coefficient>& source, const tiling& tiles,
                            unsigned char*& memory)
      : source_(source),
        copy_(reinterpret_cast<T*>(memory)),
        pitch_(tiles.x.span + 2 * margin),
        rows_(tiles.y.span + 2 * Traits::radius) {
    memory += sizeof(T) *
              static_cast<unsigned>(coefficient_cells(tiles.x.span, tiles.y.span, Traits::radius));
  }

  /// All threads must call this, with a block barrier before it and another before the first read.
  __device__ __forceinline__ void copy_tile(const patch_position<Traits>& at) const {
    const auto thread = static_cast<int>(threadIdx.x);
    if (thread >= warps() * lanes()) return;
#pragma unroll 1
    for (int x = thread % 32; x < pitch_; x += batch_x * lanes()) {
#pragma unroll 1
      for (int y = thread / 32; y < rows_; y += batch_y * warps()) copy_cells(at, x, y);
    }
  }

  class view : public window<Traits, T, margin> {
   public:
    __device__ view(const T* first, int row_pitch) : first_(first), row_pitch_(row_pitch) {}

    __device__ __forceinline__ void fetch(int y) {
      const auto* const chunks = reinterpret_cast<const chunk_of<T, vector_cells>*>(
          first_ + (y + Traits::radius) * row_pitch_);
#pragma unroll
      for (int k = 0; k < view::pitch / vector_cells; ++k) {
        const chunk_of<T, vector_cells> got = chunks[k];
#pragma unroll
        for (int c = 0; c < vector_cells; ++c)
          this->at(k * vector_cells + c - margin, y) = got.cells[c];
      }
    }

   private:
    const T* first_;
    int row_pitch_;
  };

  [[nodiscard]] __device__ view view_at(const patch_position<Traits>& at) const {
    return {copy_ + (at.y.thread() * Traits::height * pitch_ + at.x.thread() * Traits::width),
            pitch_};
  }

 private:
  // Each thread keeps `batch_x` x `batch_y` global loads in flight, to hide their latency.
  static constexpr int batch_x = sizeof(T) <= 16 ? 4 : 1;
  static constexpr int batch_y = sizeof(T) <= 4 ? 8 : 2;

  __device__ static int lanes() { return min_of(static_cast<int>(blockDim.x), 32); }
  __device__ static int warps() { return static_cast<int>(blockDim.x) / lanes(); }

  __device__ __forceinline__ void copy_cells(const patch_position<Traits>& at, int x, int y) const {
    const int left = at.x.line().origin(at.x.tile()) - margin;
    const int top = at.y.line().origin(at.y.tile()) - Traits::radius;
    int columns[batch_x];
#pragma unroll
    for (int i = 0; i < batch_x; ++i) columns[i] = at.x.line().cell_at(left + x + i * lanes());
    T got[batch_y][batch_x];
#pragma unroll
    for (int k = 0; k < batch_y; ++k) {
      const T* const row = as_global(source_.row(at.y.line().cell_at(top + y + k * warps())));
#pragma unroll
      for (int i = 0; i < batch_x; ++i) got[k][i] = row[columns[i]];
    }
#pragma unroll
    for (int k = 0; k < batch_y; ++k) {
#pragma unroll
      for (int i = 0; i < batch_x; ++i) {
        const int row = y + k * warps();
        const int column = x + i * lanes();
        if (row < rows_ && column < pitch_) copy_[row * pitch_ + column] = got[k][i];
      }
    }
  }

  const field<Coefficient>& source_;
  T* copy_;
  int pitch_;
  int rows_;
};

}  // namespace onchip::detail
