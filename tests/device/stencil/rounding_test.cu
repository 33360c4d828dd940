// An update that ends in a product is rounded before the next one adds it, under every plan.
#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

struct mean_of_seven {
  __device__ float operator()(neighbourhood<float> u) const {
    return (u(0, 0, 0) + u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) +
            u(0, 0, 1)) *
           (1.0F / 7);
  }
};

struct mean_of_two {
  __device__ float operator()(float a, float b) const { return (a + b) * 0.49F; }
};

struct mean_of_four {
  __device__ float operator()(float a, neighbourhood<float> b) const {
    return (a + b(0, 0) + b(-1, 0) + b(0, -1)) * 0.26F;
  }
};

/// Adds to the value that it sees, which the compiler could contract too.
struct offset_observer {
  unsigned* sum;

  __device__ void operator()(int /*x*/, int /*y*/, int /*z*/, unsigned /*step*/, float cell) const {
    atomicAdd(sum, __float_as_uint(cell + 0.1F));
  }
};

struct rounding : gpu_test, random_choices {
  static constexpr int3 size{64, 48, 30};

  const std::vector<float> start = random_cells<float>(count_of(size), 1);
  const device_array<float> cells{start};

  /// `run()` returns a sum of its own.
  template <class Stencil, class Run>
  void expect_the_same_bits(Stencil& tested, Run run) {
    std::vector<std::pair<unsigned, std::vector<float>>> results;
    for (int trial = 0; trial < 30; ++trial) {
      const auto method = trial == 0 ? stencil_method::per_step : stencil_method::streamed;
      do {
        ASSERT_TRUE(take_a_random_plan(tested, method));
      } while (trial % 2 == 1 && tested.plan().steps_per_round != 4);
      refill(cells, start);
      const unsigned sum = run();
      results.emplace_back(sum, cells.read());
      ASSERT_TRUE(results.back() == results[0]) << to_string(tested.plan());
    }
  }
};

TEST_F(rounding, between_the_steps_of_a_pipeline_and_before_an_observer) {
  onchip::stencil tested(onchip::volume(cells.data(), size.x, size.y, size.z), onchip::star<1>,
                         boundary::fixed, stream, mean_of_seven{});
  expect_the_same_bits(tested, [&] { return tested.run(8, stream), 0U; });
  expect_the_same_bits(tested, [&] {
    const device_array<unsigned> sum(std::vector{0U});
    tested.run(8, stream, onchip::observe(offset_observer{sum.data()}));
    return sum.read()[0];
  });
}

TEST_F(rounding, between_phases) {
  using onchip::phase, onchip::writes;
  const onchip::field a(cells.data(), 96, 96);
  onchip::stencil tested(onchip::fields(a, onchip::field(a.row(96), 96, 96)), boundary::periodic,
                         stream, phase(writes<1>, onchip::star<0>, mean_of_two{}),
                         phase(writes<0>, onchip::backward<1>, mean_of_four{}),
                         phase(writes<1>, onchip::star<0>, mean_of_two{}));
  expect_the_same_bits(tested, [&] { return tested.run(8, stream), 0U; });
}

}  // namespace
}  // namespace stencil_support
