// Updates for the stencil tests, and the reference kernel that every plan must match exactly.
#pragma once

#include <algorithm>
#include <onchip/stencil.cuh>
#include <optional>
#include <utility>

#include "support.cuh"

namespace stencil_support {

using onchip::boundary;
using onchip::neighbourhood;
using onchip::stencil_method;

inline constexpr boundary every_boundary[] = {boundary::fixed, boundary::clamped,
                                              boundary::periodic, boundary::mirrored};

inline std::string name_of_boundary(const testing::TestParamInfo<boundary>& one) {
  if (one.param == boundary::fixed) return "fixed";
  if (one.param == boundary::mirrored) return "mirrored";
  return one.param == boundary::clamped ? "clamped" : "periodic";
}

/// Passes `value` on only if an axis is fixed, since `boundaries` rejects an unused value.
template <class T>
onchip::boundaries<T> boundaries_of(boundary x, boundary y, const T& value) {
  if (x == boundary::fixed || y == boundary::fixed) return {x, y, value};
  return {x, y};
}

/// A weighted mean in ordinary arithmetic, in which every offset has a weight of its own.
template <int Radius>
struct smooth {
  __device__ float operator()(neighbourhood<float> u) const {
    float sum = 0.3F * u(0, 0);
#pragma unroll
    for (int r = 1; r <= Radius; ++r) {
      const float weight = 0.14F * static_cast<float>(r) / (Radius * (Radius + 1));
      sum += weight * (u(-r, 0) + 2 * u(r, 0) + 3 * u(0, -r) + 4 * u(0, r));
    }
    return sum;
  }
};

/// A hash of the position, the step and every cell of the shape, so that an error never decays.
template <class T, int Radius, bool Corners>
struct scramble {
  __device__ T operator()(neighbourhood<T> u) const {
    unsigned hash = static_cast<unsigned>(u.x * 7 + u.y * 131) + u.step;
#pragma unroll
    for (int dy = -Radius; dy <= Radius; ++dy) {
#pragma unroll
      for (int dx = -Radius; dx <= Radius; ++dx) {
        if (Corners || dx == 0 || dy == 0) hash = hash * 33 + static_cast<unsigned>(u(dx, dy));
      }
    }
    return static_cast<T>(hash ^ hash >> 13);
  }
};

/// Applies the boundary condition to an index. Returns -1 where the fixed value applies.
__host__ __device__ inline int resolve(int at, int size, boundary kind) {
  if (0 <= at && at < size) return at;
  if (kind == boundary::periodic) return (at % size + size) % size;
  if (kind == boundary::mirrored && size > 1) {
    const int turn = (at < 0 ? -at : at) % (2 * size - 2);
    return turn < size ? turn : 2 * size - 2 - turn;
  }
  return kind == boundary::fixed ? -1 : at < 0 ? 0 : size - 1;
}

/// A copy of the square around one cell, with the boundary conditions applied.
template <class T, int Radius>
struct surroundings {
  static constexpr int side = 2 * Radius + 1;
  T cells[side * side];

  __device__ surroundings(const T* all, int width, int height, int x, int y, boundary across,
                          boundary down, const T& fixed) {
    for (int k = 0; k < side * side; ++k) {
      const int column = resolve(x + k % side - Radius, width, across);
      const int row = resolve(y + k / side - Radius, height, down);
      cells[k] = column < 0 || row < 0 ? fixed : all[row * width + column];
    }
  }

  __device__ neighbourhood<T> view(onchip::stencil_shape shape, int x, int y, unsigned step,
                                   bool& out_of_shape) const {
    return {cells + side * side / 2, side, shape, x, y, step, out_of_shape};
  }
};

/// The reference kernel: one step from one array to another, a cell at a time.
template <class T, class Shape, class Update>
struct reference_step {
  int width;
  int height;
  onchip::boundaries<T> edges;
  Update update;

