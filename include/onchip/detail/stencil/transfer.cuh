// Moves cells between a thread's patch in a tile and global memory. Registers cannot be indexed
// dynamically, so every loop is unrolled and bit masks select the cells.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/stencil/arrays.cuh>
#include <onchip/detail/stencil/patch_position.cuh>

namespace onchip::detail {

/// Where a patch lies in global memory. All planes share it.
template <int Width, int Height>
struct transfer_map {
  unsigned columns[Width];
  unsigned rows[Height];

  __device__ __forceinline__ explicit transfer_map(const patch_position<Width, Height>& at) {
#pragma unroll
    for (int x = 0; x < Width; ++x) columns[x] = static_cast<unsigned>(at.x.cell(x));
#pragma unroll
    for (int y = 0; y < Height; ++y) rows[y] = static_cast<unsigned>(at.y.cell(y));
  }
};

/// Tiles and ghost zones are whole chunks, so a chunk's first cell decides whether it is wanted.
template <bool Stores, int Chunk, class Window, int Width, int Height>
__device__ __forceinline__ void transfer_chunks(Window& cells, const pitched_array& array,
                                                const transfer_map<Width, Height>& map,
                                                cell_set wanted) {
  using chunk = chunk_of<typename Window::cell, Chunk>;
  const auto pitch = static_cast<unsigned>(array.pitch_bytes);  // the planner refuses 4 GB
  unsigned char* columns[Width / Chunk];
#pragma unroll
  for (int x = 0; x < Width; x += Chunk) {
    columns[x / Chunk] = as_global(array.data + sizeof(typename Window::cell) * map.columns[x]);
  }
  // Row by row, so that the parts of a sector are accessed together.
#pragma unroll
  for (int y = 0; y < Height; ++y) {
#pragma unroll
    for (int x = 0; x < Width; x += Chunk) {
      if ((wanted.in_column(x) >> y & 1) == 0) continue;
      // Hiding both factors from the optimiser makes it emit one multiply-add for each address.
      const size_t offset = size_t{opaque(map.rows[y], x)} * opaque(pitch, y * Width + x);
      chunk& there = *reinterpret_cast<chunk*>(columns[x / Chunk] + offset);
      chunk here;
      if constexpr (!Stores) here = there;
#pragma unroll
      for (int k = 0; k < Chunk; ++k) {
        if constexpr (Stores) here.cells[k] = cells.at(x + k, y);
        if constexpr (!Stores) cells.at(x + k, y) = here.cells[k];
      }
      if constexpr (Stores) there = here;
    }
  }
}

template <bool Stores, class Window, int Width, int Height>
__device__ __forceinline__ void transfer_cells(Window& cells, const pitched_array& array,
                                               const transfer_map<Width, Height>& map,
                                               cell_set wanted) {
  // Tied to the buffer, or the compiler would compute the rows' masks once, and spill them.
  wanted.rows = opaque(wanted.rows, array.is_aligned ? 1 : 0);
  wanted.hole_rows = opaque(wanted.hole_rows, array.is_aligned ? 1 : 0);
#pragma unroll
  for (int y = 0; y < Height; ++y) {
    auto* const row = array.row<typename Window::cell>(static_cast<int>(map.rows[y]));
    const unsigned columns = wanted.in_row(y);
#pragma unroll
    for (int x = 0; x < Width; ++x) {
      if ((columns >> x & 1) == 0) continue;
      if constexpr (Stores) row[map.columns[x]] = cells.at(x, y);
      if constexpr (!Stores) cells.at(x, y) = row[map.columns[x]];
    }
  }
}

/// Loads or stores the `wanted` cells of one plane. They go one by one only if the array is not
/// aligned, or at the end of a width that is no multiple of a chunk.
template <bool Stores, class Window, int Width, int Height>
__device__ __forceinline__ void transfer(Window& cells, const pitched_array& array, int plane_width,
                                         const transfer_map<Width, Height>& map, cell_set wanted) {
  constexpr unsigned chunk = min_of(chunk_cells(sizeof(typename Window::cell)), Width & -Width);
  bool in_chunks = array.is_aligned;
#pragma unroll
  for (unsigned x = 0; x < unsigned{Width}; x += chunk) {
    const auto end = static_cast<int>(map.columns[x] + chunk);
    in_chunks &= map.columns[x] % chunk == 0 && end <= plane_width;
  }
  if (in_chunks) return transfer_chunks<Stores, chunk>(cells, array, map, wanted);
  transfer_cells<Stores>(cells, array, map, wanted);
}

}  // namespace onchip::detail
