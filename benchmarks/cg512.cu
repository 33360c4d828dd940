// Conjugate gradients on a 512 x 512 Poisson matrix: the solver of the example, beside a graph of
// three fused kernels for each iteration.
#include <onchip/detail/runtime/stopwatch.hpp>

#include "block_sum.cuh"
#include "cg.cuh"
#include "device_array.cuh"
#include "graph.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {
namespace {

constexpr unsigned side = 512;
constexpr unsigned rows = side * side;
constexpr unsigned rows_per_block = 2048;
constexpr int graph_iterations = 600;

struct vectors {
  const int *start, *column;
  const float *value, *b;
  float *x, *r, *p, *ap;
  float* dots;  // r.r and p.Ap of each iteration
};

__global__ void multiply(vectors s, int i) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int k = s.start[row]; k < s.start[row + 1]; ++k) sum += s.value[k] * s.p[s.column[k]];
  s.ap[row] = sum;
  sum = block_sum(sum * s.p[row]);
  if (threadIdx.x == 0) atomicAdd(&s.dots[2 * i + 1], sum);
}

// Iteration -1 sets up x, r and p.

__global__ void advance(vectors s, int i) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const int at = 2 * i;
  const float alpha = i < 0 ? 0 : s.dots[at] / s.dots[at + 1];
  s.x[row] = i < 0 ? 0 : s.x[row] + alpha * s.p[row];
  const float r = s.r[row] = i < 0 ? s.b[row] : s.r[row] - alpha * s.ap[row];
  const float sum = block_sum(r * r);
  if (threadIdx.x == 0) atomicAdd(&s.dots[at + 2], sum);
}

__global__ void turn(vectors s, int i) {
  const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
  const int at = 2 * i;
  s.p[row] = s.r[row] + (i < 0 ? 0 : s.dots[at + 2] / s.dots[at] * s.p[row]);
}

}  // namespace

std::vector<timing> cg512() {
  cudaStream_t stream = cudaStreamPerThread;
  const detail::stopwatch watch(stream);
  const cg::system problem = cg::poisson(side);
  const device_array<int> start({problem.start.begin(), problem.start.end()});
  const device_array<int> column({problem.column.begin(), problem.column.end()});
  const device_array<float> value(problem.value);
  const device_array<float> b(problem.b);
  const device_array<float> x(rows);
  const device_array<float> r(rows);
  const device_array<float> p(rows);
  const device_array<float> ap(rows);
  constexpr std::size_t dot_count = 2 * graph_iterations + 2;
  const device_array<float> dots(dot_count);
  const vectors s{start.data(), column.data(), value.data(), b.data(),   x.data(),
                  r.data(),     p.data(),      ap.data(),    dots.data()};
  const auto residual_of = [&](const auto& run) {
    x.poison();
    run();
    return problem.residual(x.read());
  };

  std::vector<contender> contenders;
  double target = 1;
  for (const unsigned threads : {256U, 512U, 1024U}) {
    const auto replay = graph_of(stream, [&] {
      cuda_check(cudaMemsetAsync(s.dots, 0, dot_count * sizeof(float), stream));
      for (int i = -1; i < graph_iterations; ++i) {
        if (i >= 0) multiply<<<rows / threads, threads, 0, stream>>>(s, i);
        advance<<<rows / threads, threads, 0, stream>>>(s, i);
        turn<<<rows / threads, threads, 0, stream>>>(s, i);
      }
    });
    const double reached = residual_of(replay);
    if (!(reached < 5e-3)) throw std::runtime_error("cg-512: the graph does not converge");
    target = std::min(target, reached);
    contenders.push_back({"graph", [&watch, replay] { return watch.seconds(replay); }});
  }

  // As many iterations as the graph makes, and more if the true residual is then still larger.
  cg::matrix a = cg::matrix_of(problem, rows_per_block, stream);
  const device_array<unsigned> iterations(1);
  cg::solver<rows_per_block> how{b.data(), x.data(), rows, 0, graph_iterations, iterations.data()};
  const auto solve = [&] { cg::solve(a, problem.band, how, stream); };
  while (!(residual_of(solve) <= target)) {
    a.check();
    if (++how.cap > 2 * graph_iterations) throw std::runtime_error("cg-512: no convergence");
  }
  contenders.push_back({"onchip", [&] { return watch.seconds(solve); }});

  const std::vector<timing> times = medians(contenders, 7);
  a.check();
  const double best_graph = std::min({times[0].seconds, times[1].seconds, times[2].seconds});
  return {{"onchip", times[3].seconds, iterations.read()[0]},
          {"graph", best_graph, graph_iterations}};
}

}  // namespace onchip::benchmarks
