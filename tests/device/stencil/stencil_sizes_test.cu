// Every method matches the reference kernel bit for bit, from one cell to more than fits on chip.
#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

struct stencil_sizes : gpu_test, testing::WithParamInterface<boundary> {
  /// Returns how many methods had a plan.
  template <int Radius, int Rank = 2>
  int expect_reference_bits(int width, int height, int depth = 1) {
    SCOPED_TRACE(onchip::detail::text(width, " x ", height, " x ", depth, ", radius ", Radius));
    const int3 size{width, height, depth};
    using boundaries = onchip::boundaries<float>;
    const boundaries edges =
        GetParam() == boundary::fixed ? boundaries(GetParam(), 9.5F) : GetParam();
    const std::vector<float> start = random_cells<float>(width, height * depth);
    const device_array<float> cells(start);
    onchip::stencil tested(array_of<Rank>(cells.data(), size, width, width * height),
                           onchip::star<Radius>, edges, stream, smooth<Radius, Rank>{});
    std::vector<float> wanted = start;
    unsigned done = 0;
    int methods = 0;
    // A round has at most 32 steps, so the simulator's shorter run has several too.
    for (const unsigned steps : {0U, 1U, 7U, on_gpu_or_simulator(100U, 35U)}) {
      if (steps > unless_brief(100, 1)) break;
      wanted = reference_result<Rank>(wanted, size, onchip::star<Radius>, edges,
                                      smooth<Radius, Rank>{}, done, steps - done, stream);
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

TEST_P(stencil_sizes, volumes) {
  for (const int3 size : {int3{1, 1, 1}, int3{1, 1, 70'000}, int3{1, 900, 3}, int3{900, 40, 1}}) {
    EXPECT_GE((expect_reference_bits<1, 3>(size.x, size.y, size.z)), 1);
    EXPECT_GE((expect_reference_bits<4, 3>(size.x, size.y, size.z)), 1);
  }
  for (const int3 size : {int3{128, 128, 128}, int3{201, 67, 145}, int3{1000, 900, 11}}) {
    EXPECT_EQ((expect_reference_bits<1, 3>(size.x, size.y, size.z)), 2);
    EXPECT_EQ((expect_reference_bits<4, 3>(size.x, size.y, size.z)), 2);
  }
}

/// Moves the cells along each axis in turn, and counts the steps in them.
struct wander {
  __device__ unsigned char operator()(neighbourhood<unsigned char> u) const {
    const unsigned turn = u.step % 3;
    return (turn == 0 ? u(1, 0, 0) : turn == 1 ? u(0, 1, 0) : u(0, 0, 1)) + 1;
  }
};

/// Writes the cells as they are after `3 * turns` steps or, given a count, compares them.
__global__ void wandered(onchip::volume<unsigned char> cells, int turns, unsigned* wrong) {
  const auto y = static_cast<int>(blockIdx.x);
  const auto z = static_cast<int>(blockIdx.y);
  for (auto x = static_cast<int>(threadIdx.x); x < cells.width(); x += 256) {
    const int place = (x + turns) % cells.width() + (y + turns) % cells.height() * 4099 +
                      (z + turns) % cells.depth() * 65'537;
    const auto wanted =
        static_cast<unsigned char>((static_cast<unsigned>(place) * 2654435761U >> 24) + 3 * turns);
    if (wrong == nullptr) cells.row(y, z)[x] = wanted;
    if (cells.row(y, z)[x] != wanted) atomicAdd(wrong, 1);
  }
}

struct huge_volume : gpu_test {};

TEST_F(huge_volume, has_more_than_2_to_the_32_cells) {
  constexpr int3 size{2048, 2048, 1030};
  constexpr std::size_t count = std::size_t{1} * size.x * size.y * size.z;
  std::size_t free = 0;
  std::size_t total = 0;
  cuda_check(cudaMemGetInfo(&free, &total));
  if (free < count * 9 / 4 || unless_brief(0, 1) != 0) GTEST_SKIP() << "it needs 10 GB, and time";
  const device_array<unsigned char> cells(count);
  const device_array<unsigned char> trace(6);
  const device_array<unsigned> wrong(std::vector{0U});
  const onchip::volume all(cells.data(), size.x, size.y, size.z);
  const onchip::points last({{size.x - 1, size.y - 1, size.z - 1}}, stream);
  onchip::stencil tested(all, onchip::star<1>, boundary::periodic, stream, wander{});
  const auto expect_right = [&] {
    const dim3 rows(size.y, size.z);
    wandered<<<rows, 256, 0, stream>>>(all, 0, nullptr);
    tested.run(3, stream);
    tested.run(3, stream, onchip::record<0>(last, onchip::field(trace.data(), 1, 6)), 3);
    wandered<<<rows, 256, 0, stream>>>(all, 2, wrong.data());
    EXPECT_EQ(wrong.read()[0], 0);
    unsigned char cell = 0;
    cuda_check(cudaMemcpy(&cell, cells.data() + count - 1, 1, cudaMemcpyDefault));
    EXPECT_EQ(trace.read()[5], cell);
  };
  EXPECT_EQ(for_each_method(tested, expect_right), 2);
}
#endif

TEST_P(stencil_sizes, a_field_that_does_not_fit) {
  const auto methods = testing::AnyOf(2, on_gpu_or_simulator(2, 3));  // it counts few registers
  EXPECT_THAT(expect_reference_bits<1>(1001, too_long()), methods);
  EXPECT_THAT(expect_reference_bits<4>(too_long(), 1001), methods);
}

TEST_P(stencil_sizes, short_runs_in_place) {
  constexpr int width = 1004;
  const int height = 2 * too_long();
  using boundaries = onchip::boundaries<float>;
  const boundaries edges =
      GetParam() == boundary::fixed ? boundaries(GetParam(), 9.5F) : GetParam();
  std::vector<float> wanted = random_cells<float>(width, height);
  const device_array<float> cells(wanted);
  onchip::stencil tested(onchip::field(cells.data(), width, height), onchip::star<1>, edges, stream,
                         smooth<1>{});
  const onchip::device gpu = onchip::device::current();
  int in_place = 0;
  for (const unsigned steps : {1U, 2U, 5U}) {
    wanted = reference_result(wanted, width, height, onchip::star<1>, edges, smooth<1>{}, 0, steps,
                              stream);
    tested.run(steps, stream);
    EXPECT_EQ(tested.check().steps, steps);
    EXPECT_TRUE(same_bits(cells.read(), wanted, width)) << steps << " steps";
    if (onchip::detail::plan_in_place(gpu, tested.problem(), tested.plan(), steps)) ++in_place;
  }
  EXPECT_GT(in_place, 0);
}

struct count_visits {
  unsigned* visits;

  __device__ void operator()(int /*x*/, int /*y*/, unsigned /*step*/, float /*cell*/) const {
    atomicAdd(visits, 1U);
  }
};

// A diagonal of points meets the seams and the ghost zones of tiles of any size.
TEST_P(stencil_sizes, short_runs_in_place_have_their_monitors) {
  constexpr int width = 1004;
  constexpr int count = 600;
  constexpr unsigned steps = 5;
  const int height = 2 * too_long();
  const std::vector<float> start = random_cells<float>(width, height);
  const device_array<float> cells(start);
  const device_array<float> signals(random_cells<float>(count, steps));
  const device_array<float> traces(std::size_t{count} * steps);
  const device_array<unsigned> visits(std::vector<unsigned>(1));
  std::vector<int2> diagonal(count);
  for (int k = 0; k < count; ++k) diagonal[static_cast<std::size_t>(k)] = {k, k % height};
  const onchip::points at(diagonal, stream);
  onchip::stencil tested(onchip::field(cells.data(), width, height), onchip::star<1>, GetParam(),
                         stream, smooth<1>{});
  const auto results = [&] {
    refill(cells, start);
    tested.run(steps, stream, onchip::inject(at, onchip::field(signals.data(), count, steps)),
               onchip::record(at, onchip::field(traces.data(), count, steps)),
               onchip::observe(count_visits{visits.data()}).within(3, 5, 300, 200));
    return std::pair(cells.read(), traces.read());
  };
  onchip::stencil_plan plan = tested.plan();
  plan.min_steps = steps + 1;  // so that the run need only beat plain kernels
  tested.set_plan(plan);
  const auto in_place = results();
  EXPECT_TRUE(onchip::detail::plan_in_place(onchip::device::current(), tested.problem(),
                                            tested.plan(), steps));
  EXPECT_EQ(visits.read()[0], 300 * 200 * steps);
  tested.set_plan(stencil_method::per_step);
  EXPECT_TRUE(in_place == results());
}

INSTANTIATE_TEST_SUITE_P(all, stencil_sizes, testing::ValuesIn(every_boundary), name_of_boundary);

}  // namespace
}  // namespace stencil_support
