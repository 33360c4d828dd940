// `onchip::stencil` on a cube, beside the best per-step kernel in a graph, and beside a copy.
#include <onchip/stencil.cuh>

#include "acoustic.cuh"
#include "stencil_variants.cuh"
#include "volume_kernel.cuh"

namespace onchip::benchmarks {
namespace {

using chunk = pack<float, 4>;

struct seven_points {
  __device__ float operator()(neighbourhood<float> u) const {
    return (u(0, 0, 0) + u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) +
            u(0, 0, 1)) *
           (1.0F / 7);
  }
};

struct heat_rule {
  template <class Cells>
  __device__ void operator()(Cells u, std::ptrdiff_t /*index*/, chunk& out) const {
    const seven_points update;
    out = {{update(u(0)), update(u(1)), update(u(2)), update(u(3))}};
  }
};

/// The output array holds the step before the input, and is updated in place.
struct acoustic_rule {
  acoustic::propagate update;
  const float* medium;

  template <class Cells>
  __device__ void operator()(Cells u, std::ptrdiff_t index, chunk& out) const {
    const chunk courant2 = *reinterpret_cast<const chunk*>(medium + index);
    chunk made = out;
#pragma unroll
    for (int k = 0; k < 4; ++k) made.cells[k] = update(u(k), made.cells[k], courant2.cells[k]).x;
    out = made;
  }
};

/// Adds a graph for each number of slices that a thread takes.
template <int Radius, int... Slices, class Rule>
void add_graphs(variant_set<float>& all, int size, unsigned steps, const Rule& rule) {
  const auto side = static_cast<unsigned>(size);
  const auto add = [&](auto kernel, unsigned slices) {
    all.add("graph", graph_of(all.stream, [&] {
              for (unsigned t = 0; t < steps; ++t) {
                kernel<<<dim3(side / 128, side / 8, side / slices), dim3(32, 8), 0, all.stream>>>(
                    all.data(t), all.data(t + 1), size, rule);
              }
            }));
  };
  (add(volume_kernel<Radius, Slices, Rule>, Slices), ...);
}

std::vector<timing> heat(int size) {
  constexpr unsigned steps = 240;
  variant_set<float> all(size, size * size, steps);
  add_graphs<1, 1, 2, 4, 8, 16>(all, size, steps, heat_rule{});
  return all.best_times_with([&] {
    return stencil(volume(all.data(), size, size, size), star<1>, boundary::fixed, all.stream,
                   seven_points{});
  });
}

/// The copy moves 16 bytes for each cell and step, which is the least that one step on a trip can.
std::vector<timing> shot(int size) {
  constexpr unsigned steps = 100;
  variant_set<float> all(size, size * size, steps);
  std::vector<float> model = random_cells<float>(size, size * size);
  for (float& courant2 : model) courant2 = 0.05F + 0.1F * courant2;
  const device_array<float> medium(model);
  const acoustic::propagate update{{{size, size, size}, 16}};
  add_graphs<4, 4, 8, 16>(all, size, steps, acoustic_rule{update, medium.data()});

  const device_array<float> from(2 * model.size());
  const device_array<float> to(2 * model.size());
  all.add_unchecked("copy", [&] {
    for (unsigned t = 0; t < steps; ++t) {
      cuda_check(cudaMemcpyAsync(to.data(), from.data(), 2 * model.size() * sizeof(float),
                                 cudaMemcpyDeviceToDevice, all.stream));
    }
  });
  const auto cube = [&](float* cells) { return volume(cells, size, size, size); };
  return all.best_times_with([&] {
    return stencil(fields(cube(all.data(0)), cube(all.data(1))), star<4>, boundary::fixed,
                   all.stream, update, pointwise(cube(medium.data())));
  });
}

}  // namespace

std::vector<benchmark> volume_cases() {
  std::vector<benchmark> all;
  for (const int size : {128, 256, 512}) {
    all.push_back({detail::text("heat3d-", size), [=] { return heat(size); }});
    all.push_back({detail::text("acoustic-", size), [=] { return shot(size); }});
  }
  return all;
}

}  // namespace onchip::benchmarks