  __device__ void operator()(const T* in, T* out, unsigned step) const {
    constexpr int radius = Shape::radius;
    bool out_of_shape = false;
    for (auto y = static_cast<int>(blockIdx.x); y < height; y += static_cast<int>(gridDim.x)) {
      for (auto x = static_cast<int>(threadIdx.x); x < width; x += static_cast<int>(blockDim.x)) {
        const int at = y * width + x;
        if (x >= radius && x < width - radius && y >= radius && y < height - radius) {
          out[at] = update(neighbourhood<T>(in + at, width, Shape{}, x, y, step, out_of_shape));
        } else {
          const surroundings<T, radius> near(in, width, height, x, y, edges.x, edges.y,
                                             edges.value);
          out[at] = update(near.view(Shape{}, x, y, step, out_of_shape));
        }
      }
    }
  }
};

template <class T, class Shape, class Update>
std::vector<T> reference_result(const std::vector<T>& start, int width, int height, Shape /*shape*/,
                                const onchip::boundaries<T>& edges, const Update& update,
                                unsigned first, unsigned steps, cudaStream_t stream) {
  const device_array<T> arrays[] = {device_array<T>(start), device_array<T>(start)};
  const int blocks = std::min(height, onchip::device::current().sm_count);
  const int threads = std::min(width, blocks < 16 ? 1 : 256);  // simulated threads are slow
  for (unsigned k = 0; k < steps; ++k) {
    onchip::launch({blocks, threads, stream},
                   reference_step<T, Shape, Update>{width, height, edges, update},
                   arrays[k % 2].data(), arrays[1 - k % 2].data(), first + k);
  }
  return arrays[steps % 2].read();
}

template <class T>
std::vector<T> random_cells(int width, int height, unsigned seed = 1) {
  std::vector<T> cells;
  for (const unsigned word :
       random_words(static_cast<std::size_t>(width) * static_cast<std::size_t>(height), seed)) {
    if constexpr (std::is_floating_point_v<T>) cells.push_back(static_cast<T>(word % 4096) / 64);
    if constexpr (!std::is_floating_point_v<T>) cells.push_back(static_cast<T>(word));
  }
  return cells;
}

/// Compares bit for bit, and names the first cell that differs.
template <class T>
testing::AssertionResult same_bits(const std::vector<T>& got, const std::vector<T>& wanted,
                                   int pitch) {
  const auto* const a = reinterpret_cast<const unsigned char*>(got.data());
  const auto* const b = reinterpret_cast<const unsigned char*>(wanted.data());
  const std::size_t bytes = got.size() * sizeof(T);
  if (got.size() != wanted.size()) return testing::AssertionFailure() << "the sizes differ";
  if (std::memcmp(a, b, bytes) == 0) return testing::AssertionSuccess();
  const auto at = static_cast<int>(
      static_cast<std::size_t>(std::mismatch(a, a + bytes, b).first - a) / sizeof(T));
  return testing::AssertionFailure() << "cell (" << at % pitch << ", " << at / pitch << ") differs";
}

template <class T>
void refill(const device_array<T>& cells, const std::vector<T>& values) {
  cuda_check(cudaDeviceSynchronize());
  cuda_check(cudaMemcpy(cells.data(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault));
  cuda_check(cudaDeviceSynchronize());
}

/// Calls `check()` once under the best plan of each method that has one. Returns how many had.
template <class Stencil, class Check>
int for_each_method(Stencil& tested, Check check) {
  int methods = 0;
  for (const auto method :
       {stencil_method::overlapped, stencil_method::per_step, stencil_method::streamed}) {
    try {
      tested.set_plan(method);
    } catch (const onchip::refusal&) {
      continue;
    }
    SCOPED_TRACE(to_string(tested.plan()));
    check();
    ++methods;
  }
  return methods;
}

/// Seeded choices for the properties.
class random_choices {
 public:
  int from_to(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  boundary any_boundary() { return every_boundary[from_to(0, 3)]; }

  /// Gives the stencil a random plan of that method, with several tiles if it can. Returns whether
  /// it found any.
  template <class Stencil>
  bool take_a_random_plan(Stencil& tested, stencil_method method) {
    if (method == stencil_method::per_step) {
      tested.set_plan(method);
      return true;
    }
    const onchip::device gpu = onchip::device::current();
    for (int attempt = 0; attempt < 200; ++attempt) {
      const auto patch = onchip::detail::profile_in(tested.problem()).kernels[from_to(0, 1)].patch;
      const onchip::stencil_plan plan{method,        patch.width,   patch.height,
                                      from_to(1, 9), from_to(1, 9), from_to(1, 5)};
      const onchip::detail::stencil_fit fit(gpu, tested.problem(), plan);
      if (!fit.can_run() || fit.tile_count() > 40) continue;
      if (fit.tile_count() == 1 && attempt < 100) continue;
      const bool stays = fit.tile_count() == fit.blocks();
      if (method == stencil_method::streamed && stays && attempt < 100) continue;
      tested.set_plan(plan);
      return true;
    }
    return false;
  }

 private:
  std::mt19937 random_{7};
};

inline constexpr stencil_method every_method[] = {
    stencil_method::overlapped, stencil_method::per_step, stencil_method::streamed};

}  // namespace stencil_support
