// Solvers with several arrays: `onchip::stencil` beside a graph of a tuned kernel for each phase.
#include <cmath>
#include <onchip/stencil.cuh>

#include "cavity.cuh"
#include "gray_scott.cuh"
#include "stencil_variants.cuh"
#include "yee.cuh"

namespace onchip::benchmarks {
namespace {

constexpr unsigned steps = 240;
constexpr int row_threads = 128;  // of a plain kernel that takes one cell of a row in each thread

/// `planes` square planes, with `cell(plane, x, y)` in each cell.
template <class Cell>
std::vector<float> planes_of(int planes, int size, Cell cell) {
  const int count = planes * size * size;
  std::vector<float> all;
  all.reserve(static_cast<std::size_t>(count));
  for (int k = 0; k < count; ++k) all.push_back(cell(k / size / size, k % size, k / size % size));
  return all;
}

constexpr int yee_rows = 4;

/// Updates H if `Magnetic`, and else E, in place. The planes are Ez, Hx, Hy and the rate.
template <bool Magnetic>
__global__ void yee_kernel(float* planes, int size) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int top = static_cast<int>(blockIdx.y) * yee_rows;
  const auto at = [&](int plane, int column, int y) -> float& {
    return planes[(plane * size + y) * size + column];
  };
  float2 next[yee_rows];
#pragma unroll
  for (int r = 0; r < yee_rows; ++r) {
    const int y = top + r;
    if constexpr (Magnetic) {
      next[r] = yee::next_h(at(1, x, y), at(2, x, y), at(0, x, y),
                            y + 1 < size ? at(0, x, y + 1) : 0, x + 1 < size ? at(0, x + 1, y) : 0);
    } else {
      next[r].x = yee::next_e(at(0, x, y), at(3, x, y), at(1, x, y), y > 0 ? at(1, x, y - 1) : 0,
                              at(2, x, y), x > 0 ? at(2, x - 1, y) : 0);
    }
  }
#pragma unroll
  for (int r = 0; r < yee_rows; ++r) {
    at(Magnetic ? 1 : 0, x, top + r) = next[r].x;
    if constexpr (Magnetic) at(2, x, top + r) = next[r].y;
  }
}

/// Conducting walls, and two dielectrics.
std::vector<float> yee_start(int size) {
  return planes_of(4, size, [=](int plane, int x, int y) {
    if (x == 0 || y == 0 || plane == 1 || plane == 2) return 0.0F;
    if (plane == 0) return static_cast<float>(2 + std::sin(0.01 * x) * std::cos(0.013 * y));
    return x > size / 2 ? yee::courant / 4 : yee::courant;
  });
}

auto yee_stencil(const variant_set<float>& all) {
  return stencil(fields(all.plane(0), all.plane(1), all.plane(2)), boundary::fixed, all.stream,
                 phase(writes<1, 2>, forward<1>, yee::update_h{}),
                 phase(writes<0>, backward<1>, yee::update_e{}, pointwise(all.plane(3))));
}

std::vector<timing> fdtd(int size) {
  variant_set<float> all(size, size, steps, yee_start(size));
  const dim3 blocks(static_cast<unsigned>(size / row_threads),
                    static_cast<unsigned>(size / yee_rows));
  all.add("graph", graph_of(all.stream, [&] {
            for (unsigned step = 0; step < steps; ++step) {
              yee_kernel<true><<<blocks, row_threads, 0, all.stream>>>(all.data(), size);
              yee_kernel<false><<<blocks, row_threads, 0, all.stream>>>(all.data(), size);
            }
          }));
  return all.best_times_with([&] { return yee_stencil(all); });
}

/// Four sources and 256 scattered receivers. The signals are zeros, so that the fields must equal
/// those of the bare run, and the last row of the traces must equal the fields.
std::vector<timing> fdtd_shot(int size) {
  variant_set<float> all(size, size, steps, yee_start(size));
  std::minstd_rand random(2);
  std::uniform_int_distribution place(0, size - 1);
  std::vector<int2> cells(260);
  for (int2& cell : cells) cell = {place(random), place(random)};
  const points receivers({cells.data(), 256}, all.stream);
  const points sources({cells.data() + 256, 4}, all.stream);
  const device_array<float> signals(std::vector<float>(std::size_t{4} * steps));
  const device_array<float> traces(std::size_t{256} * steps);
  auto bare = yee_stencil(all);
  auto ours = yee_stencil(all);
  all.add("bare", [&] { bare.run(steps, all.stream); });
  all.add("onchip", [&] {
    ours.run(steps, all.stream, inject<0>(sources, field(signals.data(), 4, steps)),
             record<0>(receivers, field(traces.data(), 256, steps)));
  });
  const std::vector<float> last = traces.read(std::size_t{256} * (steps - 1), 256);
  const std::vector<float> ez = all.read(0);
  for (std::size_t k = 0; k < last.size(); ++k) {
    const int at = cells[k].y * size + cells[k].x;
    if (last[k] != ez[static_cast<std::size_t>(at)]) throw std::runtime_error("a trace is wrong");
  }
  return all.best_times();
}

__global__ void cavity_kernel(const float* __restrict__ in, float* __restrict__ out, int size,
                              cavity::stream_and_collide model) {
  const auto x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const auto y = static_cast<int>(blockIdx.y);
  const auto index = [&](int q) { return (q * size + y) * size + x; };
  cavity::populations f;
#pragma unroll
  for (int q = 0; q < 9; ++q) {
    const bool bounces = model.comes_from_a_wall(q, x, y);
    f[q] =
        in[bounces ? index(cavity::opposite(q)) : index(q) - cavity::cy(q) * size - cavity::cx(q)];
    if (bounces) f[q] = model.bounced(q, y, f[q]);
  }
  f = model.collide(f);
#pragma unroll
  for (int q = 0; q < 9; ++q) out[index(q)] = f[q];
}

std::vector<timing> lbm(int size) {
  const auto at_rest = [](int q, int /*x*/, int /*y*/) { return cavity::weight(q); };
  variant_set<float> all(size, size, steps, planes_of(9, size, at_rest));
  const cavity::stream_and_collide model(size, 1.7F, 0.1F);
  const dim3 blocks(static_cast<unsigned>(size / row_threads), static_cast<unsigned>(size));
  all.add("graph", graph_of(all.stream, [&] {
            for (unsigned step = 0; step < steps; ++step) {
              cavity_kernel<<<blocks, row_threads, 0, all.stream>>>(
                  all.data(step), all.data(step + 1), size, model);
            }
          }));
  return all.best_times_with([&] {
    return stencil(planes<9>(all.plane(0)), cavity::shapes, boundary::fixed, all.stream, model);
  });
}

/// `Rows` rows of four cells of a periodic plane, with the cells around them.
template <int Rows>
struct periodic_window {
  pack<float, 4> rows[Rows + 2];
  float west[Rows];
  float east[Rows];

