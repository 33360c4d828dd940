// `onchip::stencil` beside the best per-step kernel in a graph, and beside kernels written by hand.
#include <onchip/stencil.cuh>
#include <onchip/table.cuh>

#include "device_array.cuh"
#include "graph.cuh"
#include "heat_by_hand.cuh"
#include "stencil_variants.cuh"
#include "wave.cuh"

namespace onchip::benchmarks {
namespace {

constexpr unsigned many_steps = 1008;  // a multiple of each hand-written kernel's blocking depth

struct five_points {
  template <class Cells>
  __device__ float operator()(Cells u) const {
    return by_hand::heat(u(0, 0), u(0, -1), u(0, 1), u(-1, 0), u(1, 0));
  }
};

/// Diffusion by the Laplacian of fourth order.
struct nine_points {
  template <class Cells>
  __device__ double operator()(Cells u) const {
    const double near = (u(0, -1) + u(0, 1)) + (u(-1, 0) + u(1, 0));
    const double far = (u(0, -2) + u(0, 2)) + (u(-2, 0) + u(2, 0));
    return fma(0.16, near, fma(-0.01, far, 0.4 * u(0, 0)));
  }
};

template <class Update>
struct each_cell {
  template <class Window, class T, int Cells>
  __device__ void operator()(Window u, int /*x*/, int /*y*/, pack<T, Cells>& out) const {
    pack<T, Cells> made;
#pragma unroll
    for (int k = 0; k < Cells; ++k)
      made.cells[k] = Update{}([&](int dx, int dy) { return u(k, dx, dy); });
    out = made;
  }
};

/// The output array holds the step before the input, and is updated in place to save a third array.
struct wave_rule {
  waves::propagate source;
  const float* reach;
  int width;
  float kick;

  template <class Window>
  __device__ void operator()(Window u, int x, int y, pack<float, 4>& out) const {
    const auto reaches = *reinterpret_cast<const pack<float, 4>*>(reach + (y * width + x));
    pack<float, 4> made = out;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const float around = (u(k, 0, -1) + u(k, 0, 1)) + (u(k, -1, 0) + u(k, 1, 0));
      made.cells[k] = waves::next(u(k, 0, 0), made.cells[k], around, reaches.cells[k]);
      if (x + k == source.source_x && y == source.source_y) made.cells[k] += kick;
    }
    out = made;
  }
};

template <int Radius, class Update, class T>
void add_diffusion_graphs(variant_set<T>& all, int width) {
  const auto rule_of = [](unsigned /*step*/) { return each_cell<Update>{}; };
  constexpr int vector = 16 / sizeof(T);
  if (width % vector == 0) return all.template add_graphs<Radius, vector>(rule_of);
  all.template add_graphs<Radius, Radius>(rule_of);
}

/// `add_more(variants)` adds further variants.
template <class T, int Radius, class Update, class More>
std::vector<timing> diffusion(int width, int height, More add_more) {
  variant_set<T> all(width, height, many_steps);
  add_diffusion_graphs<Radius, Update>(all, width);
  add_more(all);
  return all.best_times_with(
      [&] { return stencil(all.plane(0), star<Radius>, boundary::fixed, all.stream, Update{}); });
}

std::vector<timing> heat(int width, int height) {
  return diffusion<float, 1, five_points>(width, height, [](variant_set<float>& /*all*/) {});
}

/// A few steps, captured like their baseline. With `applies`, one step into the other array.
std::vector<timing> short_run(int size, unsigned steps, bool applies) {
  variant_set<float> all(size, size, steps);
  add_diffusion_graphs<1, five_points>(all, size);
  stencil ours(all.plane(0), star<1>, boundary::fixed, all.stream, five_points{});
  const auto record = [&] {
    if (applies) ours.apply(field(all.data(1), size, size), all.stream);
    if (!applies) ours.run(steps, all.stream);
  };
  all.add("onchip", graph_of(all.stream, record), [&] { return all.read(applies ? 1 : 0); });
  const std::vector<timing> times = all.best_times();
  ours.check(all.stream);
  return times;
}

/// The two hand-written kernels have tiles of the same size.
template <int Side, int Patch, int WideSide, int WidePatch>
std::vector<timing> heat_by_hand() {
  constexpr int tile = Side * Patch;
  constexpr int blocks = by_hand::tiles_x * by_hand::tiles_y;
  static_assert((WideSide - 2) * WidePatch == tile && WidePatch % 4 == 0);
  constexpr std::size_t halo_words = std::size_t{blocks} * 4 * tile * 2;
  const device_array<unsigned long long> halo(halo_words);
  const device_array<float4> ghosts(std::size_t{blocks} * tile * tile / 2);
  const auto add_both = [&](variant_set<float>& all) {
    if (device::current().sm_count < blocks) return;
    const auto add = [&](auto kernel, int side, int floats, auto... arguments) {
      const std::size_t bytes = sizeof(float) * static_cast<std::size_t>(floats);
      allow_shared(kernel, bytes);
      all.add("handwritten", [=, stream = all.stream, flags = halo.data()] {
        const void* addresses[] = {&arguments...};
        cuda_check(cudaMemsetAsync(flags, 0, halo_words * 8, stream));
        cuda_check(cudaLaunchCooperativeKernel(kernel, blocks, static_cast<unsigned>(side * side),
                                               const_cast<void**>(addresses), bytes, stream));
      });
    };
    add(by_hand::neighbours<Side, Patch>, Side, 4 * Patch * (Side + 2) * (Side + 2), all.data(),
        halo.data(), many_steps);
    add(by_hand::overlapped<WideSide, WidePatch>, WideSide,
        (8 * WidePatch * WideSide + 2) * WideSide, all.data(), ghosts.data(),
        reinterpret_cast<unsigned*>(halo.data()), many_steps);
  };
  return diffusion<float, 1, five_points>(tile * by_hand::tiles_x, tile * by_hand::tiles_y,
                                          add_both);
}

struct record_probe {
  float* trace;

