// The baseline of a stencil: a tuned kernel that takes one step, with zeros outside the field.
#pragma once

#include <cstddef>

namespace onchip::benchmarks {

template <class T, int Cells>
struct alignas(sizeof(T) * Cells) pack {
  T cells[Cells];
};

/// A thread updates `Rows` rows of `Cells` cells, a vector for each row. Both must divide the
/// field's extents. `rule(u, x, y, out)` gives the new cells from `u(cell, dx, dy)`.
template <class T, int Radius, int Cells, int Rows, class Rule>
__global__ void step_kernel(const T* __restrict__ in, T* __restrict__ out, int width, int height,
                            Rule rule) {
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * Cells;
  const int top = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y) * Rows;
  if (x >= width || top >= height) return;
  using middle = pack<T, Cells>;
  using flank = pack<T, Radius>;
  middle rows[Rows + 2 * Radius];
#pragma unroll
  for (int r = 0; r < Rows + 2 * Radius; ++r) {
    const int y = top + r - Radius;
    rows[r] = {};
    if (y >= 0 && y < height) rows[r] = *reinterpret_cast<const middle*>(in + (y * width + x));
  }
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const int at = (top + r) * width + x;
    flank west{};
    flank east{};
    if (x > 0) west = *reinterpret_cast<const flank*>(in + (at - Radius));
    if (x + Cells < width) east = *reinterpret_cast<const flank*>(in + (at + Cells));
    const auto u = [&](int cell, int dx, int dy) {
      const int k = cell + dx;
      if (k < 0) return west.cells[k + Radius];
      return k < Cells ? rows[r + Radius + dy].cells[k] : east.cells[k - Cells];
    };
    rule(u, x, top + r, *reinterpret_cast<middle*>(out + at));
  }
}

}  // namespace onchip::benchmarks
