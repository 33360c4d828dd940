// A table is made of strided values, and each of its segments finds what a bisection on the host
// finds.
#include "search/search_support.cuh"

namespace {

/// Row `s` of `found` has the size and offset of segment `s`, and three results for each key.
struct search_each_segment {
  template <class Table>
  __device__ void operator()(Table table, span<double> keys, unsigned* found) const {
    for (unsigned s = threadIdx.x; s < table.num_segments(); s += blockDim.x) {
      const auto segment = table.segment(s);
      unsigned* row = found + s * (2 + 3 * keys.size());
      *row++ = segment.size();
      *row++ = table.offset(s);
      for (const double key : keys) {
        *row++ = segment.lower_bound(key);
        *row++ = segment.upper_bound(key);
        *row++ = segment.interval(key);
      }
    }
  }
};

struct grid_tag {
  int tag;
};

struct grid_point : grid_tag {
  double energy;
  float weight;
};

struct weighted_point : blob<16, 8>, grid_point {};

class segmented_tables : public gpu_test {
 protected:
  using doubles = onchip::segmented_sorted_table<double>;

  template <class T>
  void expect_found(const onchip::segmented_sorted_table<T>& table, const std::vector<T>& values,
                    const std::vector<int>& offsets) {
    std::vector<double> keys{-HUGE_VAL, -1e30, -0.0, 0.5, 1e30, HUGE_VAL, NAN};
    for (std::size_t i = 0; i < values.size(); i += values.size() / 40 + 1)
      keys.push_back(values[i]);
    std::vector<unsigned> expected;
    for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
      const std::vector<T> segment(values.begin() + offsets[s], values.begin() + offsets[s + 1]);
      const auto size = static_cast<unsigned>(segment.size());
      const auto lower = searchsorted(segment, keys, false);
      const auto upper = searchsorted(segment, keys, true);
      expected.insert(expected.end(), {size, static_cast<unsigned>(offsets[s])});
      for (std::size_t k = 0; k < keys.size(); ++k) {
        const unsigned interval = size < 2 ? 0 : std::clamp(upper[k], 1U, size - 1) - 1;
        expected.insert(expected.end(), {lower[k], upper[k], interval});
      }
    }
    ASSERT_EQ(table.num_segments(), offsets.size() - 1);
    const spanned sought(keys);
    const spanned<unsigned> found(std::vector<unsigned>(expected.size()), 1);
    onchip::launch({1, 8, stream}, search_each_segment{}, table.template in<place::global>(),
                   *sought, (*found).data());
    EXPECT_TRUE(found.read() == expected);
  }

  /// Segments take turns to have duplicates, many decades, an even spread and special values.
  template <class T>
  std::vector<T> sorted_segments(const std::vector<int>& offsets) {
    const double special[] = {-HUGE_VAL, -0.0, 0.0, 1, HUGE_VAL, NAN};
    std::vector<T> values;
    for (std::size_t s = 0; s + 1 < offsets.size(); ++s) {
      for (int i = offsets[s]; i < offsets[s + 1]; ++i) {
        const double u = std::uniform_real_distribution<>(-1, 1)(random_);
        const double kinds[] = {std::round(3 * u), std::exp(20 * u), 1000 * u,
                                special[random_() % 6]};
        values.push_back(static_cast<T>(kinds[s % (std::is_integral_v<T> ? 3 : 4)]));
      }
      std::sort(values.begin() + offsets[s], values.end(), nan_last{});
    }
    return values;
  }

  template <class Table>
  std::vector<double> values_of(const Table& table) {
    std::vector<double> values(table.size());
    cuda_check(cudaDeviceSynchronize());
    cuda_check(cudaMemcpy(values.data(), table.data(), values.size() * sizeof(double),
                          cudaMemcpyDeviceToHost));
    return values;
  }

  std::mt19937_64 random_{5};
};

