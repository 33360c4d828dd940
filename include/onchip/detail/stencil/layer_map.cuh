// Where a stencil's arrays lie in a field that is split between ranks. A layer is a row of a
// two-dimensional field, or a slice of a volume.
#pragma once

#include <cuda/std/cstddef>

namespace onchip::detail {

/// The layers from `begin` up to `end`.
struct layer_range {
  int begin;
  int end;

  [[nodiscard]] __host__ __device__ int size() const { return end - begin; }
  [[nodiscard]] __host__ __device__ bool holds(int layer) const {
    return begin <= layer && layer < end;
  }
};

/// Takes the place of a `layer_map` where the arrays hold the whole field, and costs nothing.
struct whole_field {
  [[nodiscard]] __device__ static int global(int layer) { return layer; }
  [[nodiscard]] __device__ static int count(int held) { return held; }
  [[nodiscard]] __device__ static bool owns(int /*layer*/) { return true; }
};

struct layer_map {
  int origin;   // the global position of layer 0, before periodic wrapping
  int seam;     // the first layer after those that the arrays leave out
  int skipped;  // how many they leave out
  int period;   // the layers of a periodic field, or 0
  int total;    // the layers of the whole field

  /// Ghost layers, whose results are discarded: at the start, at the seam and at the end.
  layer_range ghosts[3];

  /// It uses masks, since nvcc would branch around the loads of parameters that it selects from.
  [[nodiscard]] __device__ int global(int layer) const {
    const int place = layer + origin + (skipped & -int{layer >= seam});
    return place + (period & -int{place < 0}) - (period & -int{place >= period});
  }

  [[nodiscard]] __device__ int count(int /*held*/) const { return total; }

  [[nodiscard]] __host__ __device__ bool owns(int layer) const {
    return !ghosts[0].holds(layer) && !ghosts[1].holds(layer) && !ghosts[2].holds(layer);
  }
};

template <int Rank, class Layers>
[[nodiscard]] __device__ __forceinline__ int3 global_position(const Layers& layers, int3 cell) {
  if constexpr (Rank == 2) return {cell.x, layers.global(cell.y), cell.z};
  if constexpr (Rank == 3) return {cell.x, cell.y, layers.global(cell.z)};
}

}  // namespace onchip::detail
