// A pulse rings in a metal box, by FDTD: three staggered fields, two phases, a source and a
// receiver. The peaks of the receiver's spectrum must be the box's resonant frequencies.
#include <algorithm>
#include <cmath>
#include <complex>
#include <iostream>
#include <onchip/stencil.cuh>

#include "device_array.cuh"
#include "timing.cuh"
#include "yee.cuh"

// The box, in cells. Ez lies on their corners, so it has one more column and row.
constexpr int nx = 150;
constexpr int ny = 2 * nx / 3;
constexpr std::size_t corners = std::size_t{nx + 1} * (ny + 1);
constexpr int steps = 100 * nx;
constexpr double tolerance = 0.001;  // relative
constexpr double pi = 3.141592653589793;

/// The frequency of the mode with `m` and `n` half waves, in cycles for each step.
double mode_frequency(double m, double n) { return yee::courant / 2 * std::hypot(m / nx, n / ny); }

/// Zero on the walls, which keeps Ez zero there.
std::vector<float> rates() {
  std::vector<float> all(corners);
  for (std::ptrdiff_t y = 1; y < ny; ++y)
    std::fill_n(all.begin() + y * (nx + 1) + 1, nx - 1, yee::courant);
  return all;
}

/// The derivative of a Gaussian, whose spectrum is widest around the first modes.
std::vector<float> pulse() {
  const double width = 1 / (2 * pi * mode_frequency(2, 1));
  std::vector<float> samples;
  for (int step = 0; step < 10 * width; ++step) {
    const double t = step / width - 5;
    samples.push_back(static_cast<float>(t * std::exp(-t * t / 2)));
  }
  return samples;
}

/// The frequencies up to `highest` at which the spectrum has a peak. A Blackman window keeps the
/// side lobes of the peaks below 1% of the largest.
std::vector<double> peaks_of(std::vector<float> trace, double highest) {
  for (std::size_t k = 0; k < trace.size(); ++k) {
    const double turn = 2 * pi * static_cast<double>(k) / steps;
    trace[k] *= static_cast<float>(0.42 - 0.5 * std::cos(turn) + 0.08 * std::cos(2 * turn));
  }
  const double spacing = highest * tolerance / 2;
  std::vector<double> spectrum;
  for (int k = 0; k * spacing < highest; ++k) {
    const std::complex<double> turn = std::polar(1.0, 2 * pi * k * spacing);
    std::complex<double> sum;
    for (const double sample : trace) sum = sum * turn + sample;
    spectrum.push_back(std::abs(sum));
  }
  const double floor = 0.01 * *std::max_element(spectrum.begin(), spectrum.end());
  std::vector<double> peaks;
  for (std::size_t k = 1; k + 1 < spectrum.size(); ++k) {
    if (spectrum[k] <= std::max({floor, spectrum[k - 1], spectrum[k + 1]})) continue;
    peaks.push_back(static_cast<double>(k) * spacing);
  }
  return peaks;
}

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<float> zeros(corners);
  const device_array<float> ez(zeros);
  const device_array<float> hx(zeros);
  const device_array<float> hy(zeros);
  const device_array<float> rate(rates());
  const device_array<float> signal(pulse());
  const device_array<float> trace(steps);

  using onchip::field;
  onchip::stencil box(onchip::fields(field(ez.data(), nx + 1, ny + 1), field(hx.data(), nx + 1, ny),
                                     field(hy.data(), nx, ny + 1)),
                      onchip::boundary::fixed, stream,
                      onchip::phase(onchip::writes<1, 2>, onchip::forward<1>, yee::update_h{}),
                      onchip::phase(onchip::writes<0>, onchip::backward<1>, yee::update_e{},
                                    onchip::pointwise(field(rate.data(), nx + 1, ny + 1))));
  const onchip::points antenna({{nx / 7, ny / 4}}, stream);
  const onchip::points probe({{4 * nx / 5, 7 * ny / 10}}, stream);
  const auto source = onchip::inject<0>(antenna, field(signal.data(), 1, pulse().size()));
  const auto receiver = onchip::record<0>(probe, field(trace.data(), 1, steps));
  box.run(steps, stream, source, receiver);
  box.check();

  constexpr int modes[][2] = {{1, 1}, {2, 1}, {1, 2}, {3, 1}, {2, 2}};
  const std::vector<double> peaks = peaks_of(trace.read(), 1.05 * mode_frequency(2, 2));
  std::cout << to_string(box.plan()) << '\n';
  bool right = peaks.size() == std::size(modes);
  for (std::size_t k = 0; right && k < peaks.size(); ++k) {
    const double exact = mode_frequency(modes[k][0], modes[k][1]);
    std::cout << "TM" << modes[k][0] << modes[k][1] << " rings at " << peaks[k]
              << " cycles a step, and in theory at " << exact << ".\n";
    right = std::abs(peaks[k] / exact - 1) < tolerance;
  }
  std::cout << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  print_time("1,000 steps", stream, [&] { box.run(1000, stream, source, receiver); });
  box.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
