// Two chemicals react and diffuse on a torus, and form spots, stripes and mazes as the feed rate
// rises from left to right. Given a file name as its argument, the program saves a picture.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <onchip/stencil.cuh>

#include "device_array.cuh"
#include "gray_scott.cuh"
#include "picture.cuh"
#include "timing.cuh"

constexpr int across = 768;
constexpr unsigned checked_steps = 50;
constexpr unsigned pattern_steps = 10'000;

template <class Cell>
std::vector<float> plane_of(Cell cell) {
  std::vector<float> cells;
  cells.reserve(std::size_t{across} * across);
  for (int k = 0; k < across * across; ++k) cells.push_back(cell(k % across, k / across));
  return cells;
}

/// The CPU's stand-in for a neighbourhood.
struct on_torus {
  const float* cells;
  int x;
  int y;

  __host__ __device__ float operator()(int dx, int dy) const {
    return cells[(y + dy + across) % across * across + (x + dx + across) % across];
  }
};

struct chemicals {
  std::vector<float> u;
  std::vector<float> v;
  std::vector<float> feed;

  void run_on_the_gpu(unsigned steps, bool is_timed = false) {
    cudaStream_t stream = cudaStreamPerThread;
    const device_array<float> arrays[] = {device_array<float>(u), device_array<float>(v),
                                          device_array<float>(feed)};
    const auto field = [&](int k) { return onchip::field(arrays[k].data(), across, across); };
    onchip::stencil reaction(onchip::fields(field(0), field(1)), onchip::star<1>,
                             onchip::boundary::periodic, stream, gray_scott::react{},
                             onchip::pointwise(field(2)));
    reaction.run(steps, stream);
    reaction.check();
    u = arrays[0].read();
    v = arrays[1].read();
    if (is_timed) print_time("1,000 steps", stream, [&] { reaction.run(1000, stream); });
  }

  void step_on_the_cpu() {
    const auto next = [old = *this](int x, int y) {
      const auto around = [=](const std::vector<float>& plane) {
        return on_torus{plane.data(), x, y};
      };
      return gray_scott::react{}(around(old.u), around(old.v), around(old.feed)(0, 0));
    };
    u = plane_of([&](int x, int y) { return next(x, y).x; });
    v = plane_of([&](int x, int y) { return next(x, y).y; });
  }
};

/// A well-stirred mixture settles where U V = feed + kill, and feed (1 - U) = U V V.
bool settles_as_in_theory() {
  constexpr float feed = 0.07F;
  const auto uniform = [](float value) { return plane_of([=](int, int) { return value; }); };
  chemicals stirred{uniform(0.4F), uniform(0.3F), uniform(feed)};
  stirred.run_on_the_gpu(600);
  const double removal = feed + gray_scott::kill;
  const double u = (1 - std::sqrt(1 - 4 * removal * removal / feed)) / 2;
  return std::abs(stirred.u.back() - u) < 1e-4 && std::abs(stirred.v.front() - removal / u) < 1e-4;
}

int main(int argc, char** argv) try {
  const auto is_seed = [](int x, int y) { return (x + y / 48 * 17) % 48 < 8 && y % 48 < 8; };
  chemicals dish{
      plane_of([&](int x, int y) { return is_seed(x, y) ? 0.5F : 1.0F; }),
      plane_of([&](int x, int y) { return is_seed(x, y) ? 0.25F : 0.0F; }),
      plane_of([](int x, int /*y*/) { return 0.02F + 0.03F * static_cast<float>(x) / across; })};

  chemicals wanted = dish;
  for (unsigned step = 0; step < checked_steps; ++step) wanted.step_on_the_cpu();
  dish.run_on_the_gpu(checked_steps);
  const bool right = dish.u == wanted.u && dish.v == wanted.v && settles_as_in_theory();
  std::cout << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  dish.run_on_the_gpu(pattern_steps, true);
  if (argc > 1) save_picture(argv[1], dish.v, across, across);
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
