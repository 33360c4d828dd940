// Random plans on random fields and volumes, for cells and shapes of every kind.
#include "stencil/host_model.cuh"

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
  /// The first sizes are smaller than most shapes. Later, half the widths are whole chunks. The
  /// last volumes are so large that a thread of the per-step back end takes several slices.
  template <int Rank>
  int3 size_for(int trial) {
    if (Rank == 3 && trial >= 14) return {trial % 2 + 52, 30, on_gpu_or_simulator(801, 21)};
    const int most = trial < 4 ? trial + 1 : Rank == 3 ? 28 : 56;
    return {trial % 2 == 0 || trial < 4 ? from_to(1, most) : 4 * from_to(2, most / 4),
            from_to(trial < 8 ? 1 : 14, most), Rank == 3 ? from_to(1, std::min(most, 14)) : 1};
  }

  template <class T, int Rank>
  onchip::boundaries<T> random_edges() {
    const boundary kinds[] = {any_boundary(), any_boundary(), any_boundary()};
    const auto value = static_cast<T>(77U);
    if (Rank == 2) return boundaries_of(kinds[0], kinds[1], value);
    if (std::count(kinds, kinds + 3, boundary::fixed) == 0) return {kinds[0], kinds[1], kinds[2]};
    return {kinds[0], kinds[1], kinds[2], value};
  }

  template <class T, int Rank = 2, class Shape>
  void expect_reference_bits(Shape shape, int least_tiled_runs = 4) {
    using update = scramble<T, Shape::radius, Shape::corners, Rank>;
    int runs[4] = {};
    constexpr int trials = Rank == 3 ? 16 : 24;
    for (int trial = 0; trial < trials; ++trial) {
      const int3 size = size_for<Rank>(trial);
      const onchip::boundaries<T> edges = random_edges<T, Rank>();
      const auto first = static_cast<unsigned>(from_to(0, 1000));
      const auto steps = static_cast<unsigned>(from_to(1, count_of(size) > 20'000 ? 2 : 9));
      SCOPED_TRACE(onchip::detail::text("trial ", trial, ": ", size.x, " x ", size.y, " x ", size.z,
                                        ", boundaries ", static_cast<int>(edges.x),
                                        static_cast<int>(edges.y), static_cast<int>(edges.z), ", ",
                                        steps, " steps"));
      const model_plane<T, Rank> start(size, {}, false, *this);
      model_plane<T, Rank> wanted = start;
      wanted.cells =
          reference_result<Rank>(start.cells, size, shape, edges, update{}, first, steps, stream);
      onchip::stencil tested(start.on_device(), shape, edges, stream, update{});
      for (const auto method : every_method) {
        if (!take_a_random_plan(tested, method)) continue;
        start.upload();
        tested.run(steps, stream, first);
        tested.check();
        ASSERT_TRUE(wanted.is_on_device()) << to_string(tested.plan());
        ++runs[static_cast<int>(method)];
      }
    }
    for (const auto method : every_method) {
      if (!has_method(Rank, method)) continue;
      EXPECT_GE(runs[static_cast<int>(method)],
                method == stencil_method::per_step ? trials : least_tiled_runs);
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

TEST_F(stencil_plans, a_volume_of_words_in_a_star_of_1) {
  expect_reference_bits<unsigned, 3>(onchip::star<1>, 8);
}
TEST_F(stencil_plans, a_volume_of_bytes_in_a_box_of_1) {
  expect_reference_bits<unsigned char, 3>(onchip::box<1>, 8);
}
TEST_F(stencil_plans, a_volume_of_six_bytes_in_a_star_of_2) {
  expect_reference_bits<record<unsigned short, 3>, 3>(onchip::star<2>);
}
TEST_F(stencil_plans, a_volume_of_words_in_a_star_of_4) {
  expect_reference_bits<unsigned, 3>(onchip::star<4>);
}
TEST_F(stencil_plans, a_volume_of_doubles_in_a_star_of_6) {
  expect_reference_bits<double, 3>(onchip::star<6>, 0);
}

}  // namespace
}  // namespace stencil_support
