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

/// A field has the size of a volume with one slice.
__host__ __device__ inline int count_of(int3 size) { return size.x * size.y * size.z; }

/// Cell `k`, counting row by row.
__host__ __device__ inline int3 nth_cell(int k, int3 size) {
  return {k % size.x, k / size.x % size.y, k / size.x / size.y};
}

/// A `field` or a `volume`.
template <int Rank, class T>
auto array_of(T* cells, int3 size, int pitch, [[maybe_unused]] int slice_pitch) {
  const onchip::pitch_cells rows(pitch);
  if constexpr (Rank == 2) return onchip::field(cells, size.x, size.y, rows);
  if constexpr (Rank == 3) {
    return onchip::volume(cells, size.x, size.y, size.z, rows, onchip::pitch_cells(slice_pitch));
  }
}

/// A weighted mean in ordinary arithmetic, in which every offset has a weight of its own.
template <int Radius, int Rank = 2>
struct smooth {
  __device__ float operator()(neighbourhood<float> u) const {
    float sum = 0.3F * u(0, 0);
#pragma unroll
    for (int r = 1; r <= Radius; ++r) {
      const float weight = 0.14F * static_cast<float>(r) / (Radius * (Radius + 1));
      sum += weight * (u(-r, 0) + 2 * u(r, 0) + 3 * u(0, -r) + 4 * u(0, r));
      if constexpr (Rank == 3) sum += weight * (u(0, 0, -r) + 2 * u(0, 0, r) - 3 * u(0, 0, 0));
    }
    return sum;
  }
};

/// A hash of the position, the size, the step and every cell of the shape, so that an error never
/// decays.
template <class T, int Radius, bool Corners, int Rank = 2>
struct scramble {
  __device__ T operator()(neighbourhood<T> u) const {
    unsigned hash = static_cast<unsigned>(u.x * 7 + u.y * 131 + u.z * 1009) + u.step;
    hash += static_cast<unsigned>(u.width + 3 * u.height + 5 * u.depth + (u.is_interior() ? 7 : 0));
    constexpr int along_z = Rank == 3 ? Radius : 0;
#pragma unroll
    for (int dz = -along_z; dz <= along_z; ++dz) {
      const int down = Corners || dz == 0 ? Radius : 0;
#pragma unroll
      for (int dy = -down; dy <= down; ++dy) {
        const int across = Corners || dy == 0 ? down : 0;
#pragma unroll
        for (int dx = -across; dx <= across; ++dx) {
          hash = hash * 33 + static_cast<unsigned>(u(dx, dy, dz));
        }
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

/// Calls `action(cell)` for each cell, with a row for each block.
template <class Action>
__device__ void for_each_cell_of(int3 size, Action action) {
  for (auto row = static_cast<int>(blockIdx.x); row < size.y * size.z;
       row += static_cast<int>(gridDim.x)) {
    for (auto x = static_cast<int>(threadIdx.x); x < size.x; x += static_cast<int>(blockDim.x)) {
      action(int3{x, row % size.y, row / size.y}, row * size.x + x);
    }
  }
}

/// An array with a halo on each side.
struct halo_layout {
  int3 size;
  int3 margin;

  [[nodiscard]] __host__ __device__ int3 outer() const {
    return {size.x + 2 * margin.x, size.y + 2 * margin.y, size.z + 2 * margin.z};
  }

  [[nodiscard]] __host__ __device__ int index(int3 at) const {
    return ((at.z + margin.z) * outer().y + at.y + margin.y) * outer().x + at.x + margin.x;
  }
};

/// Copies an array, and fills its halo by the boundary conditions.
template <class T>
struct add_halo {
  halo_layout layout;
  onchip::boundaries<T> edges;

  __device__ void operator()(const T* in, T* out) const {
    for_each_cell_of(layout.outer(), [&](int3 at, int k) {
      const int3 size = layout.size;
      const int x = resolve(at.x - layout.margin.x, size.x, edges.x);
      const int y = resolve(at.y - layout.margin.y, size.y, edges.y);
      const int z = resolve(at.z - layout.margin.z, size.z, edges.z);
      out[k] = x < 0 || y < 0 || z < 0 ? edges.value : in[(z * size.y + y) * size.x + x];
    });
  }
};

/// The reference kernel: one step from an array with a halo, a cell at a time.
template <class T, class Shape, class Update>
struct reference_step {
  halo_layout layout;
  Update update;

  __device__ void operator()(const T* in, T* out, unsigned step) const {
    bool out_of_shape = false;
    const int3 outer = layout.outer();
    for_each_cell_of(layout.size, [&](int3 at, int k) {
      neighbourhood<T> u(in + layout.index(at), outer.x, outer.x * outer.y, Shape{}, at.x, at.y,
                         at.z, step, out_of_shape);
      u.width = layout.size.x;
      u.height = layout.size.y;
      u.depth = layout.margin.z == 0 ? 0 : layout.size.z;
      out[k] = update(u);
    });
  }
};

template <int Rank, class T, class Shape, class Update>
std::vector<T> reference_result(const std::vector<T>& start, int3 size, Shape /*shape*/,
                                const onchip::boundaries<T>& edges, const Update& update,
                                unsigned first, unsigned steps, cudaStream_t stream) {
  const halo_layout layout{size, {Shape::radius, Shape::radius, Rank == 3 ? Shape::radius : 0}};
  const device_array<T> cells(start);
  const device_array<T> with_halo(static_cast<std::size_t>(count_of(layout.outer())));
  const int blocks = std::min(size.y * size.z, onchip::device::current().sm_count);
  const int threads = std::min(size.x, blocks < 16 ? 1 : 256);  // simulated threads are slow
  for (unsigned k = 0; k < steps; ++k) {
    onchip::launch({blocks, threads, stream}, add_halo<T>{layout, edges}, cells.data(),
                   with_halo.data());
    onchip::launch({blocks, threads, stream}, reference_step<T, Shape, Update>{layout, update},
                   with_halo.data(), cells.data(), first + k);
  }
  return cells.read();
}

template <class T, class Shape, class Update>
std::vector<T> reference_result(const std::vector<T>& start, int width, int height, Shape shape,
                                const onchip::boundaries<T>& edges, const Update& update,
                                unsigned first, unsigned steps, cudaStream_t stream) {
  return reference_result<2>(start, {width, height, 1}, shape, edges, update, first, steps, stream);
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
  explicit random_choices(unsigned seed = 7) : random_(seed) {}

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
      onchip::stencil_plan plan{method,        patch.width,   patch.height,
                                from_to(1, 9), from_to(1, 9), from_to(1, 5)};
      if (tested.problem().is_volume()) plan.tile_depth = from_to(1, tested.problem().depth);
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
  std::mt19937 random_;
};

inline constexpr stencil_method every_method[] = {
    stencil_method::overlapped, stencil_method::per_step, stencil_method::streamed};

/// A volume's tiles never stay on chip.
constexpr bool has_method(int rank, stencil_method method) {
  return rank == 2 || method != stencil_method::overlapped;
}

/// Counts the bytes that are ever allocated.
struct measuring_allocator {
  std::size_t total = 0;

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    total += bytes;
    return onchip::allocator_ref().allocate(bytes, stream);
  }

  static void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) {
    onchip::allocator_ref().deallocate(memory, bytes, stream);
  }
};

}  // namespace stencil_support
