// The forms in which a stencil takes its arrays and points, the mistakes that it refuses, and
// `tune`.
#include <cuda/std/mdspan>
#include <cuda/stream_ref>

#include "spanned.cuh"
#include "stencil/stencil_support.cuh"

namespace stencil_support {
namespace {

using onchip::field;
using onchip::star;

struct stencil_arguments : gpu_test {
  static constexpr int width = 24;
  static constexpr int height = 16;

  const std::vector<float> start = random_cells<float>(width, height);
  const device_array<float> cells{start};
  const device_array<float> other{start};
  const field<float> own{cells.data(), width, height};

  auto on(const field<float>& given) {
    return onchip::stencil(given, star<1>, boundary::clamped, stream, smooth<1>{});
  }

  std::vector<float> after(unsigned steps) {
    return reference_result(start, width, height, star<1>, {boundary::clamped}, smooth<1>{}, 0,
                            steps, stream);
  }
};

TEST_F(stencil_arguments, an_mdspan_is_a_field_whose_last_index_is_x) {
  using extents = cuda::std::dextents<int, 2>;
  const cuda::std::mdspan<float, extents> rows(cells.data(), height, width);
  onchip::stencil tested(rows, star<1>, boundary::clamped, stream, smooth<1>{});
  tested.apply(cuda::std::mdspan<float, extents>(other.data(), height, width), stream);
  EXPECT_TRUE(same_bits(other.read(), after(1), width));
  EXPECT_EQ(onchip::pointwise(rows).cells.pitch(), width);

  const cuda::std::mdspan<float, extents, cuda::std::layout_left> columns(cells.data(), height,
                                                                          width);
  EXPECT_THAT(message_of([&] { on(columns); }), HasSubstr("its stride must be 1"));
}

TEST_F(stencil_arguments, may_be_device_vectors_on_a_stream_ref) {
  const cuda::stream_ref ref(stream);
  stream_ordered_vector<float> vector(start);
  onchip::stencil tested(field(vector, width, height), star<1>, boundary::clamped, ref,
                         smooth<1>{});
  const stream_ordered_vector<int2> listed(std::vector<int2>{{3, 2}});
  const onchip::points at(listed, ref);
  const spanned<float> trace(std::size_t{1});
  tested.run(1, ref, onchip::record<0>(at, field(*trace, 1, 1)));
  tested.apply(field(other.data(), width, height), ref);
  tested.check(ref);
  EXPECT_EQ(trace.read()[0], after(1)[2 * width + 3]);
  EXPECT_TRUE(same_bits(other.read(), after(2), width));
  EXPECT_THAT(message_of([&] { on({vector, width, height + 1}); }), HasSubstr("too few elements"));
}

TEST_F(stencil_arguments, planes_must_fit_in_their_array) {
  const auto with = [&](std::size_t size, auto make, auto... sizes) {
    const auto first = make(span<const float>(cells.data(), size), sizes...);
    return message_of([&] { onchip::planes<3>(first).views[2].check(); });
  };
  const auto rows = [](auto... given) { return field(given..., onchip::pitch_cells(5)); };
  const auto slices = [](auto... given) { return onchip::volume(given...); };
  EXPECT_THAT(with(29, rows, 4, 2), "nothing was thrown");
  EXPECT_THAT(with(28, rows, 4, 2), HasSubstr("too few elements"));
  EXPECT_THAT(with(48, slices, 4, 2, 2), "nothing was thrown");
  EXPECT_THAT(with(47, slices, 4, 2, 2), HasSubstr("too few elements"));
}

TEST(neighbourhood, is_interior_unless_it_is_within_the_margin_of_a_side) {
  const auto interior_of = [](int3 size, int margin) {
    const float cell = 0;
    bool unused = false;
    std::string marks;
    for (int k = 0; k < size.x * size.y * std::max(size.z, 1); ++k) {
      neighbourhood<float> u(&cell, 1, 1, star<1>, k % size.x, k / size.x % size.y,
                             k / size.x / size.y, 0, unused);
      u.width = size.x;
      u.height = size.y;
      u.depth = size.z;
      marks += u.is_interior(margin) ? '#' : '.';
    }
    return marks;
  };
  EXPECT_EQ(interior_of({4, 3, 0}, 1), ".....##.....");
  EXPECT_EQ(interior_of({3, 3, 3}, 1), ".............#.............");
  EXPECT_EQ(interior_of({2, 2, 0}, 0), "####");
  EXPECT_EQ(interior_of({3, 5, 0}, 2), std::string(15, '.'));
}

TEST_F(stencil_arguments, planes_follow_each_other_with_their_pitch) {
  const auto all = onchip::planes<3>(field(cells.data(), 5, 4, onchip::pitch_cells(6)));
  EXPECT_EQ(static_cast<void*>(all.views[2].data), cells.data() + 48);
}

TEST_F(stencil_arguments, tune_keeps_the_field_and_gives_a_plan_that_can_be_stored) {
  auto tuned = on(own);
  tuned.run(3, stream);
  const std::string saved = to_string(tuned.tune(stream));
  EXPECT_EQ(to_string(tuned.plan()), saved);
  EXPECT_EQ(tuned.check().steps, 3);
  EXPECT_TRUE(same_bits(cells.read(), after(3), width));

  auto later = on(own);
  later.set_plan(onchip::parse_stencil_plan(saved));
  later.run(20, stream);
  EXPECT_EQ(to_string(later.plan()), saved);
  EXPECT_TRUE(same_bits(cells.read(), after(23), width));
}

TEST_F(stencil_arguments, the_automatic_method_restores_the_default_plan_of_each_form) {
  auto tested = on(own);
  tested.run(1, stream);
  const std::string planned = to_string(tested.plan());
  tested.set_plan({stencil_method::streamed, 8, 8, 2, 2, 1});
  tested.set_plan(stencil_method::automatic);
  EXPECT_EQ(to_string(tested.plan()), planned);
}

TEST_F(stencil_arguments, short_runs_of_any_length_replay_in_a_graph) {
  const own_stream captured;
  auto tested = on(own);
  tested.check();
  for (unsigned steps = 0; steps < 7; ++steps) {
    const graph run(captured, [&] { tested.run(steps, captured); });
    refill(cells, start);
    run.replay();
    run.replay();
    EXPECT_EQ(tested.check(captured).steps, steps);
    EXPECT_TRUE(same_bits(cells.read(), after(2 * steps), width));
  }
}

TEST_F(stencil_arguments, apply_refuses_results_of_another_size_or_in_the_field) {
  auto tested = on(own);
  EXPECT_THAT(message_of([&] { tested.apply(own, stream); }), HasSubstr("a result overlaps"));
  EXPECT_THAT(message_of([&] { tested.apply(field(other.data(), width, 3), stream); }),
              HasSubstr("a result has 24 x 3 cells, but its field has 24 x 16"));
  EXPECT_EQ(cells.read(), start);
}

struct copy_east {
  __device__ float operator()(float /*a*/, neighbourhood<float> b) const { return b(1, 0); }
};

TEST_F(stencil_arguments, fields_must_be_apart_and_differ_by_one_cell_at_most) {
  const auto with = [&](const field<float>& second,
                        const onchip::boundaries<onchip::field_values<float, float>>& edges) {
    return message_of([&] {
      onchip::stencil(onchip::fields(own, second), edges, stream,
                      onchip::phase(onchip::writes<0>, onchip::forward<1>, copy_east{}));
    });
  };
  const field narrower(other.data(), width - 1, height);
  EXPECT_THAT(with(narrower, {boundary::fixed, {1, 2}}), "nothing was thrown");
  EXPECT_THAT(with(narrower, {boundary::fixed, 1}), "nothing was thrown");
  EXPECT_THAT(with(narrower, boundary::periodic), HasSubstr("on an axis that is not periodic"));
  EXPECT_THAT(with({other.data(), width, height - 2}, boundary::fixed),
              HasSubstr("a field has 24 x 14 cells, but the stencil has 24 x 16"));
  EXPECT_THAT(with(own, boundary::fixed), HasSubstr("a field overlaps"));
}

TEST_F(stencil_arguments, fields_may_be_columns_of_one_array) {
  const auto columns_from = [&](int x) {
    return field(cells.data() + x, width / 2, height, onchip::pitch_cells(width));
  };
  const auto with = [&](int first, int second) {
    return onchip::stencil(onchip::fields(columns_from(first), columns_from(second)),
                           boundary::periodic, stream,
                           onchip::phase(onchip::writes<0>, onchip::forward<1>, copy_east{}));
  };
  EXPECT_THAT(message_of([&] { with(0, width / 2 - 1); }), HasSubstr("a field overlaps"));
  EXPECT_THAT(message_of([&] { with(width / 2 - 1, 0); }), HasSubstr("a field overlaps"));
  with(0, width / 2).run(1, stream);
  std::vector<float> wanted = start;
  for (auto row = wanted.begin(); row != wanted.end(); row += width) {
    std::rotate_copy(row + width / 2, row + width / 2 + 1, row + width, row);
  }
  EXPECT_EQ(cells.read(), wanted);
}

TEST_F(stencil_arguments, a_shape_that_points_the_wrong_way_throws_and_leaves_the_fields) {
  EXPECT_THAT(message_of([&] {
                onchip::stencil(own, onchip::backward<1>, boundary::fixed, stream, smooth<1>{})
                    .run(3, stream);
              }),
              AllOf(HasSubstr("outside its shape"), HasSubstr("a shape that holds all its reads")));
  EXPECT_EQ(cells.read(), start);
}

TEST_F(stencil_arguments, sides_must_pair_up_and_use_their_values) {
  using edges = onchip::boundaries<float>;
  constexpr boundary clamped = boundary::clamped;
  const auto with = [&](const edges& given) {
    return message_of([&] { onchip::stencil(own, star<1>, given, stream, smooth<1>{}); });
  };
  EXPECT_THAT(with({clamped, clamped, boundary::periodic, clamped}),
              HasSubstr("the opposite side is not"));
  EXPECT_THAT(with({{clamped, 5}, clamped, clamped, clamped}), HasSubstr("nothing would read it"));
  EXPECT_THAT(with({clamped, 20}), HasSubstr("no axis has boundary::fixed"));
  EXPECT_THAT(with({boundary::periodic, clamped, 0}), HasSubstr("no axis has boundary::fixed"));
}

TEST(boundaries, give_each_axis_a_value_of_its_own) {
  using edges = onchip::boundaries<float>;
  const auto sides_of = [](const edges& given, int rank) {
    const auto kinds = onchip::detail::kinds_of(given, rank);
    std::vector<std::pair<boundary, float>> sides(2 * static_cast<std::size_t>(rank));
    for (std::size_t k = 0; k < sides.size(); ++k) sides[k] = {kinds[k], given.at(k).value};
    return sides;
  };
  constexpr boundary periodic = boundary::periodic;
  const edges::side cold(boundary::fixed, 1);
  const edges::side hot(boundary::fixed, 2);
  EXPECT_EQ(sides_of({{boundary::fixed, 1.0F}, {boundary::fixed, 2.0F}}, 2),
            sides_of({cold, cold, hot, hot}, 2));
  EXPECT_EQ(sides_of({periodic, {boundary::fixed, 2.0F}}, 2),
            sides_of({periodic, boundary::fixed, 2.0F}, 2));
  EXPECT_EQ(sides_of({periodic, {boundary::fixed, 1.0F}, {boundary::fixed, 2.0F}}, 3),
            sides_of({periodic, periodic, cold, cold, hot, hot}, 3));
  EXPECT_EQ(sides_of({periodic, periodic, {boundary::fixed, 2.0F}}, 3),
            sides_of({periodic, periodic, boundary::fixed, 2.0F}, 3));
  EXPECT_THAT(message_of([&] { sides_of({cold, hot}, 3); }), HasSubstr("are for 2 axes"));
}

TEST_F(stencil_arguments, points_and_their_samples_must_fit) {
  auto tested = on(own);
  const auto recording = [&](const onchip::points& at, const field<float>& traces) {
    return message_of([&] { tested.run(3, stream, onchip::record<0>(at, traces), 2); });
  };
  const onchip::points two({{0, 0}, {width - 1, height - 1}}, stream);
  const field traces(other.data(), 2, 5);
  EXPECT_THAT(recording({std::vector<int2>(), stream}, traces), HasSubstr("number of points is 0"));
  EXPECT_THAT(recording({{{3, -1}, {4, 4}}, stream}, traces), HasSubstr("(3, -1) is outside"));
  EXPECT_THAT(recording({{{4, 4}, {-2, 1}}, stream}, traces), HasSubstr("(-2, 1) is outside"));
  EXPECT_THAT(recording({{{1, 9}, {width, 2}}, stream}, traces), HasSubstr("(24, 2) is outside"));
  EXPECT_THAT(recording({{{9, 1}, {2, 1 << 29}}, stream}, traces),
              HasSubstr("(2, 536870912) is outside"));
  EXPECT_THAT(recording(two, {other.data(), 5, 2}), HasSubstr("a column for each point"));
  EXPECT_THAT(recording(two, {other.data(), 2, 4}),
              HasSubstr("4 rows, but the run goes up to step 4"));
  EXPECT_THAT(recording(two, {cells.data(), 2, 5}), HasSubstr("overlap a field"));
  const auto receiver = onchip::record(two, traces);
  EXPECT_THAT(message_of([&] { tested.run(3, stream, onchip::inject(two, traces), receiver); }),
              AllOf(HasSubstr("traces"), HasSubstr("overlap"), HasSubstr("signals")));
  EXPECT_THAT(message_of([&] { tested.run(3, stream, receiver, receiver); }),
              HasSubstr("traces overlap a receiver's traces"));
  EXPECT_EQ(cells.read(), start);
}

// One point in a tall field makes the bands of the list's index several rows high.
TEST_F(stencil_arguments, a_receiver_is_found_in_a_band_of_rows) {
  const std::vector<float> tall = random_cells<float>(8, 48);
  const onchip::points one({{5, 41}}, stream);
  refill(cells, tall);
  auto tested = on({cells.data(), 8, 48});
  tested.set_plan({stencil_method::overlapped, 8, 8, 1, 3, 2});
  tested.run(3, stream, onchip::record<0>(one, field(other.data(), 1, 3)));
  EXPECT_EQ(other.read()[2], cells.read()[41 * 8 + 5]);
}

}  // namespace
}  // namespace stencil_support
