// Moves the slices of a thread's patch between global memory and the pipeline. Loads are
// asynchronous copies into slots in shared memory, so they take no registers while in flight. A
// thread reads only the slots that it fills, which needs no barrier.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/slice_halos.cuh>

namespace onchip::detail {

/// Starts to copy a value from global to shared memory. Both addresses are aligned to a `Word`.
template <class Word, size_t Bytes>
__device__ __forceinline__ void start_copy(void* to, const void* from) {
#pragma unroll
  for (size_t k = 0; k < Bytes / sizeof(Word); ++k) {
    copy_async(static_cast<Word*>(to) + k, static_cast<const Word*>(from) + k);
  }
}

template <class Traits, class Work>
class slice_transfer {
  using stencil = typename Traits::stencil;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;

  template <int Plane>
  using chunk = chunk_of<typename stencil::template cell<Plane>, width>;

 public:
  __device__ __forceinline__ slice_transfer(const Work& work,
                                            const patch_position<width, height>& at, locations from,
                                            int to)
      : work_(work), from_(from), to_(to), owned_({at.x.owned(), at.y.owned()}) {
    at.x.list_cells(columns_);
    at.y.list_cells(rows_);
    loads_chunks_ = columns_[0] % width == 0 && columns_[width - 1] == columns_[0] + width - 1;
    stores_chunks_ = loads_chunks_ && (at.x.owned() == 0 || at.x.owned() == (1U << width) - 1);
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      loads_chunks_ &= work.planes[plane].buffers[from.of(plane)].is_aligned;
      if (has_plane(stencil::written, plane))
        stores_chunks_ &= work.planes[plane].buffers[to].is_aligned;
    });
  }

  /// The position in the volume of a cell of the patch.
  [[nodiscard]] __device__ __forceinline__ int3 position(int column, int row, int z) const {
    return {columns_[column], rows_[row], z};
  }

  [[nodiscard]] __device__ __forceinline__ cell_set owned() const { return owned_.whole(); }

  template <int Plane, int Slot>
  __device__ __forceinline__ void start_load(int z) const {
    using T = typename stencil::template cell<Plane>;
    const pitched_array& array = work_.planes[Plane].buffers[from_.of(Plane)];
    if (loads_chunks_) {
#pragma unroll
      for (int y = 0; y < height; ++y) {
        start_copy<word<sizeof(chunk<Plane>)>, sizeof(chunk<Plane>)>(&slot<Plane, Slot>(y),
                                                                     cell_in<T>(array, 0, y, z));
      }
    } else {
#pragma unroll
      for (int k = 0; k < width * height; ++k) {
        start_copy<word<alignof(T)>, sizeof(T)>(&slot<Plane, Slot>(k / width).cells[k % width],
                                                cell_in<T>(array, k % width, k / width, z));
      }
    }
  }

  /// Reads a slot whose copies are complete.
  template <int Plane, int Slot, class Window>
  __device__ __forceinline__ void finish_load(Window& cells) const {
#pragma unroll
    for (int y = 0; y < height; ++y) {
      const chunk<Plane> row = slot<Plane, Slot>(y);
#pragma unroll
      for (int x = 0; x < width; ++x) cells.at(x, y) = row.cells[x];
    }
  }

  /// Stores the owned cells.
  template <int Plane, class Window>
  __device__ __forceinline__ void store(Window& cells, int z) const {
    using T = typename Window::cell;
    const pitched_array& array = work_.planes[Plane].buffers[to_];
    if (stores_chunks_) {
#pragma unroll
      for (int y = 0; y < height; ++y) {
        chunk<Plane> row;
#pragma unroll
        for (int x = 0; x < width; ++x) row.cells[x] = cells.at(x, y);
        if (owned().spans(0, y)) *reinterpret_cast<chunk<Plane>*>(cell_in<T>(array, 0, y, z)) = row;
      }
    } else {
#pragma unroll
      for (int k = 0; k < width * height; ++k) {
        const int x = k % width;
        const int y = k / width;
        if (owned().spans(x, y)) *cell_in<T>(array, x, y, z) = cells.at(x, y);
      }
    }
  }

 private:
  /// The threads' chunks of one row are adjacent, so they cause no bank conflicts.
  template <int Plane, int Slot>
  [[nodiscard]] __device__ __forceinline__ chunk<Plane>& slot(int row) const {
    constexpr unsigned start = Slot * Traits::shape.slot_offset(stencil::layout, stencil::planes) +
                               Traits::shape.slot_offset(stencil::layout, Plane);
    unsigned char* const first =
        dynamic_shared() + work_.run.halo_offset + padded_threads() * start;
    return reinterpret_cast<chunk<Plane>*>(
        first)[static_cast<unsigned>(row) * padded_threads() + threadIdx.x];
  }

  /// The row is opaque, or the compiler would keep an address for each row of each array.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* cell_in(const pitched_array& array, int column,
                                                      int row, int z) const {
    auto* const first = reinterpret_cast<unsigned char*>(array.row<T>(0, z) + columns_[column]);
    const size_t y = opaque(static_cast<unsigned>(rows_[row]), z);
    return reinterpret_cast<T*>(first + y * static_cast<unsigned>(array.pitch_bytes));
  }

  const Work& work_;
  locations from_;
  int to_;
  packed_cell_set owned_;
  int columns_[width];
  int rows_[height];
  bool loads_chunks_;
  bool stores_chunks_;
};

}  // namespace onchip::detail
