// Stencil synchronisation under stress: a full GPU, delayed blocks, graphs and wrapping epochs.
#include "chain/chain_support.cuh"
#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

using hash = scramble<unsigned, 1, false>;

/// An observer that delays the thread that owns the observed cell.
struct delay {
  unsigned naps;

  __device__ void operator()(int /*x*/, int /*y*/, unsigned /*step*/, unsigned /*value*/) const {
    delay_thread(naps);
  }
};

/// A field of `tiles` tiles in a row, under a plan of any method.
struct strip {
  static constexpr int height = 14;

  int width;
  std::vector<unsigned> start;
  device_array<unsigned> cells;
  onchip::stencil<unsigned, onchip::star_t<1>, hash> tested;

  strip(unsigned tiles, cudaStream_t stream, const onchip::allocator_ref& allocator = {})
      : width(static_cast<int>(tiles) * 24),
        start(random_cells<unsigned>(width, height, tiles)),
        cells(start),
        tested(allocator, onchip::field(cells.data(), width, height), onchip::star<1>,
               boundary::periodic, stream, hash{}) {}

  static constexpr onchip::stencil_plan plans[] = {{stencil_method::overlapped, 8, 8, 4, 3, 3},
                                                   {stencil_method::per_step},
                                                   {stencil_method::streamed, 8, 8, 2, 2, 2}};

  void restart(const onchip::stencil_plan& plan) {
    tested.set_plan(plan);
    refill(cells, start);
  }

  [[nodiscard]] testing::AssertionResult is_after(unsigned steps) const {
    const auto wanted =
        reference_result(start, width, height, onchip::star<1>, {boundary::periodic}, hash{}, 0,
                         steps, cudaStreamPerThread);
    return same_bits(cells.read(), wanted, width) << " under " << to_string(tested.plan());
  }
};

class stencil_protocol : public gpu_test {};

TEST_F(stencil_protocol, streams_a_plan_with_more_tiles_than_stay_on_chip) {
  strip field(onchip::detail::max_blocks_per_sm * sm_count() + 1, stream);
  field.restart(strip::plans[0]);
  field.tested.run(5, stream);
  EXPECT_TRUE(field.is_after(5));
}

TEST_F(stencil_protocol, finishes_twice_at_once_on_two_streams) {
  const own_stream streams[2];
  strip first(sm_count(), streams[0]);
  strip second(sm_count(), streams[1]);
  // The blocks are so large that those of the two stencils cannot share an SM.
  const auto rows = static_cast<int>(
      std::min<std::size_t>(unless_brief(on_gpu_or_simulator(128, 3), 3),
                            onchip::device::current().shared_bytes_per_block / 1500));
  const onchip::stencil_plan tried[] = {{stencil_method::overlapped, 8, 8, 4, rows, 3},
                                        strip::plans[1]};
  for (const auto& plan : tried) {
    first.restart(plan);
    second.restart(plan);
    for (unsigned k = 0; k < 4; ++k) {
      first.tested.run(10, streams[0], 10 * k);
      second.tested.run(10, streams[1], 10 * k);
    }
    EXPECT_TRUE(first.is_after(40));
    EXPECT_TRUE(second.is_after(40));
  }
}

TEST_F(stencil_protocol, gives_the_same_in_many_calls_with_one_late_block) {
  const unsigned count = repetitions(200, 12);
  strip field(sm_count(), stream);
  for (const auto& plan : strip::plans) {
    for (const unsigned steps : {1U, count / 2}) {
      field.restart(plan);
      for (unsigned k = 0; k < count; k += steps) {
        const auto late = onchip::observe(delay{20}).within(k % sm_count() * 24, 0, 1, 1);
        field.tested.run(steps, stream, late, k);
      }
      field.tested.check();
      EXPECT_TRUE(field.is_after(count));
    }
  }
}

struct counting_allocator {
  int calls = 0;
  int live = 0;

  void* allocate(std::size_t bytes, cudaStream_t stream) {
    ++live;
    ++calls;
    return onchip::allocator_ref().allocate(bytes, stream);
  }

  void deallocate(void* memory, std::size_t bytes, cudaStream_t stream) {
    --live;
    onchip::allocator_ref().deallocate(memory, bytes, stream);
  }
};

TEST_F(stencil_protocol, replays_in_a_graph_with_new_input) {
  const own_stream captured;
  counting_allocator spy;
  for (const auto& plan : strip::plans) {
    strip field(3, captured, spy);
    field.restart(plan);
    const graph steps(captured, [&] { field.tested.run(4, captured); });
    for (unsigned k = 0; k < repetitions(100, 20); ++k) {
      field.start = random_cells<unsigned>(field.width, strip::height, k);
      refill(field.cells, field.start);
      steps.replay();
      EXPECT_EQ(field.tested.check(captured).steps, 4);
      ASSERT_TRUE(field.is_after(4)) << ", replay " << k;
    }
  }
  EXPECT_NE(spy.calls, 0);
  EXPECT_EQ(spy.live, 0);
}

}  // namespace
}  // namespace stencil_support
