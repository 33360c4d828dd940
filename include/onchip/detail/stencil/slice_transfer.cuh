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

/// A thread's patch in one array. No plan has slices that start 4 GB or more apart.
class patch_address {
 public:
  patch_address() = default;

  /// `offset` is that of the patch in its row. The members are opaque, so they stay in registers.
  __device__ __forceinline__ patch_address(const pitched_array& array, size_t offset, int y)
      : first_(as_global(array.row<unsigned char>(y) + offset)),
        pitch_(opaque(static_cast<unsigned>(array.pitch_bytes), 0)),
        slice_pitch_(opaque(static_cast<unsigned>(array.slice_bytes), 0)) {}

  template <class T>
  [[nodiscard]] __device__ __forceinline__ T* row(int y, int z) const {
    unsigned char* const slice = first_ + size_t{slice_pitch_} * static_cast<unsigned>(z);
    return reinterpret_cast<T*>(slice + static_cast<long long>(size_t{pitch_}) * y);
  }

 private:
  unsigned char* first_;
  unsigned pitch_;
  unsigned slice_pitch_;
};

template <class Traits>
class slice_transfer {
  using stencil = typename Traits::stencil;
  static constexpr int width = Traits::width;
  static constexpr int height = Traits::height;
  using position = patch_position<width, height>;

  template <int Plane>
  using cell = typename stencil::template cell<Plane>;
  template <int Plane>
  using chunk = chunk_of<cell<Plane>, width>;

 public:
  __device__ __forceinline__ slice_transfer(const stencil_data<stencil>& data, const run_setup& run,
                                            const position& at, locations from, int to)
      : at_(at), owned_({at.x.owned(), at.y.owned()}) {
    const int x = at.x.cell(0);
    const int y = at.y.cell(0);
    bool loads_chunks = x % width == 0 && at.x.cell(width - 1) == x + width - 1 &&
                        at.y.cell(height - 1) == y + height - 1;
    bool stores_chunks = loads_chunks && (at.x.owned() == 0 || at.x.owned() == (1U << width) - 1);
    unsigned char* const warp =
        dynamic_shared() + run.halo_offset + threadIdx.x / 32 * 32 * pipeline_slots * slot_bytes;
    for_each_index<stencil::planes>([&](auto plane) ONCHIP_INLINED {
      const pitched_array& source = data.planes[plane].buffers[from.of(plane)];
      const pitched_array& target = data.planes[plane].buffers[to];
      sources_[plane] = {source, static_cast<unsigned>(x) * sizeof(cell<plane>), y};
      targets_[plane] = {target, static_cast<unsigned>(x) * sizeof(cell<plane>), y};
      slots_[plane] = opaque_shared(warp + threadIdx.x % 32 * sizeof(chunk<plane>));
      loads_chunks &= source.is_aligned;
      stores_chunks &= target.is_aligned || !has_plane(stencil::written, plane);
    });
    chunks_ = opaque((stores_chunks && at.x.owned() != 0 ? at.y.owned() : 0) |
                         (loads_chunks ? 0 : loads_cells) | (stores_chunks ? 0 : stores_cells),
                     0);
  }

  [[nodiscard]] __device__ __forceinline__ cell_set owned() const { return owned_.whole(); }

  template <int Plane, int Slot>
  __device__ __forceinline__ void start_load(int z) const {
    if (is_rare((chunks_ & loads_cells) != 0)) {
      for_each_cell<Plane>(sources_[Plane], z, [&](int x, int y, const cell<Plane>* address) {
        start_copy<word<alignof(cell<Plane>)>, sizeof *address>(&slot<Plane, Slot>(y).cells[x],
                                                                address);
      });
      return;
    }
#pragma unroll
    for (int y = 0; y < height; ++y) {
      start_copy<word<sizeof(chunk<Plane>)>, sizeof(chunk<Plane>)>(
          &slot<Plane, Slot>(y), sources_[Plane].template row<cell<Plane>>(y, z));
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
    if (is_rare((chunks_ & stores_cells) != 0)) {
      const cell_set wanted{opaque(owned().columns, z), opaque(owned().rows, z)};
      for_each_cell<Plane>(targets_[Plane], z, [&](int x, int y, cell<Plane>* address) {
        if (wanted.spans(x, y)) *address = cells.at(x, y);
      });
      return;
    }
    const unsigned rows = opaque(chunks_, z);
#pragma unroll
    for (int y = 0; y < height; ++y) {
      chunk<Plane> row;
#pragma unroll
      for (int x = 0; x < width; ++x) row.cells[x] = cells.at(x, y);
      if ((rows >> y & 1) != 0) *targets_[Plane].template row<chunk<Plane>>(y, z) = row;
    }
  }

 private:
  static constexpr unsigned slot_bytes =
      Traits::shape.slot_offset(stencil::layout, stencil::planes);

  // The low bits of `chunks_` are the rows that are stored as chunks. These two are set for a patch
  // that is not aligned, or that wraps around a periodic axis.
  static constexpr unsigned loads_cells = 1U << height;
  static constexpr unsigned stores_cells = 2U << height;

  /// A warp's chunks of one row are adjacent, so they cause no bank conflicts.
  template <int Plane, int Slot>
  [[nodiscard]] __device__ __forceinline__ chunk<Plane>& slot(int row) const {
    constexpr unsigned start =
        Slot * slot_bytes + Traits::shape.slot_offset(stencil::layout, Plane);
    return reinterpret_cast<chunk<Plane>*>(slots_[Plane] + 32 * start)[32 * row];
  }

  /// Calls `action(x, y, address)`. The distances are opaque, or the compiler would keep them all
  /// in registers throughout the loop.
  template <int Plane, class Action>
  __device__ __forceinline__ void for_each_cell(const patch_address& array, int z,
                                                Action action) const {
    const auto distance = [z](const auto& along, int k) {
      const int to_end =
          static_cast<int>(opaque(static_cast<unsigned>(along.line().size - along.cell(0)), z));
      return k == 0 || k < to_end ? k : k - along.line().size;
    };
#pragma unroll
    for (int y = 0; y < height; ++y) {
      cell<Plane>* const row = array.row<cell<Plane>>(distance(at_.y, y), z);
#pragma unroll
      for (int x = 0; x < width; ++x) action(x, y, row + distance(at_.x, x));
    }
  }

  const position& at_;
  packed_cell_set owned_;
  unsigned chunks_;
  patch_address sources_[size_t{stencil::planes}];
  patch_address targets_[size_t{stencil::planes}];
  unsigned char* slots_[size_t{stencil::planes}];
};

}  // namespace onchip::detail
