// Every method matches the reference kernel bit for bit, from one cell to more than fits on chip.
#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

struct stencil_sizes : gpu_test, testing::WithParamInterface<boundary> {
  /// Returns how many methods had a plan.
  template <int Radius>
  int expect_reference_bits(int width, int height) {
    SCOPED_TRACE(testing::Message() << width << " x " << height << ", radius " << Radius);
    const auto edges = boundaries_of(GetParam(), GetParam(), 9.5F);
    const std::vector<float> start = random_cells<float>(width, height);
    const device_array<float> cells(start);
    onchip::stencil tested(onchip::field(cells.data(), width, height), onchip::star<Radius>, edges,
                           stream, smooth<Radius>{});
    std::vector<float> wanted = start;
    unsigned done = 0;
    int methods = 0;
    for (const unsigned steps : {0U, 1U, 7U, 100U}) {
      if (steps > unless_brief(100, 1)) break;
      wanted = reference_result(wanted, width, height, onchip::star<Radius>, edges,
                                smooth<Radius>{}, done, steps - done, stream);
      done = steps;
      methods = for_each_method(tested, [&] {
        refill(cells, start);
        tested.run(steps, stream);
        EXPECT_EQ(tested.check().steps, steps);
        EXPECT_TRUE(same_bits(cells.read(), wanted, width)) << steps << " steps";
      });
    }
    return methods;
  }

  /// A length that, with about 1,000 cells across, gives more cells than the device has registers.
  static int too_long() { return onchip::device::current().sm_count * 66; }
};

TEST_P(stencil_sizes, small_fields) {
  EXPECT_EQ(expect_reference_bits<1>(1, 1), 1);
  EXPECT_EQ(expect_reference_bits<4>(1, 1), 1);
  EXPECT_EQ(expect_reference_bits<1>(33, 31), 3);
  EXPECT_EQ(expect_reference_bits<4>(33, 31), 3);
}

TEST_P(stencil_sizes, one_column_and_one_row) {
  for (const auto& [width, height] : {std::pair(1, 1000), std::pair(1000, 1)}) {
    EXPECT_GE(expect_reference_bits<1>(width, height), 1);
    EXPECT_GE(expect_reference_bits<4>(width, height), 1);
  }
}

TEST_P(stencil_sizes, a_million_cells) {
  EXPECT_GE(expect_reference_bits<1>(1000, 1000), 1);
  EXPECT_GE(expect_reference_bits<4>(1000, 1000), 1);
}

#ifdef __CUDACC__  // a million cells are that many on the simulator's few SMs
TEST_P(stencil_sizes, several_waves_of_whole_patches) {
  EXPECT_GE(expect_reference_bits<1>(4096, 2048), 1);
}
#endif

TEST_P(stencil_sizes, a_field_that_does_not_fit) {
  const auto methods = testing::AnyOf(2, on_gpu_or_simulator(2, 3));  // it counts few registers
  EXPECT_THAT(expect_reference_bits<1>(1001, too_long()), methods);
  EXPECT_THAT(expect_reference_bits<4>(too_long(), 1001), methods);
}

INSTANTIATE_TEST_SUITE_P(all, stencil_sizes, testing::ValuesIn(every_boundary), name_of_boundary);

}  // namespace
}  // namespace stencil_support