  __device__ periodic_window(const float* __restrict__ plane, int size, int x, int top) {
#pragma unroll
    for (int r = -1; r <= Rows; ++r) {
      const int start = ((top + r) & (size - 1)) * size;
      const float* const row = plane + start;
      rows[r + 1] = *reinterpret_cast<const pack<float, 4>*>(row + x);
      if (r < 0 || r == Rows) continue;
      west[r] = row[(x - 1) & (size - 1)];
      east[r] = row[(x + 4) & (size - 1)];
    }
  }

  [[nodiscard]] __device__ auto around(int k, int r) const {
    return [this, k, r](int dx, int dy) {
      return k + dx < 0 ? west[r] : k + dx > 3 ? east[r] : rows[r + 1 + dy].cells[k + dx];
    };
  }
};

/// The planes are U, V and the feed rate. `size` is a power of two.
template <int Rows>
__global__ void gray_scott_kernel(const float* __restrict__ in, float* __restrict__ out, int size) {
  using four = pack<float, 4>;
  const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) * 4;
  const int top = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y) * Rows;
  const int plane = size * size;
  const periodic_window<Rows> u(in, size, x, top);
  const periodic_window<Rows> v(in + plane, size, x, top);
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const int at = (top + r) * size + x;
    const four feed = *reinterpret_cast<const four*>(in + (2 * plane + at));
    four next[2];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const float2 both = gray_scott::react{}(u.around(k, r), v.around(k, r), feed.cells[k]);
      next[0].cells[k] = both.x;
      next[1].cells[k] = both.y;
    }
    *reinterpret_cast<four*>(out + at) = next[0];
    *reinterpret_cast<four*>(out + (plane + at)) = next[1];
  }
}

std::vector<timing> reaction(int size) {
  variant_set<float> all(size, size, steps, planes_of(3, size, [=](int plane, int x, int y) {
                           if (plane == 2) return static_cast<float>(0.02 + 0.04 * x / size);
                           const bool is_seeded = x % 64 < 9 && y % 96 < 7;
                           return plane == 0 ? (is_seeded ? 0.5F : 1) : (is_seeded ? 0.25F : 0);
                         }));
  const auto add_graph = [&](auto kernel, int rows) {
    const dim3 blocks(static_cast<unsigned>(size / 256), static_cast<unsigned>(size / 4 / rows));
    all.add("graph", graph_of(all.stream, [&] {
              for (unsigned step = 0; step < steps; ++step) {
                kernel<<<blocks, dim3(64, 4), 0, all.stream>>>(all.data(step), all.data(step + 1),
                                                               size);
              }
            }));
  };
  add_graph(gray_scott_kernel<1>, 1);
  add_graph(gray_scott_kernel<2>, 2);
  add_graph(gray_scott_kernel<4>, 4);
  return all.best_times_with([&] {
    return stencil(fields(all.plane(0), all.plane(1)), star<1>, boundary::periodic, all.stream,
                   gray_scott::react{}, pointwise(all.plane(2)));
  });
}

