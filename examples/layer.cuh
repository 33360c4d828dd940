// y = W x, with each block holding some rows of W.
#pragma once

#include <onchip/grid.cuh>

namespace layer {

template <unsigned N>
struct alignas(N % 4 == 0 ? 16 : 4) vector {
  float values[N];
};

/// Each warp computes a row. The block must have whole warps, and `w` must be aligned to 16 bytes.
template <unsigned Rows, unsigned Columns>
__device__ __forceinline__ void multiply_rows(const float* w, const float* x, float* y) {
  static_assert(Columns % 4 == 0, "a row is read in fours; pad it with zeros");
  const unsigned lane = threadIdx.x % 32;
  for (unsigned row = threadIdx.x / 32; row < Rows; row += blockDim.x / 32) {
    float sum = 0;
#pragma unroll 4
    for (unsigned c = lane; c < Columns / 4; c += 32) {
      const float4 a = reinterpret_cast<const float4*>(w)[row * (Columns / 4) + c];
      const float4 b = reinterpret_cast<const float4*>(x)[c];
      sum += a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
    }
    for (int by = 16; by > 0; by /= 2) sum += __shfl_xor_sync(~0U, sum, by);
    if (lane == 0) y[row] = sum;
  }
}

template <unsigned Rows, unsigned Columns>
struct multiply {
  using request = vector<Columns>;
  using reply = vector<Rows>;
  static constexpr int max_threads_per_block = 1024;
  static constexpr bool writes_global_memory = false;

  __device__ void operator()(onchip::block& /*block*/, cuda::std::span<float> w, const request& x,
                             reply& y) const {
    multiply_rows<Rows, Columns>(w.data(), x.values, y.values);
  }
};

}  // namespace layer
