// Properties of a stencil's plan and tiles, for random problems and devices.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <builtins.hpp>
#include <onchip/stencil_planner.cuh>

namespace {

using onchip::boundary;
using onchip::stencil_method;

constexpr onchip::device h100{90, 132, 2048, 32, 233'472, 232'448, 1024};
constexpr onchip::device t4{75, 40, 1024, 16, 65'536, 65'536, 0};

int from_to(int least, int most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

boundary any_boundary() { return static_cast<boundary>(from_to(0, 2)); }

onchip::stencil_problem heat(int width, int height) { return {width, height, 4, onchip::star<1>}; }

/// Every cell is owned by exactly one tile, and each tile contains its whole ghost zone.
void expect_covered(const onchip::detail::axis& line, int tiles) {
  int end = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    RC_ASSERT(line.first_owned(tile) == end);
    RC_ASSERT(line.end_owned(tile) > end);
    RC_ASSERT(line.origin(tile) <=
              (line.wraps() ? end - line.ghost : std::max(end - line.ghost, 0)));
    end = line.end_owned(tile);
    RC_ASSERT(line.origin(tile) + line.span >=
              (line.wraps() ? end + line.ghost : std::min(end + line.ghost, line.size)));
  }
  RC_ASSERT(end == line.size);
}

TEST(stencil_planning, tiles_cover_the_field) {
  EXPECT_TRUE(rc::check([] {
    const onchip::stencil_problem problem{from_to(1, 3000),
                                          from_to(1, 3000),
                                          static_cast<unsigned>(from_to(1, 16)),
                                          {from_to(1, 4), from_to(0, 1) == 1},
                                          any_boundary(),
                                          any_boundary()};
    const auto patch = onchip::detail::patch_for(onchip::detail::patch_form::large, problem).halo;
    const onchip::stencil_plan plan{stencil_method::streamed, patch.width,    patch.height,
                                    from_to(1, 16),           from_to(1, 16), from_to(1, 6)};
    const onchip::detail::tiling tiles = onchip::detail::tiling_of(problem, plan);
    RC_PRE(tiles.tiles_x > 0 && tiles.tiles_y > 0);
    RC_ASSERT(std::min(tiles.x.ghost, tiles.y.ghost) >=
              plan.steps_per_round * problem.shape.radius);
    expect_covered(tiles.x, tiles.tiles_x);
    expect_covered(tiles.y, tiles.tiles_y);
  }));
}

TEST(stencil_planning, finds_a_plan_for_every_cell_and_shape_on_the_smallest_gpu) {
  for (const unsigned bytes : {1U, 6U, 12U, 32U}) {
    for (const onchip::stencil_shape shape : {onchip::stencil_shape{1, false}, {4, true}}) {
      const onchip::stencil_problem problem{
          5000, 3001, bytes, shape, boundary::periodic, boundary::clamped, 4};
      EXPECT_TRUE(
          onchip::detail::stencil_fit(t4, problem, onchip::plan_stencil(t4, problem)).can_run());
    }
  }
}

TEST(stencil_planning, picks_each_method_where_it_is_fastest_on_an_h100) {
  EXPECT_EQ(to_string(onchip::plan_stencil(h100, heat(1000, 1000))),
            "overlapped, 16 x 15 threads with 8 x 8 cells each, 20 steps a round");
  EXPECT_EQ(onchip::plan_stencil(h100, heat(2304, 2112)).method, stencil_method::overlapped);
  EXPECT_EQ(onchip::plan_stencil(h100, heat(8192, 8192)).method, stencil_method::streamed);
  EXPECT_EQ(onchip::plan_stencil(h100, {1400, 1400, 8, onchip::star<2>}).method,
            stencil_method::exchange);
}

TEST(stencil_planning, counts_the_shared_memory_of_a_plan_made_for_another_gpu) {
  const onchip::detail::stencil_fit fit(t4, heat(100, 100),
                                        {stencil_method::streamed, 8, 8, 16, 32, 4});
  EXPECT_THAT(fit.reason(), testing::HasSubstr("bytes of shared memory, and the limit is 65536"));
}

TEST(stencil_planning, says_why_there_is_no_plan) {
  const auto refused = [](onchip::stencil_problem problem, stencil_method method, const char* why) {
    EXPECT_THAT([&] { (void)onchip::plan_stencil(t4, problem, method); },
                testing::ThrowsMessage<onchip::error>(testing::HasSubstr(why)));
  };
  refused(heat(8192, 8192), stencil_method::overlapped, "does not fit on this device's chip");
  refused({100, 100, 4, onchip::star<1>, boundary::periodic}, stencil_method::exchange,
          "whole patches of 12 x 14");
  refused({100, 100, 4, onchip::star<1>, boundary::fixed, boundary::fixed, 0, 65'000},
          stencil_method::automatic, "beside 65000 bytes of tables");
  refused(heat(1 << 24, 1 << 24), stencil_method::automatic, "more than 2^31 tiles");
  refused({1000, 1000, 64, onchip::box<4>}, stencil_method::exchange, "Use smaller cells");
  refused(heat(0, 5), stencil_method::automatic, "width of a field is 0");
  refused({9, 9, 65, onchip::star<1>}, stencil_method::automatic, "size of a cell is 65");
  refused({9, 9, 4, {5, false}}, stencil_method::automatic, "radius of a stencil is 5");
}

}  // namespace
