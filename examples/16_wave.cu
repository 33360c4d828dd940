// A pulse travels through two layers of rock, and a probe records it and its echo. The cells are
// structs, the rock is a coefficient field, and the pulse is a table that the step's number
// indexes.
#include <algorithm>
#include <iostream>
#include <onchip/stencil.cuh>
#include <onchip/table.cuh>

#include "device_array.cuh"
#include "timing.cuh"
#include "wave.cuh"

constexpr int across = 400;
constexpr unsigned steps = 800;
constexpr waves::propagate model{150, 120};
constexpr int probe_x = 230;
constexpr int probe_y = 120;

struct record {
  float* trace;

  __device__ void operator()(int /*x*/, int /*y*/, unsigned step, waves::cell value) const {
    trace[step] = value.now;
  }
};

std::vector<float> trace_on_the_cpu(const std::vector<float>& reach,
                                    const std::vector<float>& pulse) {
  std::vector<float> now(reach.size());
  std::vector<float> other(reach.size());
  const auto index = [](int x, int y) {
    return static_cast<std::size_t>(y) * across + static_cast<std::size_t>(x);
  };
  const auto at = [&](int x, int y) {
    return now[index(std::clamp(x, 0, across - 1), std::clamp(y, 0, across - 1))];
  };
  std::vector<float> trace;
  for (std::size_t step = 0; step < steps; ++step) {
    for (int y = 0; y < across; ++y) {
      for (int x = 0; x < across; ++x) {
        const float around = (at(x, y - 1) + at(x, y + 1)) + (at(x - 1, y) + at(x + 1, y));
        other[index(x, y)] = waves::next(at(x, y), other[index(x, y)], around, reach[index(x, y)]);
      }
    }
    other[index(model.source_x, model.source_y)] += pulse[std::min(step, pulse.size() - 1)];
    now.swap(other);
    trace.push_back(at(probe_x, probe_y));
  }
  return trace;
}

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<float> layers = waves::two_layers(across, across);
  const device_array<float> rock(layers);
  const device_array<waves::cell> ground(std::vector<waves::cell>(layers.size()));
  const onchip::table<float> pulse(waves::ricker_pulse(), stream);
  const device_array<float> trace(steps);

  onchip::stencil wave(
      onchip::field(ground.data(), across, across), onchip::star<1>, onchip::boundary::clamped,
      stream, model, onchip::field(rock.data(), across, across), pulse.in<onchip::place::shared>());
  const auto probe = onchip::observe(record{trace.data()}).within(probe_x, probe_y, 1, 1);
  wave.run(steps, stream, probe);
  wave.check();

  const std::vector<float> heard = trace.read();
  std::cout << to_string(wave.plan()) << "\nThe pulse reaches the probe in step "
            << std::max_element(heard.begin(), heard.end()) - heard.begin() << ".\n";
  const bool right = heard == trace_on_the_cpu(layers, waves::ricker_pulse());
  std::cout << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  print_time("800 steps", stream, [&] { wave.run(steps, stream, probe); });
  wave.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
