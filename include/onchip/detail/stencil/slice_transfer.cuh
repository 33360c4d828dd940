// Moves the slices of a thread's patch between global memory and the pipeline. Loads are
// asynchronous copies into slots in shared memory, so they take no registers while in flight. A
// thread reads only the slots that it fills, which needs no barrier.
#pragma once

#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/slice_address.cuh>
#include <onchip/detail/stencil/slice_halos.cuh>
#include <onchip/detail/stencil/time_levels.cuh>

namespace onchip::detail {

/// Starts to copy a value from global to shared memory. Both addresses are aligned to a `Word`.
template <class Word, size_t Bytes>
__device__ __forceinline__ void start_copy(void* to, const void* from) {
  detail::unrolled(indices<Bytes / sizeof(Word)>{}, [&](int k) ONCHIP_INLINED {
    copy_async(static_cast<Word*>(to) + k, static_cast<const Word*>(from) + k);
  });
}

template <class Traits>
class slice_transfer {
  using stencil = typename Traits::stencil;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;
  using position = patch_position<width, height>;
  using patch_address =
      cuda::std::conditional_t<Traits::is_compact, address_in_parameters, address_in_registers>;

  template <int Plane>
  using cell = typename stencil::template cell<Plane>;
  template <int Plane>
  using chunk = chunk_of<cell<Plane>, width>;

 public:
  __device__ __forceinline__ slice_transfer(const run_setup& run, const position& at)
      : at_(at),
        owned_({at.x.owned(), at.y.owned()}),
        stored_rows_(opaque(at.x.owned() != 0 ? at.y.owned() : 0, 0)) {
    at.y.list_cells(rows_);
    const unsigned offset = run.halo_offset + threadIdx.x / 32 * 32 * pipeline_slots * slot_bytes;
    unsigned char* const warp = dynamic_shared() + offset;
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      slots_[plane] = opaque_shared(warp + threadIdx.x % 32 * sizeof(chunk<plane>));
    });
  }

  /// Chooses the arrays of a round. Cells move one by one if an array is not aligned, or if the
  /// tile meets the end of a row that is not whole chunks.
  __device__ __forceinline__ void route(const stencil_data<stencil>& data, locations from, int to) {
    const axis& line = at_.x.line();
    const bool is_whole = line.size % width == 0 || (!line.wraps && at_.x.end_owned() < line.size);
    loads_chunks_ = stores_chunks_ = is_whole;
    swaps_levels_ = from.buffer == second_buffer || to == second_buffer;
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      const plane_arrays& arrays = data.planes[plane];
      const size_t offset = static_cast<unsigned>(at_.x.cell(0)) * sizeof(cell<plane>);
      sources_[plane] = {arrays, from.of(plane), offset};
      targets_[plane] = {arrays, to, offset};
      loads_chunks_ &= arrays.buffers[from.of(plane)].is_aligned;
      stores_chunks_ &= arrays.buffers[to].is_aligned || !has_plane(stencil::written, plane);
    });
  }

  [[nodiscard]] __device__ __forceinline__ cell_set owned() const { return owned_.whole(); }

  [[nodiscard]] __device__ __forceinline__ int row(int y) const { return rows_[y]; }

  /// Whether this round moves only whole chunks. The two functions with `AreChunks` may assume so.
  [[nodiscard]] __device__ __forceinline__ bool are_chunks() const {
    return loads_chunks_ && stores_chunks_;
  }

  template <int Plane, bool AreChunks>
  __device__ __forceinline__ void start_load(int slot, int z) const {
    if (!AreChunks && is_rare(!loads_chunks_)) {
      for_each_cell<Plane>(sources_[Plane], z, [&](int x, int y, const cell<Plane>* address) {
        start_copy<word<alignof(cell<Plane>)>, sizeof *address>(&row_in<Plane>(slot, y).cells[x],
                                                                address);
      });
      return;
    }
    detail::unrolled(indices<height>{}, [&](int y) ONCHIP_INLINED {
      start_copy<word<sizeof(chunk<Plane>)>, sizeof(chunk<Plane>)>(
          &row_in<Plane>(slot, y), sources_[Plane].template row<cell<Plane>>(rows_[y], z));
    });
  }

  /// Reads a slot whose copies are complete.
  template <int Plane, class Window>
  __device__ __forceinline__ void finish_load(int slot, Window& cells) const {
    detail::unrolled(indices<height>{}, [&](int y) ONCHIP_INLINED {
      const chunk<Plane> loaded = row_in<Plane>(slot, y);
      detail::unrolled(indices<width>{},
                       [&](int x) ONCHIP_INLINED { cells.at(x, y) = loaded.cells[x]; });
    });
  }

  /// Stores the owned cells.
  template <int Plane, bool AreChunks, class Window>
  __device__ __forceinline__ void store(Window& cells, int z) const {
    constexpr bool is_older_level = Plane == time_levels_in(stencil::layout).before;
    if (is_older_level && swaps_levels_) return;
    if (!AreChunks && is_rare(!stores_chunks_)) {
      const cell_set wanted{opaque(owned().columns, z), opaque(owned().rows, z)};
      for_each_cell<Plane>(targets_[Plane], z, [&](int x, int y, cell<Plane>* address) {
        if (wanted.spans(x, y)) *address = cells.at(x, y);
      });
      return;
    }
    const unsigned rows = opaque(stored_rows_, z);
#pragma unroll
    for (int y = 0; y < height; ++y) {
      chunk<Plane> stored;
#pragma unroll
      for (int x = 0; x < width; ++x) stored.cells[x] = cells.at(x, y);
      auto* const address = targets_[Plane].template row<chunk<Plane>>(rows_[y], z);
      if ((rows >> y & 1) != 0) *address = stored;
    }
  }

 private:
  static constexpr unsigned slot_bytes =
      Traits::shape.slot_offset(stencil::layout, stencil::planes);

  /// A warp's chunks of one row are adjacent, so they cause no bank conflicts.
  template <int Plane>
  [[nodiscard]] __device__ __forceinline__ chunk<Plane>& row_in(int slot, int y) const {
    constexpr unsigned offset = Traits::shape.slot_offset(stencil::layout, Plane);
    const unsigned start = 32 * (static_cast<unsigned>(slot) * slot_bytes + offset);
    return reinterpret_cast<chunk<Plane>*>(slots_[Plane] + start)[32L * y];
  }

  /// Calls `action(x, y, address)`. The distances are opaque, or the compiler would keep them all
  /// in registers throughout the loop.
  template <int Plane, class Action>
  __device__ __forceinline__ void for_each_cell(const patch_address& array, int z,
                                                Action action) const {
    const int size = at_.x.line().size;
    const auto to_end = static_cast<int>(opaque(static_cast<unsigned>(size - at_.x.cell(0)), z));
#pragma unroll
    for (int y = 0; y < height; ++y) {
      auto* const first = array.template row<cell<Plane>>(rows_[y], z);
#pragma unroll
      for (int x = 0; x < width; ++x) action(x, y, first + (x == 0 || x < to_end ? x : x - size));
    }
  }

  const position& at_;
  packed_cell_set owned_;
  unsigned stored_rows_;  // a mask of the chunks that the thread owns
  int rows_[height];
  bool loads_chunks_;
  bool stores_chunks_;
  bool swaps_levels_;  // see time_levels.cuh
  patch_address sources_[size_t{stencil::planes}];
  patch_address targets_[size_t{stencil::planes}];
  unsigned char* slots_[size_t{stencil::planes}];
};

}  // namespace onchip::detail
