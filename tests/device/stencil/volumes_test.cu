// What is particular to a stencil on a volume: its arguments, its memory, and its time levels. The
// tests of random plans cover its results.
#include <cuda/std/mdspan>

#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

using onchip::pitch_cells;
using onchip::star;
using onchip::volume;

struct volumes : gpu_test, random_choices {
  static constexpr int3 size{16, 10, 9};

  const std::vector<float> start = random_cells<float>(count_of(size), 1);
  const device_array<float> cells{start};
  const device_array<float> other{start};
  const volume<float> own{cells.data(), size.x, size.y, size.z};

  auto on(const volume<float>& given, const onchip::boundaries<float>& edges = boundary::clamped,
          const onchip::allocator_ref& allocator = {}) {
    return onchip::stencil(allocator, given, star<1>, edges, stream, smooth<1, 3>{});
  }

  std::vector<float> after(unsigned steps) {
    return reference_result<3>(start, size, star<1>, {boundary::clamped}, smooth<1, 3>{}, 0, steps,
                               stream);
  }
};

TEST_F(volumes, an_mdspan_has_the_indices_z_y_and_x) {
  using extents = cuda::std::dextents<int, 3>;
  const auto span_of = [](float* data) {
    return cuda::std::mdspan<float, extents>(data, size.z, size.y, size.x);
  };
  onchip::stencil tested(span_of(cells.data()), star<1>, boundary::clamped, stream, smooth<1, 3>{});
  tested.apply(span_of(other.data()), stream);
  EXPECT_TRUE(same_bits(other.read(), after(1), size.x));
  EXPECT_EQ(cells.read(), start);

  using strided = cuda::std::mdspan<float, extents, cuda::std::layout_stride>;
  const volume part(strided(cells.data(), {extents(2, 3, 4), cuda::std::array{160, 16, 1}}));
  EXPECT_EQ(part.row(2, 1), cells.data() + 192);
  EXPECT_EQ(part.slice(1).data(), cells.data() + 160);
  const cuda::std::mdspan<float, extents, cuda::std::layout_left> columns(cells.data(), 2, 3, 4);
  EXPECT_THAT(message_of([&] { on(columns); }), HasSubstr("its stride must be 1"));
}

TEST_F(volumes, sizes_and_pitches_must_fit) {
  float* const data = cells.data();
  const auto with = [&](const volume<float>& given) { return message_of([&] { on(given); }); };
  EXPECT_THAT(with({data, 4, 4, -1}), HasSubstr("the depth of a volume"));
  EXPECT_THAT(with({data, 4, 0, 4}), HasSubstr("the height of a field or a volume"));
  EXPECT_THAT(with({data, 4, 4, 2, pitch_cells(5), pitch_cells(18)}),
              HasSubstr("slices of a volume overlap"));
  EXPECT_THAT(with({data, 4, 4, 2, pitch_cells(5), onchip::pitch_bytes(82)}),
              HasSubstr("no whole number"));
  EXPECT_THAT(with({data, 1 << 30, 1 << 30, 9}), HasSubstr("no device has"));
  EXPECT_THAT(with({cuda::std::span(data, 38), 4, 4, 2, pitch_cells(5)}), HasSubstr("too few"));
  EXPECT_THAT(with({cuda::std::span(data, 39), 4, 4, 2, pitch_cells(5)}), "nothing was thrown");
  EXPECT_EQ(onchip::detail::view_of(volume<const float>(volume(data, 4, 4, 0))).fault,
            onchip::detail::view_fault::depth);
  EXPECT_EQ(volume(data, 4, 4, 0).slice(0).data(), nullptr);
  EXPECT_THAT(message_of([&] { (void)own.slice(size.z); }), HasSubstr("z of a slice is 9"));
  EXPECT_EQ(volume(data, 4, 4, 2, onchip::pitch_bytes(32)).slice_pitch(), 32);

  auto tested = on(own);
  EXPECT_THAT(message_of([&] { tested.apply(volume(other.data(), 16, 10, 8), stream); }),
              HasSubstr("has 16 x 10 x 8 cells, but its field has 16 x 10 x 9"));
}

struct ignore_cell {
  __device__ void operator()(int /*x*/, int /*y*/, int /*z*/, unsigned /*step*/,
                             float /*cell*/) const {}
};

