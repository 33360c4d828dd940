// A seismic shot over three layers of rock, with a Ricker source and a line of receivers. The
// program first checks a shot in a uniform medium against the analytic solution.
//
//   25_seismic_shot [PICTURE [TRACES]]
//
// PICTURE gets the gather, with time running down. TRACES is for scripts/compare_with_devito.py.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <onchip/stencil.cuh>

#include "acoustic.cuh"
#include "device_array.cuh"
#include "picture.cuh"
#include "timing.cuh"

constexpr double spacing = 10;                       // h, in metres
constexpr double time_step = 0.001;                  // dt, in seconds
constexpr double peak_frequency = 15;                // in hertz
constexpr double velocities[] = {1500, 2400, 3600};  // in metres a second, from the top down
constexpr double pi = 3.141592653589793;

struct survey {
  int3 size;      // in cells, with z pointing down
  int thickness;  // of the damping layer, which is part of the size
  int steps;
  std::vector<double> velocity;  // of each slice
  int3 source;
  std::vector<int3> receivers;
};

/// The wavelet peaks one period after time 0.
double ricker(double time) {
  const double square = std::pow(pi * (peak_frequency * time - 1), 2);
  return (1 - 2 * square) * std::exp(-square);
}

float courant2(double velocity) {
  return static_cast<float>(std::pow(velocity * time_step / spacing, 2));
}

/// Returns the traces: a column for each receiver, and a row for each of the times dt, 2 dt, ...
std::vector<float> shoot(const survey& shot, bool is_timed = false) {
  const int3 size = shot.size;
  std::vector<float> model;
  for (const double velocity : shot.velocity)
    model.insert(model.end(), static_cast<std::size_t>(size.x) * size.y, courant2(velocity));

  // A point source has the density 1 / h^3 in its cell, and a step multiplies that by (v dt)^2.
  const double scale = courant2(shot.velocity[shot.source.z]) / spacing;
  std::vector<float> wavelet(shot.steps);
  for (int step = 0; step < shot.steps; ++step)
    wavelet[step] = static_cast<float>(scale * ricker(step * time_step));

  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<float> zeros(model.size());
  const device_array<float> now(zeros);
  const device_array<float> before(zeros);
  const device_array<float> medium(model);
  const device_array<float> signal(wavelet);
  const device_array<float> traces(shot.receivers.size() * shot.steps);

  const auto volume = [&](const device_array<float>& cells) {
    return onchip::volume(cells.data(), size.x, size.y, size.z);
  };
  onchip::stencil wave(onchip::fields(volume(now), volume(before)), onchip::star<4>,
                       onchip::boundary::fixed, stream, acoustic::propagate{{size, shot.thickness}},
                       onchip::pointwise(volume(medium)));
  const onchip::points gun({shot.source}, stream);
  const onchip::points line(shot.receivers, stream);
  const auto source = onchip::inject<0>(gun, onchip::field(signal.data(), 1, shot.steps));
  const auto receivers =
      onchip::record<0>(line, onchip::field(traces.data(), line.size(), shot.steps));
  wave.run(shot.steps, stream, source, receivers);
  wave.check();
  std::vector<float> recorded = traces.read();

  if (is_timed) {
    std::cout << to_string(wave.plan()) << '\n';
    print_time("100 steps", stream, [&] { wave.run(100, stream, source, receivers); });
    wave.check();
  }
  return recorded;
}

/// In a uniform medium, a receiver at the distance r records ricker(t - r / v) / (4 pi r). Returns
/// the relative L2 error of a shot that ends before the faces' echoes arrive.
double error_in_a_uniform_medium() {
  constexpr int offset = 12;
  constexpr int middle = offset + 12;
  constexpr double velocity = velocities[0];
  const auto at = [](int x, int y, int z) { return int3{middle + x, middle + y, middle + z}; };
  const survey shot{
      at(middle, middle, middle),
      0,
      static_cast<int>((offset * spacing / velocity + 2 / peak_frequency) / time_step),
      std::vector<double>(std::size_t{2} * middle, velocity),
      at(0, 0, 0),
      {at(offset, 0, 0), at(0, -offset, 0), at(0, 0, offset),
       at(-offset / 2, offset / 2, -offset / 2)}};
  const std::vector<float> traces = shoot(shot);

  double error = 0;
  double norm = 0;
  auto sample = traces.begin();
  for (int step = 1; step <= shot.steps; ++step) {
    for (const int3 cell : shot.receivers) {
      const double r = spacing * std::hypot(cell.x - middle, cell.y - middle, cell.z - middle);
      const double exact = ricker(step * time_step - r / velocity) / (4 * pi * r);
      error += std::pow(*sample++ - exact, 2);
      norm += exact * exact;
    }
  }
  return std::sqrt(error / norm);
}

/// The three layers share the interior's depth equally. The source and the receivers lie just below
/// the damping layer, on a line along x.
survey layered_survey(int3 size, int thickness, int steps) {
  survey shot{size, thickness, steps, {}, {size.x / 3, size.y / 2, thickness + 2}, {}};
  for (int z = 0; z < size.z; ++z) {
    const int layer = 3 * (z - thickness) / (size.z - 2 * thickness);
    shot.velocity.push_back(velocities[std::clamp(layer, 0, 2)]);
  }
  for (int x = thickness; x < size.x - thickness; ++x)
    shot.receivers.push_back({x, shot.source.y, shot.source.z});
  return shot;
}

/// A gain that grows with time makes up for spreading, so that the direct wave peaks at 1. Clipping
/// it brings out the reflections.
void save_gather(const char* name, const survey& shot, std::vector<float> traces) {
  auto sample = traces.begin();
  for (int step = 1; step <= shot.steps; ++step) {
    const auto gain = static_cast<float>(4 * pi * velocities[0] * step * time_step);
    for (std::size_t k = 0; k < shot.receivers.size(); ++k, ++sample)
      *sample = std::clamp(gain * *sample, -0.3F, 0.3F);
  }
  save_picture(name, traces, static_cast<int>(shot.receivers.size()), shot.steps);
}

/// Writes a line with the size and the damping layer's thickness, then a line for each step.
void save_traces(const char* name, const survey& shot, const std::vector<float>& traces) {
  std::ofstream file(name);
  file << shot.size.x << ' ' << shot.size.y << ' ' << shot.size.z << ' ' << shot.thickness;
  file.precision(9);
  for (std::size_t k = 0; k < traces.size(); ++k)
    file << (k % shot.receivers.size() == 0 ? '\n' : ' ') << traces[k];
  if (!(file << '\n' << std::flush)) throw std::runtime_error(std::string("cannot write ") + name);
}

int main(int argc, char** argv) try {
  if (argc > 3 || std::any_of(argv + 1, argv + argc, [](const char* name) { return *name == '-'; }))
    throw std::invalid_argument("usage: 25_seismic_shot [PICTURE [TRACES]]");

  const double error = error_in_a_uniform_medium();
  const bool right = error < 0.008;
  std::cout << "In a uniform medium, the relative L2 error is " << error << ".\n"
            << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  const survey shot = layered_survey({256, 96, 144}, 24, 1000);
  const std::vector<float> traces = shoot(shot, true);
  if (argc > 1) save_gather(argv[1], shot, traces);
  if (argc > 2) save_traces(argv[2], shot, traces);
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
