// A `repeat` in plain runs, which launch a kernel for each phase or end their rounds within a step.
// phases_plans_test.cu has it with monitors and checks.
#include <onchip/chain.cuh>  // which has a `repeat` too

#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

struct repeats : gpu_test, random_choices {
  using hash = scramble<unsigned, 1, false>;

  static auto sweep() { return onchip::phase(onchip::writes<0>, onchip::star<1>, hash{}); }

  /// All sweeps of a step see its number.
  [[nodiscard]] std::vector<unsigned> swept(std::vector<unsigned> cells, int3 size, boundary kind,
                                            int steps, int count) const {
    for (int k = 0; k < steps * count; ++k) {
      cells = reference_result<2>(cells, size, onchip::star<1>, boundaries_of(kind, kind, 9U),
                                  hash{}, static_cast<unsigned>(k / count), 1, stream);
    }
    return cells;
  }
};

TEST_F(repeats, every_plan_gives_the_bits_of_that_many_sweeps) {
  const int3 size{40, 36, 1};
  const std::vector<unsigned> start = random_cells<unsigned>(size.x, size.y);
  const device_array<unsigned> cells(start);
  for (const boundary kind : every_boundary) {
    const int count = from_to(2, 7);
    const int steps = kind == boundary::clamped ? 1 : from_to(3, 4);
    const std::vector<unsigned> wanted = swept(start, size, kind, steps, count);
    onchip::stencil tested(onchip::field(cells.data(), size.x, size.y),
                           boundaries_of(kind, kind, 9U), stream, onchip::repeat(count, sweep()));
    const auto expect_run = [&] {
      refill(cells, start);
      tested.run(steps, stream);
      EXPECT_EQ(tested.check().steps, steps);
      EXPECT_TRUE(same_bits(cells.read(), wanted, size.x)) << to_string(tested.plan());
    };
    EXPECT_EQ(for_each_method(tested, expect_run), 3);
    for (const auto method : {stencil_method::overlapped, stencil_method::streamed}) {
      ASSERT_TRUE(take_a_random_plan(tested, method));
      expect_run();
    }
  }
}

TEST_F(repeats, follow_each_other_in_a_volume) {
  using hash_of_volume = scramble<unsigned, 1, false, 3>;
  const int3 size{8, 6, 5};
  const std::vector<unsigned> start = random_cells<unsigned>(size.x, size.y * size.z);
  const auto one = onchip::phase(onchip::writes<0>, onchip::star<1>, hash_of_volume{});
  for (const int count : {1, 2}) {
    std::vector<unsigned> wanted = start;
    for (int k = 0; k < 2 * count + 3; ++k) {
      wanted = reference_result<3>(wanted, size, onchip::star<1>,
                                   onchip::boundaries<unsigned>(boundary::clamped),
                                   hash_of_volume{}, 0, 1, stream);
    }
    const device_array<unsigned> cells(start);
    const device_array<unsigned> results(start.size());
    onchip::stencil tested(onchip::volume(cells.data(), size.x, size.y, size.z), boundary::clamped,
                           stream, onchip::repeat(count, one, one), onchip::repeat(3, one));
    tested.apply(onchip::volume(results.data(), size.x, size.y, size.z), stream);
    tested.run(1, stream);
    tested.check();
    EXPECT_EQ(results.read(), wanted);
    EXPECT_EQ(cells.read(), wanted);
  }
}

TEST_F(repeats, a_count_is_from_1_to_65536) {
  const device_array<unsigned> cells(64);
  const auto make = [&](long long count) {
    return onchip::stencil(onchip::field(cells.data(), 8, 8), boundary::fixed, stream,
                           onchip::repeat(count, sweep()));
  };
  for (const long long count : {0LL, -1LL, 65537LL, (1LL << 32) + 1}) {
    EXPECT_THAT([&] { make(count); },
                testing::ThrowsMessage<onchip::error>(testing::HasSubstr(
                    "the count of a repeat is " + std::to_string(count) + ", but must be from 1")));
  }
  EXPECT_NO_THROW(make(65536));
}

}  // namespace
}  // namespace stencil_support