TEST_F(volumes, arguments_for_two_dimensions_throw_and_leave_the_cells) {
  EXPECT_THAT(message_of([&] { on(own, {boundary::periodic, boundary::fixed}); }),
              HasSubstr("the boundaries are for 2 axes, but the stencil has 3"));
  auto tested = on(own);
  const auto running = [&](const onchip::points& at, const onchip::observer<ignore_cell>& seeing) {
    const auto receiver = onchip::record<0>(at, onchip::field(other.data(), 1, 3));
    return message_of([&] { tested.run(3, stream, receiver, seeing); });
  };
  const auto all = onchip::observe(ignore_cell{});
  const onchip::points inside({{1, 2, 3}}, stream);
  EXPECT_THAT(running({{{1, 2}}, stream}, all), HasSubstr("the points have 2 coordinates"));
  EXPECT_THAT(running({{{1, 2, 3}, {1, 2}}, stream}, all), HasSubstr("some points have two"));
  EXPECT_THAT(running({{{1, 2, 9}}, stream}, all), HasSubstr("(1, 2, 9) is outside"));
  EXPECT_THAT(running(inside, all.within(0, 0, 1, 1)), HasSubstr("within takes x, y, z"));
  EXPECT_THAT(running(inside, all.within(0, 0, 9, 1, 1, 1)), HasSubstr("starts at (0, 0, 9)"));
  EXPECT_EQ(cells.read(), start);
}

TEST_F(volumes, one_more_copy_is_allocated_even_if_rows_are_not_aligned) {
  const auto bytes_for = [&](int depth) {
    measuring_allocator spy;
    const device_array<float> memory(std::size_t{3} * 64 * 65);
    on({memory.data() + 1, 3, 64, depth}, boundary::clamped, spy).check();
    return spy.total;
  };
  EXPECT_EQ(bytes_for(64) - bytes_for(32), sizeof(float) * 3 * 64 * 32);
}

// On the simulator no update is proved to stay in its shape, so the first run tries a step.
TEST_F(volumes, a_run_allocates_nothing) {
  measuring_allocator spy;
  auto tested = on(own, boundary::clamped, spy);
  const std::size_t before = spy.total;
  tested.run(2, stream);
  EXPECT_EQ(spy.total, before);
  EXPECT_TRUE(same_bits(cells.read(), after(2), size.x));
}

TEST_F(volumes, tiles_need_the_slices_of_the_buffer_to_be_less_than_4_gb_apart) {
  using namespace onchip::detail;
  const volume wide(cells.data(), 32764, 32768, 2, pitch_cells(32768), pitch_cells((1 << 30) - 4));
  const stencil_layout layout{3, 1, 1, 1, {4}, {{reach::all_round(1, false)}}, {1}};
  const std::vector<plane_view> views{view_of(wide)};
  const auto problem = problem_of(views, domain_of(views, layout, {}, false), layout, 0);
  EXPECT_STREQ(profile_in(problem).why_no_tiles, "a slice is 4 GB or more");
}

TEST_F(volumes, tune_keeps_the_cells_and_gives_a_plan_that_can_be_stored) {
  auto tuned = on({cells.data(), 4, 2, 2});
  const std::string saved = to_string(tuned.tune(stream));
  EXPECT_EQ(cells.read(), start);
  tuned.set_plan(onchip::parse_stencil_plan(saved));
  EXPECT_EQ(to_string(tuned.plan()), saved);
}

TEST_F(volumes, a_run_replays_in_a_graph) {
  const own_stream captured;
  auto tested = on(own);
  for (const char* plan :
       {"per_step",
        "streamed, 4 x 5 threads with 4 x 2 cells each, tiles 5 deep, 4 steps a round"}) {
    tested.set_plan(onchip::parse_stencil_plan(plan));
    EXPECT_EQ(to_string(tested.plan()), plan);
    const graph run(captured, [&] { tested.run(11, captured); });
    refill(cells, start);
    run.replay();
    run.replay();
    EXPECT_EQ(tested.check(captured).steps, 11);
    EXPECT_TRUE(same_bits(cells.read(), after(22), size.x)) << plan;
  }
}

struct change_of {
  __device__ float operator()(float before, float after) const { return after - before; }
};

TEST_F(volumes, a_measure_stops_every_plan_at_the_same_step) {
  const std::vector<float> last = after(6);
  const std::vector<float> before = after(5);
  float change = 0;
  for (std::size_t k = 0; k < last.size(); ++k) {
    change = std::max(change, std::abs(last[k] - before[k]));
  }
  auto tested = on(own);
  const auto expect_stop = [&] {
    refill(cells, start);
    tested.run_until(99, stream, onchip::converged(change_of{}, change).every(3));
    const onchip::stencil_outcome outcome = tested.check();
    EXPECT_EQ(outcome.steps, 6);
    EXPECT_EQ(outcome.change, change);
    EXPECT_TRUE(same_bits(cells.read(), last, size.x));
  };
  EXPECT_EQ(for_each_method(tested, expect_stop), 2);
}

