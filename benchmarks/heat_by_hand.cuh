// Hand-written persistent kernels for the five-point heat stencil, on fields of 12 x 11 square
// tiles. A block holds a tile, and each thread holds a patch of it in registers.
#pragma once

#include <cuda/atomic>

namespace onchip::benchmarks::by_hand {

inline constexpr int tiles_x = 12;
inline constexpr int tiles_y = 11;

enum : int { north, south, west, east };  // NOLINT(performance-enum-size)

extern __shared__ float by_hand_shared[];

// Each kernel stays one function, since it was tuned in that form.
// NOLINTBEGIN(readability-function-cognitive-complexity,readability-non-const-parameter)

template <class Word>
using device_word = cuda::atomic_ref<Word, cuda::thread_scope_device>;

__device__ __forceinline__ float heat(float centre, float above, float below, float left,
                                      float right, float weight = 0.2F) {
  return __fmaf_rn(weight, __fadd_rn(__fadd_rn(above, below), __fadd_rn(left, right)),
                   __fmul_rn(weight, centre));
}

/// `__stcg`, which clang lacks.
__device__ __forceinline__ void store_to_l2(float4* to, float x, float y, float z, float w) {
  asm volatile("st.global.cg.v4.f32 [%0], {%1, %2, %3, %4};"
               :
               : "l"(to), "f"(x), "f"(y), "f"(z), "f"(w)
               : "memory");
}

/// Writes the edge cells of a patch to `edge(side, along)`.
template <int Patch, class Edge>
__device__ __forceinline__ void publish_edges(const float (&v)[Patch][Patch], Edge edge) {
#pragma unroll
  for (int i = 0; i < Patch; ++i) {
    edge(north, i) = v[0][i];
    edge(south, i) = v[Patch - 1][i];
    edge(west, i) = v[i][0];
    edge(east, i) = v[i][Patch - 1];
  }
}

/// One step in place. `beyond(side, along)` is the cell next to the patch.
template <int Patch, class Beyond>
__device__ __forceinline__ void step_patch(float (&v)[Patch][Patch], float weight, Beyond beyond) {
  float above[Patch];
#pragma unroll
  for (int x = 0; x < Patch; ++x) above[x] = beyond(north, x);
#pragma unroll
  for (int y = 0; y < Patch; ++y) {
    float left = beyond(west, y);
#pragma unroll
    for (int x = 0; x < Patch; ++x) {
      const float centre = v[y][x];
      v[y][x] = heat(centre, above[x], y + 1 < Patch ? v[(y + 1) % Patch][x] : beyond(south, x),
                     left, x + 1 < Patch ? v[y][(x + 1) % Patch] : beyond(east, y), weight);
      above[x] = left = centre;
    }
  }
}

/// Tiles do not overlap. Every step exchanges halos through global memory, as {step, value} words.
template <int Side, int Patch>
__global__ void __launch_bounds__(Side* Side, 1)
    neighbours(float* field, unsigned long long* halo, unsigned steps) {
  constexpr int tile = Side * Patch;
  constexpr int width = tile * tiles_x;
  static_assert(Side * Side >= 4 * tile, "one thread carries each cell of the tile's edge");
  auto& edge = *reinterpret_cast<float (*)[4][Patch][Side + 2][Side + 2]>(by_hand_shared);
  const auto id = static_cast<int>(threadIdx.x);
  const auto block = static_cast<int>(blockIdx.x);
  const int tx = id % Side;
  const int ty = id / Side;
  const int bx = block % tiles_x;
  const int by = block / tiles_x;
  float* const mine = field + ((by * tile + ty * Patch) * width + bx * tile + tx * Patch);
  float v[Patch][Patch];
  for (int y = 0; y < Patch; ++y) {
    for (int x = 0; x < Patch; ++x) v[y][x] = mine[y * width + x];
  }

  const int side = id / tile;
  const int along = id % tile;
  const int p = along / Patch + 1;
  const int q = along % Patch;
  const int nx = bx + (side == east ? 1 : 0) - (side == west ? 1 : 0);
  const int ny = by + (side == south ? 1 : 0) - (side == north ? 1 : 0);
  const bool has_neighbour = side < 4 && nx >= 0 && nx < tiles_x && ny >= 0 && ny < tiles_y;
  const int inner = side % 2 != 0 ? Side : 1;
  const int outer = side % 2 != 0 ? Side + 1 : 0;
  const float* const send =
      side < west ? &edge[side % 4][q][inner][p] : &edge[side % 4][q][p][inner];
  float* const receive =
      side < west ? &edge[side % 4 ^ 1][q][outer][p] : &edge[side % 4 ^ 1][q][p][outer];
  const int outbox = ((block * 4 + side) * tile + along) * 2;
  const int inbox = (((ny * tiles_x + nx) * 4 + (side ^ 1)) * tile + along) * 2;
  using word = device_word<unsigned long long>;
  if (side < 4 && !has_neighbour) *receive = 0;

  for (unsigned t = 1; t <= steps; ++t) {
    publish_edges(v, [&](int of, int i) -> float& { return edge[of][i][ty + 1][tx + 1]; });
    __syncthreads();
    if (has_neighbour) {
      word((halo + outbox)[t % 2])
          .store(1ULL * t << 32 | __float_as_uint(*send), cuda::memory_order_relaxed);
      unsigned long long got = 0;
      do {
        got = word((halo + inbox)[t % 2]).load(cuda::memory_order_relaxed);
      } while (got >> 32 != t);
      *receive = __uint_as_float(static_cast<unsigned>(got));
    }
    __syncthreads();
    step_patch(v, 0.2F, [&](int to, int i) {
      return edge[to ^ 1][i][to == north   ? ty
                             : to == south ? ty + 2
                                           : ty + 1][to == west   ? tx
                                                     : to == east ? tx + 2
                                                                  : tx + 1];
    });
    __syncthreads();
  }
  for (int y = 0; y < Patch; ++y) {
    for (int x = 0; x < Patch; ++x) mine[y * width + x] = v[y][x];
  }
}

/// Temporal blocking: with a ghost zone one patch deep, a block exchanges every `Patch` steps.
template <int Side, int Patch>
__global__ void __launch_bounds__(Side* Side, 1)
    overlapped(float* field, float4* ghosts, unsigned* progress, unsigned steps) {
  constexpr int inner = Side - 2;
  constexpr int threads = Side * Side;
  constexpr int width = inner * Patch * tiles_x;
  const auto id = static_cast<int>(threadIdx.x);
  const auto block = static_cast<int>(blockIdx.x);
  const int tx = id % Side;
  const int ty = id / Side;
  const int bx = block % tiles_x;
  const int by = block / tiles_x;
  const int px = bx * inner + tx - 1;
  const int py = by * inner + ty - 1;
  const bool inside = px >= 0 && px < inner * tiles_x && py >= 0 && py < inner * tiles_y;
  const int ring = min(min(tx, Side - 1 - tx), min(ty, Side - 1 - ty));
  for (int i = id; i < 8 * Patch * threads + 2 * Side; i += threads) by_hand_shared[i] = 0;
  __syncthreads();
  float v[Patch][Patch];
  for (int y = 0; y < Patch; ++y) {
    for (int x = 0; x < Patch; ++x)
      v[y][x] = inside ? field[(py * Patch + y) * width + px * Patch + x] : 0;
  }

  for (unsigned round = 1; round <= steps / Patch; ++round) {
#pragma unroll 1
    for (int t = 0; t < Patch; ++t) {
      const auto edge = [&](int side, int i) {
        return by_hand_shared + (Side + ((t % 2 * 4 + side) * Patch + i) * threads + id);
      };
      publish_edges(v, [&](int side, int i) -> float& { return *edge(side, i); });
      __syncthreads();
      step_patch(v, inside ? 0.2F : 0, [&](int to, int i) {
        return edge(to ^ 1, i)[to == north ? -Side : to == south ? Side : to == west ? -1 : 1];
      });
    }
    constexpr int quads = Patch * Patch / 4;
    const int slot = ((py * inner * tiles_x + px) * 2 + static_cast<int>(round % 2)) * quads;
    if (ring == 1) {
#pragma unroll
      for (int k = 0; k < quads; ++k) {
        const float* const four = &v[k * 4 / Patch][k * 4 % Patch];
        store_to_l2(ghosts + slot + k, four[0], four[1], four[2], four[3]);
      }
    }
    __syncthreads();
    using flag = device_word<unsigned>;
    constexpr std::ptrdiff_t flag_pitch = 32;
    if (id == 0) flag(progress[block * flag_pitch]).store(round, cuda::memory_order_release);
    const int nx = bx + id % 3 - 1;
    const int ny = by + id / 3 - 1;
    if (id < 9 && nx >= 0 && nx < tiles_x && ny >= 0 && ny < tiles_y) {
      while (flag(progress[(ny * tiles_x + nx) * flag_pitch]).load(cuda::memory_order_acquire) <
             round)
        continue;
    }
    __syncthreads();
    if (ring == 0 && inside) {
#pragma unroll
      for (int k = 0; k < quads; ++k) {
        const float4 got = __ldcg(ghosts + slot + k);
        float* const four = &v[k * 4 / Patch][k * 4 % Patch];
        four[0] = got.x;
        four[1] = got.y;
        four[2] = got.z;
        four[3] = got.w;
      }
    }
  }
  if (ring == 0) return;
  for (int y = 0; y < Patch; ++y) {
    for (int x = 0; x < Patch; ++x) field[(py * Patch + y) * width + px * Patch + x] = v[y][x];
  }
}

// NOLINTEND(readability-function-cognitive-complexity,readability-non-const-parameter)

}  // namespace onchip::benchmarks::by_hand
