// Solves a Poisson problem to a tolerance in one launch. The CPU writes the matrix into a state,
// and the solver in cg.cuh reads it from shared memory in every iteration.
#include <iostream>

#include "cg.cuh"
#include "device_array.cuh"
#include "timing.cuh"

int main() try {
  cudaStream_t stream = cudaStreamPerThread;
  const auto gpu = onchip::device::current();
  // The largest square with one block on each SM. Its rows take about 48 KB of shared memory.
  constexpr unsigned rows_per_block = 1024;
  const auto side = static_cast<unsigned>(std::sqrt(gpu.sm_count * double{rows_per_block}));
  const cg::system problem = cg::poisson(side);
  cg::matrix a = cg::matrix_of(problem, rows_per_block, stream);

  const float tolerance = 1e-3F;
  const device_array<float> b(problem.b);
  const device_array<float> x(problem.b.size());
  const device_array<unsigned> iterations(1);
  const cg::solver<rows_per_block> how{b.data(),  x.data(), side * side,
                                       tolerance, 10'000,   iterations.data()};
  cg::solve(a, problem.band, how, stream);
  a.check();

  const double residual = problem.residual(x.read());
  std::cout << side * side << " unknowns, " << iterations.read()[0] << " iterations, residual "
            << residual << '\n';
  if (!(residual < 1.25 * tolerance))
    return 1;  // rounding makes the true residual differ from the solver's
  print_time("one solve", stream, [&] { cg::solve(a, problem.band, how, stream); });
  a.check();
  return 0;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