/// Counts the cells and positions that cannot have come from the volume or its boundary.
struct counts_strays {
  unsigned* count;

  __device__ float operator()(neighbourhood<float> u) const {
    bool is_valid = u.x >= 0 && u.x < 16 && u.y >= 0 && u.y < 10 && u.z >= 0 && u.z < 9;
#pragma unroll
    for (int k = 0; k < 27; ++k) is_valid &= u(k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1) == 7;
    if (!is_valid) atomicAdd(count, 1U);
    return 7;
  }
};

TEST_F(volumes, an_update_never_gets_made_up_bits) {
  const device_array<unsigned> count(std::vector{0U});
  refill(cells, std::vector(start.size(), 7.0F));
  for (const boundary kind : every_boundary) {
    using edges = onchip::boundaries<float>;
    onchip::stencil tested(own, onchip::box<1>, kind == boundary::fixed ? edges(kind, 7) : kind,
                           stream, counts_strays{count.data()});
    tested.set_plan(stencil_method::streamed);
    for (unsigned trial = 0; trial < on_gpu_or_simulator(20, 1); ++trial) {
      take_a_random_plan(tested, stencil_method::streamed);
      tested.run(5, stream);
    }
  }
  EXPECT_EQ(count.read()[0], 0);
}

/// With `Copies`, `before` is the last step's `now`. Otherwise it differs from that in one slice.
template <bool Copies>
struct two_levels {
  __device__ uint2 operator()(unsigned before, neighbourhood<unsigned> now) const {
    return {now(0, 0, 0) + (!Copies && now.z == 3 ? 1 : 0),
            before * 3 + scramble<unsigned, 3, false, 3>{}(now)};
  }
};

struct time_levels : gpu_test, random_choices {
  static constexpr int3 size{20, 14, 8};
  static constexpr int3 source{19, 3, 5};

  /// The simulator has no optimiser to prove that one field copies the other, so it is told.
  template <class Update>
  static void declare_a_proof() {
#ifndef __CUDACC__
    using namespace onchip::detail;
    using only = onchip::phase_t<writes_all, onchip::star_t<3>, Update>;
    using described = description<3, type_list<unsigned, unsigned>, only>;
    expect_compiled_with(onchip_detail::copy_probe<true, described>, sizeof(int));
    expect_compiled_with(onchip_detail::copy_probe<false, described>, 0);
#endif
  }

  /// Compares each method with a run in single steps, which never swaps, with a source on that
  /// field.
  template <int Field, class Update>
  void expect_swaps(bool swaps) {
    const std::vector<unsigned> start = random_cells<unsigned>(count_of(size), 2);
    const device_array<unsigned> cells(start);
    const device_array<unsigned> signal(random_cells<unsigned>(1, 5));
    const onchip::points at({source}, stream);
    const auto level = [&](int k) {
      return volume(cells.data() + std::ptrdiff_t{k} * count_of(size), size.x, size.y, size.z);
    };
    onchip::stencil tested(onchip::fields(level(0), level(1)), star<3>,
                           {boundary::periodic, boundary::mirrored, boundary::fixed, {5U, 6U}},
                           stream, Update{});
    const auto signals = onchip::inject<Field>(at, onchip::field(signal.data(), 1, 5));
    std::vector<unsigned> wanted = start;
    for (unsigned steps = 1; steps <= 7; ++steps) {
      refill(cells, wanted);
      tested.run(1, stream, signals, steps - 1);
      wanted = cells.read();
      for (const auto method : {stencil_method::streamed, stencil_method::per_step}) {
        do {
          ASSERT_TRUE(take_a_random_plan(tested, method));
        } while (tested.plan().steps_per_round != 1);
        refill(cells, start);
        tested.run(steps, stream, signals);
        EXPECT_TRUE(same_bits(cells.read(), wanted, size.x))
            << steps << " steps, " << to_string(tested.plan());
      }
    }
    EXPECT_EQ(onchip::detail::profile_in(tested.problem()).can_swap_levels, swaps);
  }
};

TEST_F(time_levels, are_swapped_in_place_of_a_copy) {
  declare_a_proof<two_levels<true>>();
  expect_swaps<1, two_levels<true>>(true);
}

TEST_F(time_levels, are_not_swapped_if_a_source_adds_to_the_older) {
  declare_a_proof<two_levels<true>>();
  expect_swaps<0, two_levels<true>>(false);
}

#ifdef __CUDACC__
TEST_F(time_levels, are_not_swapped_if_the_copy_is_not_exact) {
  expect_swaps<1, two_levels<false>>(false);
}
#endif

}  // namespace
}  // namespace stencil_support
