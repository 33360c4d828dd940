// A lid drives the fluid in a square cavity at a Reynolds number of 100. The nine populations of a
// lattice Boltzmann model are the planes of one array. The steady flow is compared with tables I
// and II of Ghia, Ghia and Shin, Journal of Computational Physics 48 (1982), 387-411.
#include <algorithm>
#include <cmath>
#include <iostream>
#include <onchip/stencil.cuh>

#include "cavity.cuh"
#include "device_array.cuh"
#include "timing.cuh"

constexpr int across = 256;
constexpr int lid_passes = 30;        // the time to simulate, in which the flow settles
constexpr double tolerance = 0.0125;  // of the lid's speed
constexpr float lid_speed = 0.1F;
constexpr float viscosity = lid_speed * across / 100;
constexpr std::size_t cell_count = std::size_t{across} * across;

/// A velocity along a centre line, over that of the lid, at `place` 128ths from the bottom or left.
struct published {
  int place;
  double speed;
};

constexpr published ux_on_the_vertical[] = {
    {125, 0.84123}, {124, 0.78871}, {123, 0.73722}, {122, 0.68717}, {109, 0.23151},
    {94, 0.00332},  {79, -0.13641}, {64, -0.20581}, {58, -0.21090}, {36, -0.15662},
    {22, -0.10150}, {13, -0.06434}, {9, -0.04775},  {8, -0.04192},  {7, -0.03717}};

constexpr published uy_on_the_horizontal[] = {
    {124, -0.05906}, {123, -0.07391}, {122, -0.08864}, {121, -0.10313}, {116, -0.16914},
    {110, -0.22445}, {103, -0.24533}, {64, 0.05454},   {30, 0.17527},   {29, 0.17507},
    {20, 0.16077},   {12, 0.12317},   {10, 0.10890},   {9, 0.10091},    {8, 0.09233}};

struct save_velocity {
  float2* velocities;

  __device__ void operator()(int x, int y, unsigned /*step*/, const cavity::populations& f) const {
    const cavity::flow flow = cavity::flow_of(f);
    velocities[y * across + x] = {flow.ux / lid_speed, flow.uy / lid_speed};
  }
};

/// The centre line runs between two cells, and the walls are half a cell outside the field.
/// `speed(along, middle)` reads one cell.
template <class Speed>
double error_of(const published& known, Speed speed) {
  const double place = known.place / 128.0 * across - 0.5;
  const int first = std::min(static_cast<int>(place), across - 2);
  const auto on_the_line = [&](int k) {
    return (speed(k, across / 2 - 1) + speed(k, across / 2)) / 2.0;
  };
  const double part = place - first;
  return std::abs((1 - part) * on_the_line(first) + part * on_the_line(first + 1) - known.speed);
}

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  std::vector<float> at_rest;
  for (int q = 0; q < 9; ++q) at_rest.insert(at_rest.end(), cell_count, cavity::weight(q));
  const device_array<float> populations(at_rest);
  const device_array<float2> velocities(cell_count);

  onchip::stencil fluid(onchip::planes<9>(onchip::field(populations.data(), across, across)),
                        cavity::shapes, onchip::boundary::fixed, stream,
                        cavity::stream_and_collide(across, 1 / (3 * viscosity + 0.5F), lid_speed));
  constexpr auto steps = static_cast<unsigned>(lid_passes * across / lid_speed);
  const auto at_the_end = onchip::observe(save_velocity{velocities.data()}).every(steps);
  fluid.run(steps, stream, at_the_end);
  fluid.check();

  const std::vector<float2> got = velocities.read();
  const auto at = [&](int x, int y) { return *(got.begin() + std::ptrdiff_t{y} * across + x); };
  std::vector<double> errors;
  for (const published& known : ux_on_the_vertical) {
    errors.push_back(error_of(known, [&](int y, int x) { return at(x, y).x; }));
  }
  for (const published& known : uy_on_the_horizontal) {
    errors.push_back(error_of(known, [&](int x, int y) { return at(x, y).y; }));
  }
  std::cout << to_string(fluid.plan())
            << "\nThe velocities differ from the published ones by up to "
            << *std::max_element(errors.begin(), errors.end()) << " of the lid's.\n";
  const bool right =
      std::all_of(errors.begin(), errors.end(), [](double e) { return e < tolerance; });
  std::cout << (right ? "The result is right.\n" : "The result is wrong.\n");
  if (!right) return 1;

  print_time("1,000 steps", stream, [&] { fluid.run(1000, stream, at_the_end, 0); });
  fluid.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
