// The baseline of a stencil on a volume: a tuned kernel that takes one step, with zeros outside.
#pragma once

#include <cstddef>
#include <onchip/neighbourhood.cuh>

#include "step_kernel.cuh"

namespace onchip::benchmarks {

/// A thread updates four cells of a row in each of `Slices` slices of a cube, with a register queue
/// along z. The grid covers the cube exactly. `rule(u, index, out)` gives four new cells from the
/// neighbourhoods `u(0)` to `u(3)`.
template <int Radius, int Slices, class Rule>
__global__ void volume_kernel(const float* __restrict__ in, float* __restrict__ out, int size,
                              Rule rule) {
  using chunk = pack<float, 4>;
  using flank = pack<float, Radius>;
  constexpr int pitch = 4 + 2 * Radius;
  constexpr int side = 1 + 2 * Radius;
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * 4;
  const auto y = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  const int front = static_cast<int>(blockIdx.z) * Slices;
  const auto index = [&](int row, int z) { return (std::ptrdiff_t{z} * size + row) * size + x; };
  const auto is_inside = [&](int at) {
    return static_cast<unsigned>(at) < static_cast<unsigned>(size);
  };
  const auto load = [&](int row, int z) {
    return is_inside(row) && is_inside(z) ? *reinterpret_cast<const chunk*>(in + index(row, z))
                                          : chunk{};
  };
  chunk queue[Slices + 2 * Radius];
#pragma unroll
  for (int k = 0; k < 2 * Radius; ++k) queue[k] = load(y, front + k - Radius);
#pragma unroll
  for (int slice = 0; slice < Slices; ++slice) {
    const int z = front + slice;
    queue[slice + 2 * Radius] = load(y, z + Radius);
    const float* const first = in + index(y, z);
    const flank west = x > 0 ? *reinterpret_cast<const flank*>(first - Radius) : flank{};
    const flank east = x + 4 < size ? *reinterpret_cast<const flank*>(first + 4) : flank{};
    float cells[side * side * pitch];  // only the star is filled, and it stays in registers
    float* const centre = cells + (Radius * side + Radius) * pitch + Radius;
#pragma unroll
    for (int d = -Radius; d <= Radius; ++d) {
      const chunk row = d == 0 ? queue[slice + Radius] : load(y + d, z);
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        centre[d * pitch + k] = row.cells[k];
        centre[d * side * pitch + k] = queue[slice + Radius + d].cells[k];
      }
      if (d < 0) centre[d] = west.cells[Radius + d];
      if (d > 0) centre[3 + d] = east.cells[d - 1];
    }
    bool unused = false;
    const auto u = [&](int k) {
      return neighbourhood<float>(centre + k, pitch, side * pitch, star_t<Radius>{}, x + k, y, z, 0,
                                  unused);
    };
    rule(u, index(y, z), *reinterpret_cast<chunk*>(out + index(y, z)));
  }
}

}  // namespace onchip::benchmarks