TEST_F(segmented_tables, are_searched_by_offsets_in_either_memory) {
  std::vector<int> offsets{0};
  for (const int size : {0, 0, 1, 2, 3, 70, 0, 9, 300, 257, 64, 40, 1, 4, 5, 1, 0}) {
    offsets.push_back(offsets.back() + size);
  }
  const auto values = sorted_segments<double>(offsets);
  const spanned on_device(values);
  const spanned wide(std::vector<std::size_t>(offsets.begin(), offsets.end()));
  const onchip::table<int> owned(offsets, stream);
  expect_found(doubles(values, offsets, stream), values, offsets);
  expect_found(doubles(*on_device, *wide, stream), values, offsets);
  expect_found(doubles(values, owned.view(), stream), values, offsets);
  const auto integers = sorted_segments<int>(offsets);
  expect_found(onchip::segmented_sorted_table<int>(integers, offsets, stream), integers, offsets);
}

TEST_F(segmented_tables, are_searched_by_a_size) {
  for (const int size : {1, 7, static_cast<int>(repetitions(400'000, 100))}) {
    std::vector<int> offsets;
    for (int s = 0; s <= 12; ++s) offsets.push_back(s * size);
    const auto values = sorted_segments<double>(offsets);
    expect_found(doubles(values, onchip::segment_size(size), stream), values, offsets);
  }
}

TEST_F(segmented_tables, may_have_no_values_or_no_segments) {
  expect_found(doubles({}, {0, 0, 0}, stream), {}, {0, 0, 0});
  expect_found(doubles({}, {0}, stream), {}, {0});
  expect_found(doubles({}, onchip::segment_size(3), stream), {}, {0});
}

TEST_F(segmented_tables, never_give_a_segment_more_buckets_than_a_search_can_address) {
  for (const unsigned size : {(1U << 21) - 1, 1U << 21, (1U << 22) - 1, 1U << 30}) {
    const unsigned buckets =
        onchip::detail::first_bucket(1, size, onchip::detail::segment_shift(size));
    EXPECT_LE(buckets, onchip::detail::max_buckets);
    EXPECT_GT(buckets, onchip::detail::max_buckets / 2);
  }
}

TEST_F(segmented_tables, follow_updates_and_keep_their_values_after_a_bad_one) {
  enum : unsigned char { middle = 3 };
  doubles table({1, 2, 3, 1, 2}, {0, middle, std::size_t{5}}, stream);
  const std::vector<double> next{7, 8, NAN, -1, -1};
  const spanned on_device(next);
  const graph update(stream, [&] { table.update(*on_device, stream); });
  update.replay();
  expect_found(table, next, {0, 3, 5});
  EXPECT_THAT(message_of([&] { table.update({1, 2, 3, NAN, 1}, stream); }),
              HasSubstr("in segment 1 value 1 belongs before value 0"));
  EXPECT_THAT(message_of([&] { table.update({1, 2}, stream); }), HasSubstr("but 2 were given"));
  expect_found(table, next, {0, 3, 5});
}

TEST_F(segmented_tables, can_be_made_during_capture) {
  const spanned<unsigned> found(10);
  const spanned keys(std::vector<double>{2});
  const graph recorded(stream, [&] {
    const doubles table({1, 2, 3, 2, 4}, {0, 3, 5}, stream);
    onchip::launch({1, 2, stream}, search_each_segment{}, table.in<place::global>(), *keys,
                   (*found).data());
  });
  recorded.replay();
  EXPECT_THAT(found.read(), ElementsAre(3, 0, 1, 2, 1, 2, 3, 0, 1, 0));
}

TEST_F(segmented_tables, throw_for_bad_segments) {
  const auto with = [&](auto segments) {
    return message_of([&] { const doubles table({1, 2, 4, 3}, segments, stream); });
  };
  using offsets = std::vector<long long>;
  EXPECT_THAT(with(offsets{}), HasSubstr("there are no offsets"));
  EXPECT_THAT(with(offsets{1, 3, 4}), HasSubstr("values, 4, but offset 0 is 1"));
  EXPECT_THAT(with(offsets{0, 3, -2, 4}), HasSubstr("offset 2 is -2, after 3"));
  EXPECT_THAT(with(offsets{0, 3}), HasSubstr("offset 1 is 3 and is the last"));
  EXPECT_THAT(with(offsets{0, 3, 4 + (1LL << 32)}), HasSubstr("is 4294967300 and is the last"));
  EXPECT_THAT(with(onchip::segment_size(3)), HasSubstr("no whole number of segments of 3"));
  EXPECT_THAT(with(onchip::segment_size(2)), HasSubstr("in segment 1 value 1 belongs before"));
  EXPECT_THAT(message_of([] { (void)onchip::segment_size(0); }), HasSubstr("a segment is 0"));

  const double unread = 0;
  const auto of_size = [&](std::size_t size) {
    return message_of(
        [&] { const doubles table({&unread, size}, onchip::segment_size(1), stream); });
  };
  EXPECT_THAT(of_size((1U << 30) + 1), HasSubstr("the size of a sorted table is 1073741825"));
  EXPECT_THAT(of_size((1U << 28) + 1), HasSubstr("the number of segments is 268435457"));
}

TEST_F(segmented_tables, fail_on_the_device_for_what_only_it_can_see) {
  const auto with = [&](const std::vector<std::size_t>& offsets) {
    const spanned on_device(offsets);
    const doubles table({1, 2, 4, 3}, *on_device, stream);
  };
  expect_device_failure("do not ascend from 0", [&] { with({0, 3, 2, 4}); });
  expect_device_failure("do not ascend from 0", [&] { with({0, 3, 4 + (1ULL << 32)}); });
  expect_device_failure("not in ascending order", [&] { with({0, 1, 4}); });
}

TEST_F(segmented_tables, and_sorted_tables_take_a_member_of_structs) {
  std::vector<weighted_point> points(300);
  std::vector<double> energies;
  for (weighted_point& point : points) {
    point.energy = energies.emplace_back(static_cast<double>(energies.size() % 150));
  }
  const spanned on_device(points);
  const auto energy = &weighted_point::energy;  // which is a member of a base
  const auto size = onchip::segment_size(150);
  expect_found(doubles(onchip::member(*on_device, energy), size, stream), energies, {0, 150, 300});
  EXPECT_EQ(values_of(doubles(onchip::member(points, energy), size, stream)), energies);

  const onchip::sorted_table last(onchip::member(onchip::table_view((*on_device).last(2)), energy),
                                  stream);
  EXPECT_THAT(values_of(last), ElementsAre(148, 149));
  EXPECT_EQ(onchip::sorted_table(onchip::member(span<grid_point>(), energy), stream).size(), 0);
  EXPECT_THAT(
      message_of([&] { (void)onchip::sorted_table(onchip::member(points, energy), stream); }),
      HasSubstr("value 150 belongs before value 149"));
}

TEST_F(segmented_tables, and_sorted_tables_take_a_column_of_a_matrix) {
  const std::vector<double> rows{1, 9, 4, 2, 8, 5, 3, 7, 6};
  const spanned on_device(rows);
  onchip::sorted_table<double> column(onchip::strided(rows, 3), stream);
  EXPECT_THAT(values_of(column), ElementsAre(1, 2, 3));
  column.update(onchip::strided((*on_device).subspan(2), 3), stream);
  EXPECT_THAT(values_of(column), ElementsAre(4, 5, 6));
  EXPECT_THAT(values_of(onchip::sorted_table(onchip::table_view(column.data(), 3), stream)),
              ElementsAre(4, 5, 6));
  EXPECT_THAT(message_of([&] { (void)onchip::strided(rows, 0); }), HasSubstr("the stride is 0"));
}

}  // namespace
