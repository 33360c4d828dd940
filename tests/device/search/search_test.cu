// `lower_bound`, `upper_bound`, `interpolate` and `histogram` with a sorted table equal NumPy.
#include "search/search_support.cuh"

namespace {

using testing::IsNan;

class searches : public gpu_test {
 protected:
  static constexpr double inf = std::numeric_limits<double>::infinity();

  /// Enough keys for staging, or too few.
  static std::vector<std::size_t> counts() {
    return {0, 1, 77, static_cast<std::size_t>(onchip::device::current().sm_count) * 3001};
  }

  static std::vector<float> random_floats(std::size_t count, unsigned seed) {
    std::vector<float> values;
    for (const unsigned word : random_words(count, seed))
      values.push_back(static_cast<float>(word % 5000) / 7);
    return values;
  }

  static std::vector<float> random_edges(std::size_t count) {
    std::vector<float> values = random_floats(count, 1);
    std::sort(values.begin(), values.end());
    return values;
  }

  std::vector<double> interp(const std::vector<double>& x, const std::vector<double>& xp,
                             const std::vector<double>& fp) {
    const onchip::sorted_table<double> edges(xp, stream);
    const onchip::table<double> heights(fp, stream);
    const spanned keys(x);
    onchip::interpolate(edges, heights, *keys, *keys, stream);
    return keys.read();
  }
};

TEST_F(searches, find_both_bounds_of_any_count_at_any_alignment) {
  const std::vector<float> values = random_edges(700);
  const onchip::sorted_table<float> edges(values, stream);
  for (const std::size_t count : counts()) {
    const std::vector<float> sought = random_floats(count, 2);
    const spanned keys(sought, 1);
    const spanned lower(std::vector<unsigned>(count), 2);
    onchip::lower_bound(edges, *keys, *lower, stream);
    EXPECT_TRUE(lower.read() == searchsorted(values, sought, false)) << count;

    const std::vector<__half> narrow(sought.begin(), sought.end());
    const spanned halves(narrow, 3);
    const spanned upper(std::vector<std::int64_t>(count), 1);
    onchip::upper_bound(edges, *halves, *upper, stream);
    const auto expected = searchsorted(values, narrow, true);
    EXPECT_TRUE(upper.read() == std::vector<std::int64_t>(expected.begin(), expected.end()))
        << count;
  }
}

TEST_F(searches, stay_within_a_table_whose_order_is_unchecked_and_wrong) {
  for (const unsigned size : {700U, 70'000U}) {  // whole on chip, and its top levels
    const spanned values(random_floats(size, 1));
    const onchip::sorted_table<float> edges(onchip::detail::unchecked_order{},
                                            onchip::table_view((*values).data(), size), stream, {});
    for (const std::size_t count : counts()) {
      const spanned keys(random_floats(count, 2));
      const spanned positions{std::vector<unsigned>(count)};
      onchip::lower_bound(edges, *keys, *positions, stream);
      EXPECT_THAT(positions.read(), testing::Each(testing::Le(size)));
    }
  }
}

TEST_F(searches, stage_the_table_for_millions_of_keys_but_not_for_thousands) {
  onchip::device h100{};
  h100.sm_count = 132;
  for (const std::size_t staged_bytes : {200U, 49'152U, 196'608U}) {
    EXPECT_FALSE(onchip::detail::staging_repays(h100, 10'000, staged_bytes));
    EXPECT_TRUE(onchip::detail::staging_repays(h100, 1 << 22, staged_bytes));
  }
}

TEST_F(searches, take_an_empty_table_and_refuse_bad_arrays) {
  const onchip::sorted_table<float> none(std::vector<float>{}, stream);
  const spanned keys(std::vector<float>{1, NAN, -1});
  const spanned<unsigned> positions(3);
  onchip::lower_bound(none, *keys, *positions, stream);
  EXPECT_THAT(positions.read(), ElementsAre(0, 0, 0));
  EXPECT_THAT(message_of([&] { onchip::lower_bound(none, *keys, (*positions).first(2), stream); }),
              HasSubstr("3 keys, but the output has 2"));

  const onchip::sorted_table<float> edges({1, 2, 3}, stream);
  const onchip::table_view heights((*keys).data(), 3);
  EXPECT_THAT(message_of([&] { onchip::interpolate(none, heights, *keys, *keys, stream); }),
              HasSubstr("0 edges, but 3 heights"));
  EXPECT_THAT(message_of([&] { onchip::interpolate(edges, heights, *keys, *keys, stream); }),
              HasSubstr("overlaps the table"));
}

TEST_F(searches, interpolate_in_double_precision_and_hit_every_knot) {
  // The heights of the longer table do not fit beside its edges.
  for (const std::size_t knots :
       {std::size_t{300}, onchip::device::current().shared_bytes_per_block / 7}) {
    if (knots > repetitions(1 << 20, 20'000)) continue;
    const std::vector<float> xp = random_edges(knots);
    const std::vector<float> fp = random_floats(knots, 3);
    const onchip::sorted_table<float> edges(xp, stream);
    const onchip::table<float> heights(fp, stream);
    for (const std::size_t count : {std::size_t{77}, counts().back() * 6}) {
      std::vector<float> x = random_floats(count, 4);
      for (std::size_t i = 0; i < count; i += 2) x[i] = x[i] * 1.01F - 3;
      std::vector<float> expected;
      for (const unsigned j : searchsorted(xp, x, true)) {
        const double key = x[expected.size()];
        if (j == 0 || j == knots || key == xp[j - 1]) {
          expected.push_back(fp[j == 0 ? 0 : j - 1]);
          continue;
        }
        const volatile double rise =
            (double{fp[j]} - fp[j - 1]) / (double{xp[j]} - xp[j - 1]) * (key - xp[j - 1]);
        expected.push_back(static_cast<float>(rise + fp[j - 1]));
      }
      const spanned keys(x);
      onchip::interpolate(edges, heights, *keys, *keys, stream);
      EXPECT_TRUE(keys.read() == expected) << knots << " knots, " << count << " keys";
    }
  }
}

// The expected values in the next three tests are those of NumPy 2.4.
TEST_F(searches, interpolate_as_numpy_does_at_repeated_knots_and_infinities) {
  EXPECT_THAT(interp({-inf, 0, 0.5, 1, 1.5, 2, inf, NAN}, {0, 1, 1, 2}, {10, 20, 40, 50}),
              ElementsAre(10, 10, 15, 40, 45, 50, 50, IsNan()));
  EXPECT_THAT(interp({0, 0.5, 1, 1.5, 2, 2.5, 3.5, 4}, {0, 1, 2, 3, 4}, {1, inf, inf, -inf, 2}),
              ElementsAre(1, inf, inf, inf, inf, IsNan(), -inf, 2));
  EXPECT_THAT(interp({-inf, -5, 0.5, 5, inf}, {-inf, 0, 1, inf}, {1, 2, 4, 8}),
              ElementsAre(1, 2, 3, 4, 8));
  EXPECT_THAT(interp({0, 1, 2, NAN}, {1}, {7}), ElementsAre(7, 7, 7, 7));
  EXPECT_THAT(interp({0.3}, {0.1, 0.7}, {0.2, 1.1}), ElementsAre(0x1p-1));
}

TEST_F(searches, interpolate_among_64_bit_integers_as_among_their_doubles) {
  constexpr std::int64_t far = std::int64_t{1} << 60;
  const onchip::sorted_table<std::int64_t> edges({far, far + 1, far + 1024}, stream);
  const onchip::table<int> heights({0, 8, 16}, stream);
  const spanned keys(std::vector<std::int64_t>{far, far + 500});
  const spanned<double> out(2);
  onchip::interpolate(edges, heights, *keys, *out, stream);
  EXPECT_THAT(out.read(), ElementsAre(8, 12));
}

TEST_F(searches, count_between_edges_as_numpy_does) {
  const onchip::sorted_table<float> edges({-INFINITY, 0, 1, 1, 2.5F, 4, 4}, stream);
  const spanned samples(std::vector<double>{-inf, -0.0, 0.5, 1, 2.5, 3, 4, 4.0000001, inf, NAN});
  const spanned<int> bins(6);
  onchip::histogram(*samples, edges, *bins, stream);
  EXPECT_THAT(bins.read(), ElementsAre(1, 2, 0, 1, 2, 1));
  EXPECT_THAT(message_of([&] { onchip::histogram(*samples, edges, (*bins).first(5), stream); }),
              HasSubstr("5 bins need 6 edges, but there are 7"));
  const onchip::sorted_table<float> open({0, 1, NAN}, stream);
  onchip::histogram(*samples, open, (*bins).first(2), stream);
  EXPECT_THAT(bins.read(), ElementsAre(2, 7, 0, 1, 2, 1));
}

TEST_F(searches, sum_weights_between_staged_edges) {
  const std::vector<float> values = random_edges(100);
  const onchip::sorted_table<float> edges(values, stream);
  const std::vector<float> x = random_floats(counts().back(), 5);
  std::vector<double> expected(99);
  const std::vector<unsigned> above = searchsorted(values, x, true);
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (above[i] != 0 && x[i] <= values.back()) expected[std::min(above[i] - 1, 98U)] += x[i];
  }
  const spanned samples(x);
  const spanned<double> sums(99);
  onchip::histogram(*samples, *samples, edges, *sums, stream);
  EXPECT_EQ(sums.read(), expected);
}

}  // namespace