/// A Jacobi step for Poisson's equation.
struct jacobi {
  template <class Cells, class T>
  __device__ T operator()(Cells u, T source) const {
    return (((u(0, -1) + u(0, 1)) + (u(-1, 0) + u(1, 0))) + source) / 4;
  }
};

struct poisson_residual {
  __device__ float operator()(neighbourhood<float> u, float source) const {
    return 4 * (jacobi{}(u, source) - u(0, 0));
  }
};

template <class T, class Update>
struct jacobi_rule {
  static constexpr int cells = 16 / sizeof(T);

  const T* __restrict__ sources;
  int width;

  template <class Window>
  __device__ void operator()(Window u, int x, int y, pack<T, cells>& out) const {
    auto made = *reinterpret_cast<const pack<T, cells>*>(sources + (y * width + x));
#pragma unroll
    for (int k = 0; k < cells; ++k) {
      made.cells[k] = Update{}([&](int dx, int dy) { return u(k, dx, dy); }, made.cells[k]);
    }
    out = made;
  }
};

constexpr unsigned jacobi_steps = 1000;

template <class T>
auto jacobi_stencil(const variant_set<T>& all, const device_array<T>& sources, int size) {
  return stencil(all.plane(0), star<1>, boundary::fixed, all.stream, jacobi{},
                 pointwise(field(sources.data(), size, size)));
}

std::vector<timing> jacobi_in_doubles(int size) {
  variant_set<double> all(size, size, jacobi_steps);
  const device_array<double> sources(random_cells<double>(size, size));
  all.add_graphs<1, 2>(
      [&](unsigned /*step*/) { return jacobi_rule<double, jacobi>{sources.data(), size}; });
  return all.best_times_with([&] { return jacobi_stencil(all, sources, size); });
}

/// The same for the screened equation, whose diagonal is no power of two and takes a division.
struct dividing_jacobi {
  template <class Cells>
  __device__ float operator()(Cells u, float source) const {
    return (((u(0, -1) + u(0, 1)) + (u(-1, 0) + u(1, 0))) + source) / 4.25F;
  }
};

std::vector<timing> jacobi_with_a_division(int size) {
  variant_set<float> all(size, size, jacobi_steps);
  const device_array<float> sources(random_cells<float>(size, size));
  all.add_graphs<1, 4>(
      [&](unsigned /*step*/) { return jacobi_rule<float, dividing_jacobi>{sources.data(), size}; });
  return all.best_times_with([&] {
    return stencil(all.plane(0), star<1>, boundary::fixed, all.stream, dividing_jacobi{},
                   pointwise(field(sources.data(), size, size)));
  });
}

/// The tolerance is never reached, so both variants take all steps.
std::vector<timing> jacobi_until(int size) {
  variant_set<float> all(size, size, jacobi_steps);
  const device_array<float> sources(random_cells<float>(size, size));
  auto bare = jacobi_stencil(all, sources, size);
  auto ours = jacobi_stencil(all, sources, size);
  const auto goal = converged(residual(poisson_residual{}), 0).in(norm::l2);
  all.add("bare", [&] { bare.run(jacobi_steps, all.stream); });
  all.add("onchip", [&] { ours.run_until(jacobi_steps, all.stream, goal); });
  if (!(ours.check().change > 0)) throw std::runtime_error("the residual is wrong");
  return all.best_times();
}

}  // namespace

std::vector<benchmark> solver_cases() {
  return {{"fdtd-1024", [] { return fdtd(1024); }},
          {"fdtd-4096", [] { return fdtd(4096); }},
          {"fdtd-1024-shot", [] { return fdtd_shot(1024); }},
          {"fdtd-4096-shot", [] { return fdtd_shot(4096); }},
          {"lbm-512", [] { return lbm(512); }},
          {"lbm-2048", [] { return lbm(2048); }},
          {"gray-scott-1024", [] { return reaction(1024); }},
          {"gray-scott-4096", [] { return reaction(4096); }},
          {"jacobi-f64-2048", [] { return jacobi_in_doubles(2048); }},
          {"jacobi-divide-4096", [] { return jacobi_with_a_division(4096); }},
          {"jacobi-until-2048", [] { return jacobi_until(2048); }}};
}

}  // namespace onchip::benchmarks
