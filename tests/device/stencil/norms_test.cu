// The norms of `run_until`: their values, and that no plan changes a bit of them.
#include <cmath>
#include <limits>

#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

using onchip::norm;

struct jacobi {
  __device__ double operator()(neighbourhood<double> u, double source) const {
    return (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1) + source) / 4;
  }
};

struct poisson_residual {
  __device__ double operator()(neighbourhood<double> u, double source) const {
    return jacobi{}(u, source) - u(0, 0);
  }
};

struct cell_after {
  __device__ double operator()(double cell, double /*source*/) const { return cell; }
};

/// A row is longer than one segment of the sum.
struct norms : gpu_test, random_choices {
  static constexpr int width = 1031;
  static constexpr int height = 9;

  std::vector<double> start = random_cells<double>(width, height);
  const std::vector<double> sources = random_cells<double>(width, height, 2);
  const device_array<double> cells{start};
  const device_array<double> source_cells{sources};
  onchip::stencil<double, onchip::star_t<1>, jacobi, onchip::pointwise_t<double>> tested{
      onchip::field(cells.data(), width, height),
      onchip::star<1>,
      boundary::fixed,
      stream,
      jacobi{},
      onchip::pointwise(onchip::field(source_cells.data(), width, height))};

  onchip::stencil_outcome solve(unsigned steps, norm kind, double tolerance = 0) {
    const auto goal = onchip::converged(onchip::residual(poisson_residual{}), tolerance);
    refill(cells, start);
    tested.run_until(steps, stream,
                     goal.in(kind).every(2).relative_to(onchip::residual(cell_after{})));
    return tested.check();
  }

  /// The norm of the residual over that of the cells, for the field as it is now.
  [[nodiscard]] double ratio_on_the_host(norm kind) const {
    const std::vector<double> u = cells.read();
    const auto index = [](int x, int y) {
      return static_cast<std::size_t>(std::ptrdiff_t{y} * width + x);
    };
    const auto at = [&](int x, int y) {
      return x < 0 || x >= width || y < 0 || y >= height ? 0 : u[index(x, y)];
    };
    const auto norm_of = [&](auto term) {
      long double sum = 0;
      for (int k = 0; k < width * height; ++k) {
        const long double size = std::abs(term(k % width, k / width));
        sum = kind == norm::maximum ? std::max(sum, size)
                                    : sum + (kind == norm::l1 ? size : size * size);
      }
      return static_cast<double>(kind == norm::l2 ? std::sqrt(sum) : sum);
    };
    const auto residual = [&](int x, int y) {
      const double around = at(x - 1, y) + at(x + 1, y) + at(x, y - 1) + at(x, y + 1);
      return (around + sources[index(x, y)]) / 4 - at(x, y);
    };
    return norm_of(residual) / norm_of(at);
  }

  /// Blocks of part of a warp, of a warp and a part, and of whole warps.
  [[nodiscard]] std::vector<onchip::stencil_plan> plans() const {
    const auto patch = onchip::detail::profile_in(tested.problem()).kernels[0].patch;
    return {{stencil_method::per_step},
            {stencil_method::streamed, patch.width, patch.height, 7, 2, 1},
            {stencil_method::streamed, patch.width, patch.height, 23, 2, 2}};
  }
};

TEST_F(norms, have_the_hosts_values_and_the_same_bits_in_every_plan) {
  // Terms of very different sizes, whose floating-point sum would depend on the order.
  for (double& cell : start) cell = std::ldexp(cell / 3, from_to(-20, 20));
  for (const norm kind : {norm::maximum, norm::l1, norm::l2}) {
    std::vector<double> changes;
    for (const auto& plan : plans()) {
      tested.set_plan(plan);
      changes.push_back(solve(1, kind).change);
    }
    EXPECT_THAT(changes, testing::Each(changes[0]));
    EXPECT_NEAR(changes[0], ratio_on_the_host(kind), changes[0] * 1e-14);
  }
}

TEST_F(norms, stop_every_plan_at_the_step_that_reaches_the_tolerance) {
  const double reached = solve(4, norm::l2).change;
  for (const auto& plan : plans()) {
    tested.set_plan(plan);
    const onchip::stencil_outcome outcome = solve(1000, norm::l2, reached);
    EXPECT_TRUE(outcome.converged);
    EXPECT_EQ(outcome.steps, 4);
  }
  EXPECT_EQ(solve(1000, norm::l2, std::nextafter(reached, 0)).steps, 6);
}

TEST_F(norms, never_take_a_nan_or_an_infinity_for_convergence) {
  for (const double broken : {std::nan(""), std::numeric_limits<double>::infinity()}) {
    start[5000] = broken;
    for (const norm kind : {norm::maximum, norm::l1, norm::l2}) {
      EXPECT_FALSE(solve(1, kind, 1e300).converged);
    }
  }
}

TEST_F(norms, never_take_squares_that_underflow_for_convergence) {
  for (double& cell : start) cell = std::ldexp(cell + 1, -600);
  refill(source_cells, std::vector<double>(sources.size()));
  EXPECT_FALSE(solve(1, norm::l2, 1e-6).converged);
}

struct sums_exactly {
  __device__ void operator()(const double* terms, std::size_t count, onchip::detail::exact_sum* sum,
                             double* total) const {
    sum->clear();
    __syncthreads();
    onchip::detail::exact_sum::partial own(*sum);
    for (unsigned k = threadIdx.x; k < count; k += blockDim.x) own.add(terms[k]);
    own.flush();
    __syncthreads();
    if (threadIdx.x == 0) *total = sum->total();
  }
};

TEST_F(norms, add_terms_of_any_size_exactly) {
  const device_array<onchip::detail::exact_sum> sum(1);
  const device_array<double> total(1);
  const auto sum_of = [&](const std::vector<double>& terms) {
    const device_array<double> given(terms);
    onchip::launch({1, 2, stream}, sums_exactly{}, given.data(), terms.size(), sum.data(),
                   total.data());
    return total.read()[0];
  };
  constexpr double least = std::numeric_limits<double>::denorm_min();
  constexpr double most = std::numeric_limits<double>::max();
  EXPECT_EQ(sum_of({0, 0}), 0);
  EXPECT_EQ(sum_of({least, 2 * least}), 3 * least);
  EXPECT_EQ(sum_of({most / 2, most / 2}), most);
  EXPECT_EQ(sum_of({most, most}), std::numeric_limits<double>::infinity());
  for (int exponent = -1020; exponent < 1020; exponent += 97) {
    const auto scaled = [=](double value) { return std::ldexp(value, exponent); };
    EXPECT_EQ(sum_of({scaled(1), scaled(0x1p-53), scaled(0x1p-53)}), scaled(1 + 0x1p-52));
  }
}

}  // namespace
}  // namespace stencil_support
