// Properties of a stencil's plan and tiles, for random problems and devices.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <builtins.hpp>
#include <onchip/detail/stencil/plan_choice.hpp>
#include <onchip/detail/stencil/short_run.hpp>
#include <onchip/stencil_planner.cuh>

namespace {

using onchip::boundary;
using onchip::stencil_method;

constexpr onchip::device h100{90, 132, 2048, 32, 233'472, 232'448, 1024};
constexpr onchip::device t4{75, 40, 1024, 16, 65'536, 65'536, 0};

int from_to(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

boundary any_boundary() { return static_cast<boundary>(from_to(0, 3)); }

onchip::stencil_problem heat(int width, int height) { return {width, height, 4, onchip::star<1>}; }

/// Every cell is owned by exactly one tile, and each tile contains its whole ghost zone.
void expect_covered(const onchip::detail::axis& line, int tiles) {
  int end = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    RC_ASSERT(line.first_owned(tile) == end);
    RC_ASSERT(line.end_owned(tile) > end);
    RC_ASSERT(line.origin(tile) <= (line.wraps ? end - line.ghost : std::max(end - line.ghost, 0)));
    RC_ASSERT(line.wraps || (0 <= line.origin(tile) && line.origin(tile) + line.span <= line.size));
    end = line.end_owned(tile);
    RC_ASSERT(line.origin(tile) + line.span >=
              (line.wraps ? end + line.ghost : std::min(end + line.ghost, line.size)));
  }
  RC_ASSERT(end == line.size);
}

TEST(stencil_planning, tiles_cover_the_field) {
  EXPECT_TRUE(rc::check([] {
    const onchip::stencil_problem problem =
        onchip::detail::completed({from_to(1, 3000),
                                   from_to(1, 3000),
                                   static_cast<unsigned>(from_to(1, 8)),
                                   {from_to(1, 3), from_to(0, 1) == 1},
                                   any_boundary(),
                                   any_boundary()});
    const auto patch = onchip::detail::profile_in(problem).kernels[from_to(0, 1)].patch;
    const onchip::stencil_plan plan{stencil_method::streamed, patch.width,    patch.height,
                                    from_to(1, 16),           from_to(1, 16), from_to(1, 6)};
    const onchip::detail::stencil_fit fit(h100, problem, plan);
    RC_PRE(fit.can_run());
    const onchip::detail::tiling& tiles = fit.tiles();
    RC_ASSERT(std::min(tiles.x.ghost, tiles.y.ghost) >=
              plan.steps_per_round * problem.shape.radius);
    expect_covered(tiles.x, tiles.tiles_x);
    expect_covered(tiles.y, tiles.tiles_y);
  }));
}

onchip::stencil_problem cube(int size, onchip::stencil_shape shape = onchip::star<1>) {
  onchip::stencil_problem problem{size, size, 4, shape};
  problem.depth = size;
  return problem;
}

TEST(stencil_planning, tiles_cover_a_volume) {
  EXPECT_TRUE(rc::check([] {
    onchip::stencil_problem given = cube(from_to(8, 700), {from_to(1, 4), false});
    given.width = from_to(8, 700);
    given.boundary_x = any_boundary();
    given.boundary_z = any_boundary();
    const onchip::stencil_problem problem = onchip::detail::completed(given);
    const auto patch = onchip::detail::profile_in(problem).kernels[1].patch;
    const onchip::stencil_plan plan{stencil_method::streamed,
                                    patch.width,
                                    patch.height,
                                    from_to(3, 20),
                                    from_to(3, 12),
                                    from_to(1, patch.max_steps),
                                    0,
                                    from_to(1, problem.depth)};
    const onchip::detail::stencil_fit fit(h100, problem, plan);
    RC_PRE(fit.can_run());
    expect_covered(fit.tiles().x, fit.tiles().tiles_x);
    expect_covered(fit.tiles().y, fit.tiles().tiles_y);
    expect_covered(fit.tiles().z, fit.tiles().tiles_z);
  }));
}

TEST(stencil_planning, blocks_a_volume_as_deeply_as_pays) {
  EXPECT_EQ(onchip::plan_stencil(h100, cube(512)).steps_per_round, 4);
  const onchip::stencil_plan wide = onchip::plan_stencil(h100, cube(512, onchip::star<4>));
  EXPECT_EQ(wide.method, stencil_method::streamed);
  EXPECT_EQ(wide.steps_per_round, 1);
  EXPECT_EQ(onchip::plan_stencil(t4, cube(512)).method, stencil_method::streamed);
  EXPECT_EQ(onchip::plan_stencil(h100, cube(3)).method, stencil_method::per_step);
  EXPECT_EQ(onchip::plan_stencil(h100, cube(512, onchip::box<2>)).method, stencil_method::per_step);
}

TEST(stencil_planning, takes_the_longest_periodic_axis) {
  onchip::stencil_problem problem = cube(4);
  problem.depth = 1 << 30;
  problem.boundary_z = boundary::periodic;
  problem = onchip::detail::completed(problem);
  const onchip::detail::stencil_fit fit(h100, problem,
                                        {stencil_method::streamed, 4, 2, 1, 2, 4, 0, 1 << 30});
  ASSERT_TRUE(fit.can_run());
  EXPECT_EQ(fit.tile_count(), 1);
}

TEST(stencil_planning, a_plan_must_have_the_rank_of_its_problem) {
  const auto reason = [](const onchip::stencil_problem& given, const onchip::stencil_plan& plan) {
    const onchip::stencil_problem problem = onchip::detail::completed(given);
    return onchip::detail::stencil_fit(h100, problem, plan).reason();
  };
  using testing::HasSubstr;
  EXPECT_THAT(reason(cube(99), {stencil_method::streamed, 4, 2, 8, 8, 2}), HasSubstr("tile_depth"));
  EXPECT_THAT(reason(cube(99), {stencil_method::streamed, 4, 2, 8, 8, 5, 0, 9}),
              HasSubstr("from 1 to 4 steps"));
  EXPECT_THAT(reason(heat(99, 99), {stencil_method::streamed, 8, 8, 8, 8, 2, 0, 9}),
              HasSubstr("only a plan for a volume"));
}

TEST(stencil_planning, finds_a_plan_for_every_cell_and_shape_on_the_smallest_gpu) {
  for (const unsigned bytes : {1U, 6U, 12U, 32U, 1000U}) {
    for (const onchip::stencil_shape shape :
         {onchip::stencil_shape{1, false}, {4, true}, {16, true}}) {
      const onchip::stencil_problem problem = onchip::detail::completed(
          {5000, 3001, bytes, shape, boundary::periodic, boundary::clamped, 4});
      EXPECT_TRUE(
          onchip::detail::stencil_fit(t4, problem, onchip::plan_stencil(t4, problem)).can_run());
    }
  }
}

TEST(stencil_planning, picks_each_method_where_it_is_fastest_on_an_h100) {
  EXPECT_EQ(to_string(onchip::plan_stencil(h100, heat(1000, 1000))),
            "overlapped, 16 x 15 threads with 8 x 8 cells each, 20 steps a round, from 5 steps");
  EXPECT_EQ(onchip::plan_stencil(h100, heat(2304, 2112)).method, stencil_method::overlapped);
  EXPECT_EQ(onchip::plan_stencil(h100, heat(8192, 8192)).method, stencil_method::streamed);
  EXPECT_EQ(onchip::plan_stencil(h100, heat(8192, 7)).method, stencil_method::per_step);
  EXPECT_EQ(onchip::plan_stencil(h100, {999, 999, 4, onchip::box<9>}).method,
            stencil_method::per_step);
  EXPECT_EQ(onchip::plan_stencil(h100, heat(1000, 1000), stencil_method::streamed).min_steps, 0);
}

TEST(stencil_planning, takes_a_short_run_on_a_large_field_in_place) {
  const auto is_in_place = [](const onchip::stencil_problem& given, unsigned steps,
                              stencil_method method = stencil_method::automatic) {
    const onchip::stencil_problem problem = onchip::detail::completed(given);
    const onchip::stencil_plan plan = onchip::plan_stencil(h100, problem, method);
    return onchip::detail::plan_in_place(h100, problem, plan, steps).has_value();
  };
  for (const unsigned steps : {1U, 2U, 4U, 8U}) EXPECT_TRUE(is_in_place(heat(4096, 4096), steps));
  EXPECT_FALSE(is_in_place(heat(4096, 4096), 0));
  EXPECT_FALSE(is_in_place(heat(4096, 4096), 100));
  EXPECT_FALSE(is_in_place(heat(4095, 4096), 2));
  EXPECT_FALSE(is_in_place(heat(1000, 1000), 2));
  EXPECT_FALSE(is_in_place(cube(512), 2));
  EXPECT_FALSE(is_in_place(heat(4096, 4096), 2, stencil_method::per_step));
  EXPECT_FALSE(is_in_place(heat(4096, 4096), 2, stencil_method::streamed));
}

TEST(stencil_planning, avoids_kernels_that_spill) {
  onchip::stencil_problem problem = onchip::detail::completed(heat(1000, 1000));
  onchip::detail::stencil_profile profile = onchip::detail::profile_in(problem);
  const auto plan_with_spills = [&](int form) {
    profile.kernels[form].local_bytes = 8000;
    problem.profile = profile;
    return onchip::plan_stencil(h100, problem);
  };
  EXPECT_EQ(plan_with_spills(0).patch_width, 12);
  EXPECT_EQ(plan_with_spills(1).method, stencil_method::per_step);
}

/// The plan for a form whose kernels spill that many bytes.
onchip::stencil_plan plan_for_kernels(const onchip::stencil_problem& problem, bool branches,
                                      int small_bytes, int large_bytes,
                                      stencil_method method = stencil_method::automatic) {
  onchip::detail::plan_choice choice(h100, problem);
  choice.set(method);
  choice.select_form(&choice, 0, [&](onchip::detail::stencil_profile& profile) {
    profile.update_branches = branches;
    profile.kernels[0].local_bytes = small_bytes;
    profile.kernels[1].local_bytes = large_bytes;
  });
  return choice.plan();
}

TEST(stencil_planning, streams_small_patches_of_an_update_that_branches_or_spills) {
  for (const auto method : {stencil_method::automatic, stencil_method::streamed}) {
    EXPECT_EQ(plan_for_kernels(heat(4096, 4096), false, 48, 56, method).patch_width, 12);
    EXPECT_EQ(plan_for_kernels(heat(4096, 4096), false, 0, 64, method).patch_width, 8);
    EXPECT_EQ(plan_for_kernels(heat(4096, 4096), true, 0, 0, method).patch_width, 8);
    // Only these stay on chip.
    EXPECT_EQ(plan_for_kernels(heat(2048, 2048), false, 48, 64, method).patch_width, 12);
  }
}

TEST(stencil_planning, streams_large_patches_of_one_plane_of_doubles) {
  onchip::stencil_problem problem{4096, 4096, 8, onchip::star<1>};
  EXPECT_EQ(onchip::plan_stencil(h100, problem).patch_width, 8);
  problem.cell_bytes = problem.coefficient_bytes = 4;
  EXPECT_EQ(onchip::plan_stencil(h100, problem).patch_width, 4);
}

TEST(stencil_planning, keeps_small_patches_for_a_volume_that_divides) {
  for (const int size : {128, 256, 384}) {
    onchip::stencil_problem doubles = cube(size);
    doubles.cell_bytes = 8;
    const onchip::stencil_plan plan = plan_for_kernels(doubles, true, 48, 0);
    EXPECT_EQ(plan.method, stencil_method::streamed);
    EXPECT_EQ(plan.patch_height, 2);
  }
}

TEST(stencil_planning, counts_the_shared_memory_of_a_plan_made_for_another_gpu) {
  const onchip::stencil_problem problem = onchip::detail::completed(heat(1000, 1000));
  const onchip::detail::stencil_fit fit(t4, problem, {stencil_method::streamed, 8, 8, 16, 32, 4});
  EXPECT_THAT(fit.reason(), testing::HasSubstr("bytes of shared memory, and the limit is 65536"));
}

TEST(stencil_planning, says_why_there_is_no_plan) {
  const auto refused = [](onchip::stencil_problem problem, stencil_method method, const char* why) {
    EXPECT_THAT([&] { (void)onchip::plan_stencil(t4, problem, method); },
                testing::ThrowsMessage<onchip::error>(testing::HasSubstr(why)));
  };
  const auto with_tables = [](std::size_t bytes) {
    return onchip::stencil_problem{100, 100,  4, onchip::star<1>, boundary::fixed, boundary::fixed,
                                   0,   bytes};
  };
  refused(heat(8192, 8192), stencil_method::overlapped, "does not fit on this device's chip");
  refused(heat(5, 500), stencil_method::streamed, "too small for a tile");
  refused(with_tables(65'000), stencil_method::streamed, "beside 65000 bytes of tables");
  refused(with_tables(66'000), stencil_method::automatic, "66000 bytes of tables do not fit");
  refused(heat(1 << 24, 1 << 24), stencil_method::streamed, "more than 2^31 tiles");
  refused({1000, 1000, 64, onchip::box<4>}, stencil_method::streamed, "more registers");
  refused(cube(99), stencil_method::overlapped, "the tiles of a volume are always streamed");
  refused(cube(99, onchip::star<5>), stencil_method::streamed, "wider than star<4> or box<1>");
  refused(heat(0, 5), stencil_method::automatic, "width of a field is 0");
  refused({9, 9, 0, onchip::star<1>}, stencil_method::automatic, "size of a cell is 0");
  refused({9, 9, 4, {17, false}}, stencil_method::automatic, "radius of a stencil is 17");
}

TEST(stencil_planning, a_plan_is_read_back_from_its_text) {
  for (const std::string text :
       {"per_step", "streamed, 32 x 8 threads with 4 x 12 cells each, 1 step a round",
        "streamed, 18 x 14 threads with 4 x 3 cells each, tiles 1073741824 deep, 4 steps a round",
        "overlapped, 16 x 15 threads with 8 x 8 cells each, 20 steps a round, from 5 steps"}) {
    EXPECT_EQ(to_string(onchip::parse_stencil_plan(text)), text);
    EXPECT_EQ(to_string(onchip::parse_stencil_plan("\xef\xbb\xbf " + text + "\r\n")), text);
  }
  EXPECT_THAT([] { (void)onchip::parse_stencil_plan(std::string("p\0e\0", 4)); },
              testing::ThrowsMessage<onchip::error>(testing::HasSubstr("UTF-16")));
  for (const char* text :
       {"", " \n", "per_step,", "streamed, 32 x 8 threads with 4 x 12 cells each",
        "streamed, 99999999999 x 8 threads with 4 x 12 cells each, 1 step a round",
        "automatic, 1 x 1 threads with 8 x 8 cells each, 1 step a round"}) {
    EXPECT_THAT([&] { (void)onchip::parse_stencil_plan(text); },
                testing::ThrowsMessage<onchip::error>(testing::HasSubstr("is not a plan")));
  }
}

}  // namespace
