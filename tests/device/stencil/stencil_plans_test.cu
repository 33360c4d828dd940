// Random plans on random fields, for cells and shapes of every kind.
#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

/// A cell with several members, each of which depends on all members of the input cells.
template <class Part, int Parts>
struct record {
  Part parts[Parts];

  record() = default;

  __host__ __device__ explicit record(unsigned seed) {
    for (Part& part : parts) part = static_cast<Part>((seed = seed * 69069 + 1) >> 16);
  }

  __device__ explicit operator unsigned() const {
    unsigned sum = 0;
    for (const Part part : parts) sum = sum * 5 + static_cast<unsigned>(part);
    return sum;
  }
};

struct stencil_plans : gpu_test, random_choices {
  template <class T, class Shape>
  void expect_reference_bits(Shape shape, int least_tiled_runs = 4) {
    using update = scramble<T, Shape::radius, Shape::corners>;
    int runs[4] = {};
    for (unsigned trial = 0; trial < 24; ++trial) {
      // The first fields are smaller than most shapes. Later, half the widths are whole chunks.
      const int most = trial < 4 ? static_cast<int>(trial) + 1 : 56;
      const int width = trial % 2 == 0 || trial < 4 ? from_to(1, most) : 4 * from_to(2, 14);
      const int height = from_to(trial < 8 ? 1 : 14, most);
      const int pitch = width + (trial % 4 == 1 ? 4 : 1) * from_to(0, 2);
      const int offset = trial % 5 == 4 ? 1 : 0;
      const boundary across = any_boundary();
      const auto edges = boundaries_of(across, any_boundary(), static_cast<T>(77U));
      const auto first = static_cast<unsigned>(from_to(0, 1000));
      const auto steps = static_cast<unsigned>(from_to(1, 9));
      SCOPED_TRACE(testing::Message()
                   << "trial " << trial << ": " << width << " x " << height << ", boundaries "
                   << +static_cast<unsigned char>(edges.x) << +static_cast<unsigned char>(edges.y)
                   << ", " << steps << " steps");

      // The padding between rows is random, and must not change.
      const auto spread = [&](const std::vector<T>& dense) {
        std::vector<T> pitched = random_cells<T>(offset + pitch * height, 1, 99);
        for (int y = 0; y < height; ++y) {
          std::copy_n(dense.begin() + y * width, width, pitched.begin() + offset + y * pitch);
        }
        return pitched;
      };
      const std::vector<T> dense = random_cells<T>(width, height, trial);
      const std::vector<T> start = spread(dense);
      const std::vector<T> wanted = spread(
          reference_result(dense, width, height, shape, edges, update{}, first, steps, stream));
      const device_array<T> cells(start);
      onchip::stencil tested(
          onchip::field(cells.data() + offset, width, height, onchip::pitch_cells(pitch)), shape,
          edges, stream, update{});
      for (const auto method : every_method) {
        if (!take_a_random_plan(tested, method)) continue;
        refill(cells, start);
        tested.run(steps, stream, first);
        tested.check();
        ASSERT_TRUE(same_bits(cells.read(), wanted, pitch)) << to_string(tested.plan());
        ++runs[static_cast<int>(method)];
      }
    }
    for (const auto method : every_method) {
      EXPECT_GE(runs[static_cast<int>(method)],
                method == stencil_method::per_step ? 24 : least_tiled_runs);
    }
  }
};

TEST_F(stencil_plans, words_in_a_star_of_1) { expect_reference_bits<unsigned>(onchip::star<1>); }
TEST_F(stencil_plans, bytes_in_a_box_of_1) { expect_reference_bits<unsigned char>(onchip::box<1>); }
TEST_F(stencil_plans, doubles_in_a_star_of_2) { expect_reference_bits<double>(onchip::star<2>); }
TEST_F(stencil_plans, six_bytes_in_a_star_of_3) {
  expect_reference_bits<record<unsigned short, 3>>(onchip::star<3>);
}
TEST_F(stencil_plans, words_in_a_box_of_4) { expect_reference_bits<unsigned>(onchip::box<4>); }
TEST_F(stencil_plans, words_in_a_star_of_16) {
  expect_reference_bits<unsigned>(onchip::star<16>, 0);
}
TEST_F(stencil_plans, nine_doubles_in_a_box_of_1) {
  expect_reference_bits<record<double, 9>>(onchip::box<1>, 0);
}

}  // namespace
}  // namespace stencil_support