  __device__ void operator()(int /*x*/, int /*y*/, unsigned step, waves::cell value) const {
    trace[step] = value.now;
  }
};

/// Only the onchip variant also records a probe; the baseline does not pay for that.
std::vector<timing> wave(int size) {
  variant_set<float> all(size, size, many_steps);
  const waves::propagate source{size / 3, size / 3};
  const std::vector<float> pulse = waves::ricker_pulse();
  const device_array<float> reach(waves::two_layers(size, size));
  all.add_graphs<1, 4>([&](std::size_t step) {
    return wave_rule{source, reach.data(), size, pulse[std::min(step, pulse.size() - 1)]};
  });

  std::vector<waves::cell> at_rest;
  for (const float value : all.start().read()) at_rest.push_back({value, value});
  const device_array<waves::cell> ground(at_rest);
  const table<float> pulses(pulse, all.stream);
  const device_array<float> trace(many_steps);
  stencil ours(field(ground.data(), size, size), star<1>, boundary::fixed, all.stream, source,
               field(reach.data(), size, size), pulses.in<place::shared>());
  const auto probe = observe(record_probe{trace.data()}).within(size / 2, size / 3, 1, 1);
  all.add(
      "onchip", [&] { ours.run(many_steps, all.stream, probe); },
      [&] {
        std::vector<float> now;
        for (const waves::cell& one : ground.read()) now.push_back(one.now);
        return now;
      });
  const std::vector<timing> times = all.best_times();
  ours.check();
  return times;
}

}  // namespace

std::vector<benchmark> stencil_cases() {
  std::vector<benchmark> all{{"heat-576x528", heat_by_hand<16, 3, 14, 4>},
                             {"heat-1152x1056", heat_by_hand<32, 3, 14, 8>},
                             {"heat-2016x1848", heat_by_hand<28, 6, 16, 12>},
                             {"heat-2304x2112", heat_by_hand<32, 6, 18, 12>},
                             {"heat-1001x999", [] { return heat(1001, 999); }}};
  const auto square = [](int size) { return detail::text(size, "x", size); };
  for (const int size : {64, 1000, 2048, 3000, 8192}) {
    all.push_back({"heat-" + square(size), [=] { return heat(size, size); }});
  }
  for (const int size : {512, 1000, 2048, 4096}) {
    all.push_back({"diffuse-f64-" + square(size), [=] {
                     return diffusion<double, 2, nine_points>(size, size,
                                                              [](variant_set<double>& /*all*/) {});
                   }});
    all.push_back({"wave-" + square(size), [=] { return wave(size); }});
  }
  for (const int size : {64, 1000, 4096}) {
    for (const unsigned steps : {1U, 2U, 4U, 8U, 16U}) {
      all.push_back({detail::text("short-", square(size), "-", steps),
                     [=] { return short_run(size, steps, false); }});
    }
    all.push_back({"apply-" + square(size), [=] { return short_run(size, 1, true); }});
  }
  all.push_back({"apply-4095x4095", [] { return short_run(4095, 1, true); }});
  return all;
}

}  // namespace onchip::benchmarks
