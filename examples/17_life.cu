// Conway's Game of Life on a torus. A glider moves one cell across and one down in four steps, so a
// field full of gliders returns to its initial state.
#include <cstdint>
#include <iostream>
#include <onchip/stencil.cuh>

#include "device_array.cuh"
#include "timing.cuh"

constexpr std::size_t across = 1000;

struct live_or_die {
  __device__ std::uint8_t operator()(onchip::neighbourhood<std::uint8_t> cell) const {
    int around = -cell(0, 0);
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) around += cell(dx, dy);
    }
    return (around | cell(0, 0)) == 3 ? 1 : 0;
  }
};

std::vector<std::uint8_t> gliders(std::size_t moved) {
  constexpr std::size_t shape[][2] = {{1, 0}, {2, 1}, {0, 2}, {1, 2}, {2, 2}};
  std::vector<std::uint8_t> cells(across * across);
  for (std::size_t top = 0; top < across; top += 10) {
    for (std::size_t left = 0; left <= top; left += 10) {
      for (const auto& [x, y] : shape)
        cells[(top + y + moved) % across * across + (left + x + moved) % across] = 1;
    }
  }
  return cells;
}

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const device_array<std::uint8_t> world(gliders(0));
  onchip::stencil life(onchip::field(world.data(), across, across), onchip::box<1>,
                       onchip::boundary::periodic, stream, live_or_die{});
  std::cout << to_string(life.plan()) << '\n';

  life.run(4 * 123, stream);
  bool right = world.read() == gliders(123);
  life.run(4 * (across - 123), stream);
  life.check();
  right &= world.read() == gliders(0);
  std::cout << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  print_time("1,000 generations", stream, [&] { life.run(1000, stream); });
  life.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
