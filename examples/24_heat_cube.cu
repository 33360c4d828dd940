// Heat spreads through a cube whose faces are held at 20 degrees: seven points in three dimensions.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <onchip/stencil.cuh>

#include "device_array.cuh"
#include "timing.cuh"

constexpr int across = 200;
constexpr unsigned steps = 1000;
constexpr float rate = 0.125F;  // diffusivity * dt / h^2, which must be at most 1 / 6

struct diffuse {
  __device__ float operator()(onchip::neighbourhood<float> u) const {
    const float around =
        (u(-1, 0, 0) + u(1, 0, 0)) + (u(0, -1, 0) + u(0, 1, 0)) + (u(0, 0, -1) + u(0, 0, 1));
    return fmaf(rate, around, (1 - 6 * rate) * u(0, 0, 0));
  }
};

/// A sine mode keeps its shape, and decays by the same factor in every step. This one has one half
/// wave along x, two along y and three along z.
std::vector<float> exact_cube(unsigned after_steps) {
  constexpr double k = 3.141592653589793 / (across + 1);
  const double decay = 1 - 2 * rate * (3 - std::cos(k) - std::cos(2 * k) - std::cos(3 * k));
  const double amplitude = 15 * std::pow(decay, after_steps);
  std::vector<float> cells;
  for (int z = 1; z <= across; ++z) {
    for (int y = 1; y <= across; ++y) {
      const double row = amplitude * std::sin(3 * k * z) * std::sin(2 * k * y);
      for (int x = 1; x <= across; ++x)
        cells.push_back(static_cast<float>(20 + row * std::sin(k * x)));
    }
  }
  return cells;
}

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const device_array<float> cube(exact_cube(0));

  onchip::stencil heat(onchip::volume(cube.data(), across, across, across), onchip::star<1>,
                       {onchip::boundary::fixed, 20.0F}, stream, diffuse{});
  heat.run(steps, stream);
  heat.check();

  const std::vector<float> got = cube.read();
  const std::vector<float> wanted = exact_cube(steps);
  const auto close = [](float a, float b) { return std::abs(a - b) < 0.001F; };
  const bool right = std::equal(got.begin(), got.end(), wanted.begin(), close);
  std::cout << to_string(heat.plan()) << '\n'
            << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  print_time("100 steps", stream, [&] { heat.run(100, stream); });
  heat.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
