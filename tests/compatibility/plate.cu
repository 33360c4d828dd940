// Heats a plate of integer temperatures that wraps in x and has a fixed temperature above and
// below. Each cell has its own conductivity. The CPU repeats every step.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <onchip/stencil.cuh>
#include <vector>

constexpr int width = 72, height = 40, pitch = 80, edge = 100, probe_x = 30, probe_y = 17;
constexpr int traced_steps = 24, source_steps = 30, check_every = 10, max_steps = 2000;
constexpr std::size_t plate_bytes = sizeof(int) * pitch * height;
using plate = std::vector<int>;

struct conduct {
  __device__ int operator()(onchip::neighbourhood<int> u, onchip::neighbourhood<int> k,
                            int power) const {
    const int flow = k(-1, 0) * (u(-1, 0) - u(0, 0)) + k(1, 0) * (u(1, 0) - u(0, 0)) +
                     k(0, -1) * (u(0, -1) - u(0, 0)) + k(0, 1) * (u(0, 1) - u(0, 0));
    const bool heated = u.x == probe_x && u.y == probe_y && u.step < source_steps;
    return u(0, 0) + flow / 16 + (heated ? power : 0);
  }
};

struct difference {
  __device__ int operator()(int before, int after) const { return after - before; }
};

struct record {
  int* trace;
  __device__ void operator()(int, int, int step, int value) const { trace[step] = value; }
};

struct tally {
  int* sum;
  __device__ void operator()(int, int, int, int value) const { atomicAdd(sum, value); }
};

// Takes one step on the CPU, and returns the largest change. Conductivity is clamped in y.
int cpu_step(plate& u, const plate& k, int step, int power) {
  const plate old = u;
  const auto at = [](int x, int y) {
    return static_cast<std::size_t>(std::clamp(y, 0, height - 1) * pitch + (x + width) % width);
  };
  int largest = 0;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const auto from = [&](int nx, int ny) {
        return k[at(nx, ny)] * ((ny < 0 || ny >= height ? edge : old[at(nx, ny)]) - old[at(x, y)]);
      };
      const int flow = from(x - 1, y) + from(x + 1, y) + from(x, y - 1) + from(x, y + 1);
      const bool heated = x == probe_x && y == probe_y && step < source_steps;
      const int change = flow / 16 + (heated ? power : 0);
      u[at(x, y)] += change;
      largest = std::max(largest, std::abs(change));
    }
  }
  return largest;
}

int run_all(cudaStream_t stream, int* cells, int* conductivity, int* notes) {
  int failed = 0, step = 0;
  const auto require = [&](bool ok, const char* what) {
    if (!ok) std::printf("failed: %s\n", what), failed = 1;
  };
  const auto fetch = [&](const int* from, std::size_t n) {
    plate host(n);
    cudaMemcpyAsync(host.data(), from, n * sizeof(int), cudaMemcpyDefault, stream);
    require(cudaStreamSynchronize(stream) == cudaSuccess, "a copy to the host");
    return host;
  };
  // The padding of each row holds -1, and must stay so.
  plate u(pitch * height), k(pitch * height), trace;
  for (std::size_t i = 0; i < u.size(); ++i) {
    u[i] = i % pitch < width ? static_cast<int>(i * 7919 % 4001) : -1;
    k[i] = static_cast<int>(1 + (i + i / 7) % 3);
  }
  cudaMemcpyAsync(cells, u.data(), plate_bytes, cudaMemcpyDefault, stream);
  cudaMemcpyAsync(conductivity, k.data(), plate_bytes, cudaMemcpyDefault, stream);

  const int power = 500;
  onchip::stencil heat(
      onchip::field(cells, width, height, onchip::pitch_cells(pitch)), onchip::star<1>,
      {onchip::boundary::periodic, onchip::boundary::fixed, edge}, stream, conduct{},
      onchip::field(conductivity, width, height, onchip::pitch_cells(pitch)), power);
  heat.set_timeout(5);

  heat.run(traced_steps, stream, onchip::observe(record{notes}).within(probe_x, probe_y, 1, 1));
  require(heat.check().steps == traced_steps, "the steps of run");
  while (step < traced_steps) {
    cpu_step(u, k, step++, power);
    trace.push_back(u[probe_y * pitch + probe_x]);
  }
  require(fetch(cells, u.size()) == u, "run");
  require(fetch(notes, traced_steps) == trace, "the probe");

  // Continues under another plan, and adds up one row in every fourth step.
  heat.set_plan(onchip::stencil_method::streamed);
  onchip::stencil_plan plan = heat.plan();
  plan.steps_per_round = 2;
  heat.set_plan(plan);
  require(heat.plan().method == onchip::stencil_method::streamed, to_string(plan).c_str());
  require(heat.plan().steps_per_round == 2, "the changed plan");
  cudaMemsetAsync(notes, 0, sizeof(int), stream);
  heat.run(16, stream, onchip::observe(tally{notes}).within(0, 0, width, 1).every(4), step);
  heat.check();
  int sum = 0;
  while (step < traced_steps + 16) {
    cpu_step(u, k, step++, power);
    for (std::size_t x = 0; x < width && step % 4 == 0; ++x) sum += u[x];
  }
  require(fetch(cells, u.size()) == u, "run under a changed plan");
  require(fetch(notes, 1)[0] == sum, "the row's sum");

  // Runs under the planner's own choice until no cell changes by more than 1.
  heat.set_plan(onchip::plan_stencil(onchip::device::current(), heat.problem()));
  heat.run_until(max_steps, stream, onchip::converged(difference{}, 1).every(check_every), step);
  const onchip::stencil_outcome outcome = heat.check();
  int taken = 0, change = 0;
  do {
    for (int i = 0; i < check_every; ++i, ++taken) change = cpu_step(u, k, step++, power);
  } while (change > 1 && taken < max_steps);
  require(outcome.converged && outcome.change == change, "the convergence of run_until");
  require(outcome.steps == static_cast<unsigned>(taken), "the steps of run_until");
  require(fetch(cells, u.size()) == u, "run_until");
  return failed;
}

int main() {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) return 77;
  cudaStream_t stream;
  int *cells, *conductivity, *notes;
  if (cudaStreamCreate(&stream) || cudaMalloc(&cells, plate_bytes) ||
      cudaMalloc(&conductivity, plate_bytes) || cudaMalloc(&notes, traced_steps * sizeof(int)))
    return std::puts("failed: set-up"), 1;
  try {
    return run_all(stream, cells, conductivity, notes);
  } catch (const onchip::error& error) {
    std::printf("failed: %s\n", error.what());
    return 1;
  }
}
