// A tabulated equation of state in doubles. Each cell's pressure takes two searches, for its
// density and its temperature, and a bilinear read. The three tables are tuned together.
#include <cmath>
#include <iostream>
#include <onchip/sorted_table.cuh>
#include <onchip/tuner.cuh>
#include <random>

#include "device_array.cuh"
#include "timing.cuh"

constexpr unsigned cells = 1 << 24;
constexpr unsigned density_points = 160;
constexpr unsigned temperature_points = 128;

/// An ideal gas with radiation, in units that make both constants 1.
double exact_pressure(double density, double temperature) {
  return density * temperature + std::pow(temperature, 4) / 3;
}

/// From 0.001 to 1,000, logarithmically, with the points closer together around 1.
double grid_point(double fraction) {
  const double centred = 2 * fraction - 1;
  return std::pow(10, 1.5 * centred * (1 + centred * centred));
}

std::vector<double> make_grid(unsigned points) {
  std::vector<double> grid(points);
  for (unsigned i = 0; i < points; ++i) grid[i] = grid_point(i / (points - 1.0));
  return grid;
}

/// The interval that holds `value`, or the nearest one, and the position within it from 0 to 1.
struct interval {
  unsigned first;
  double fraction;
};

template <class Grid>
__device__ interval locate(const Grid& grid, double value) {
  const unsigned above = grid.upper_bound(value);
  const unsigned first = above == 0 ? 0 : above == grid.size() ? above - 2 : above - 1;
  return {first, (value - grid[first]) / (grid[first + 1] - grid[first])};
}

struct look_up_pressures {
  template <class Densities, class Temperatures, class Table>
  __device__ void operator()(Densities densities, Temperatures temperatures, Table table,
                             const double2* states, double* pressures) const {
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < cells;
         i += gridDim.x * blockDim.x) {
      const double2 state = states[i];
      const auto [row, u] = locate(densities, state.x);
      const auto [column, v] = locate(temperatures, state.y);
      const unsigned at = row * temperature_points + column;
      const unsigned next = at + temperature_points;
      const double low = fma(v, table[at + 1] - table[at], table[at]);
      const double high = fma(v, table[next + 1] - table[next], table[next]);
      pressures[i] = fma(u, high - low, low);
    }
  }
};

/// The baseline: with this in place of a sorted table, the same functor is a plain kernel.
template <unsigned Size>
struct plain_grid {
  const double* __restrict__ points;

  __device__ static unsigned size() { return Size; }
  __device__ double operator[](unsigned i) const { return points[i]; }

  [[nodiscard]] __device__ unsigned upper_bound(double value) const {
    unsigned at = 0;
#pragma unroll
    for (unsigned count = Size; count > 1; count -= count / 2) {
      at += points[at + count / 2] <= value ? count / 2 : 0;
    }
    return at + (points[at] <= value ? 1 : 0);
  }
};

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const std::vector<double> rows = make_grid(density_points);
  const std::vector<double> columns = make_grid(temperature_points);
  std::vector<double> entries;
  for (const double density : rows) {
    for (const double temperature : columns)
      entries.push_back(exact_pressure(density, temperature));
  }
  const onchip::sorted_table<double> densities(rows, stream);
  const onchip::sorted_table<double> temperatures(columns, stream);
  const onchip::table<double> table(entries, stream);

  std::mt19937 random(1);
  std::uniform_real_distribution<double> fraction;
  std::vector<double2> random_states(cells);
  for (double2& state : random_states)
    state = {grid_point(fraction(random)), grid_point(fraction(random))};
  const device_array<double2> states(random_states);
  const device_array<double> pressures(cells);

  const auto run = [&](auto... tables) {
    onchip::launch({onchip::one_wave, 1024, stream}, look_up_pressures{}, tables..., states.data(),
                   pressures.data());
  };
  const auto plain = [&] {
    run(plain_grid<density_points>{densities.data()},
        plain_grid<temperature_points>{temperatures.data()}, table.data());
  };
  onchip::tuner tuner;
  const auto tuned = [&] {
    tuner(onchip::together(densities, temperatures, table), cells, stream, run);
  };

  plain();
  const std::vector<double> expected = pressures.read();
  pressures.poison();
  do {
    tuned();
    cuda_check(cudaStreamSynchronize(stream));
  } while (!tuner.is_settled(cells));
  bool right = pressures.read() == expected;
  for (unsigned i = 0; i < cells; i += 101) {  // the grid is coarse where the fourth power is steep
    right &=
        std::fabs(expected[i] / exact_pressure(random_states[i].x, random_states[i].y) - 1) < 0.15;
  }

  std::cout << tuner.report(cells);
  print_time("plain kernel", stream, plain);
  print_time("tuned", stream, tuned);
  std::cout << (right ? "The pressures equal the plain kernel's.\n" : "A pressure is wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
