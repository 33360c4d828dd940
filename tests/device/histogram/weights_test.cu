// Weighted sums: exact for integers, correctly rounded for floats, and compensated for doubles.
#include <cuda_fp16.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "histogram/histogram_support.cuh"

namespace {

class weighted : public gpu_test {
 protected:
  /// The sums of each list of weights, which are shuffled together.
  template <class Sum, class Weight>
  std::vector<Sum> sums_of(const std::vector<std::vector<Weight>>& lists,
                           const onchip::detail::histogram_plan& plan) {
    std::vector<std::pair<std::uint8_t, Weight>> all;
    for (std::size_t bin = 0; bin < lists.size(); ++bin) {
      for (const Weight weight : lists[bin])
        all.emplace_back(static_cast<std::uint8_t>(bin), weight);
    }
    std::shuffle(all.begin(), all.end(), random_);
    std::vector<std::uint8_t> bins;
    std::vector<Weight> values;
    for (const auto& [bin, weight] : all) bins.push_back(bin), values.push_back(weight);
    const spanned samples(bins, random_() % 4);
    const spanned weights(values, random_() % 4);
    const spanned<Sum> sums(lists.size());
    enqueue_as(ignoring_call(*samples, *weights, *sums, stream), plan);
    return sums.read();
  }

  std::mt19937_64 random_{5};
};

TEST_F(weighted, integers_are_exact_in_every_store) {
  std::vector<std::vector<int>> lists(9);
  std::vector<std::int64_t> expected(9);
  for (const unsigned word : random_words(6000, 1)) {
    const std::size_t bin = random_() % 2 * (random_() % 9);
    lists[bin].push_back(static_cast<int>(word));
    expected[bin] += static_cast<int>(word);
  }
  for (const auto& plan : forced_plans(9)) EXPECT_EQ(sums_of<std::int64_t>(lists, plan), expected);
}

TEST_F(weighted, floats_are_rounded_once_whatever_their_order_and_range) {
  // Each bin has a few terms whose sum a double holds, among pairs of any size that cancel.
  std::vector<std::vector<float>> lists(100);
  std::vector<double> exact(lists.size());
  const auto random_float = [&](int exponent) {
    const auto significand = static_cast<float>(random_() % (1 << 24));
    return std::ldexp(random_() % 2 == 0 ? significand : -significand, exponent);
  };
  for (std::size_t bin = 0; bin < lists.size(); ++bin) {
    for (int k = 0; k < 20; ++k) {
      lists[bin].push_back(random_float(static_cast<int>(bin * 5 / 2 + random_() % 20) - 170));
      exact[bin] += lists[bin].back();
      const float large = random_float(static_cast<int>(random_() % 270) - 170);
      lists[bin].insert(lists[bin].end(), {large, -large});
    }
  }
  for (const auto& plan : forced_plans(100)) EXPECT_EQ(sums_of<double>(lists, plan), exact);
  std::vector<float> rounded;
  rounded.reserve(exact.size());
  for (const double sum : exact) rounded.push_back(static_cast<float>(sum));
  EXPECT_EQ(sums_of<float>(lists, forced_plans(100)[0]), rounded);
}

TEST_F(weighted, floats_round_ties_overflow_and_propagate_special_values) {
  constexpr float inf = std::numeric_limits<float>::infinity();
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  const std::vector<std::vector<float>> lists{{0x1p24F, 1},
                                              {0x1p24F, 1, 0x1p-149F},
                                              {-0x1p24F, -3, 0x1p-100F},
                                              {FLT_MAX, FLT_MAX, -FLT_MAX},
                                              {-FLT_MAX, -FLT_MAX},
                                              {inf, 1, inf},
                                              {-inf, FLT_MAX},
                                              {inf, -inf},
                                              {-nan, 1},
                                              {0.0F, -0.0F},
                                              {}};
  for (const auto& plan : forced_plans(11)) {
    EXPECT_THAT(sums_of<float>(lists, plan),
                ElementsAre(0x1p24F, 0x1p24F + 2, -0x1p24F - 2, FLT_MAX, -inf, inf, -inf,
                            testing::IsNan(), testing::IsNan(), 0, 0));
  }
}

/// One block whose threads each add 600 of the largest significand at a limb's highest position.
/// That fills the sums in registers, and overflows the limbs in shared memory.
TEST_F(weighted, floats_carry_from_registers_and_limbs) {
  constexpr unsigned count = 600 * 1024;
  constexpr float largest = 0x1.fffffep0F;
  for (const float weight : {largest, -largest}) {
    const spanned samples{std::vector<std::uint8_t>(count)};
    const spanned weights(std::vector<float>(count, weight));
    const spanned<double> sums(1);
    enqueue_as(ignoring_call(*samples, *weights, *sums, stream), {false, 1, 1, 1});
    EXPECT_THAT(sums.read(), ElementsAre(double{weight} * count));
  }
}

TEST_F(weighted, doubles_keep_terms_that_a_plain_sum_would_lose) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  std::vector<std::vector<double>> lists{
      {0x1p53}, {0x1p-900}, {0x1p200, -0x1p200}, {inf, 1}, {inf, -inf}};
  lists[0].resize(4001, 0.25);
  lists[1].resize(1025, 0x1p-960);
  lists[2].resize(102, 3);
  for (const auto& plan : forced_plans(5)) {
    EXPECT_THAT(sums_of<double>(lists, plan),
                ElementsAre(0x1p53 + 1000, 0x1p-900 + 0x1p-950, 300, inf, testing::IsNan()));
  }
}

TEST_F(weighted, sums_replace_or_add_in_graphs_batches_and_slices) {
  const spanned samples(std::vector<std::uint8_t>{2, 0, 2, 9, 2});
  const spanned weights(std::vector<__half>{0.5F, 1.0F, 2.0F, 4.0F, 8.0F});
  const spanned<float> sums(3);
  onchip::bincount((*samples).first(0), (*weights).first(0), *sums, stream, outside::ignore);
  EXPECT_THAT(sums.read(), ElementsAre(0, 0, 0));
  const graph both(stream, [&] {
    onchip::bincount(*samples, *weights, *sums, stream, outside::ignore);
    onchip::bincount(*samples, *weights, onchip::add_to(*sums), stream, outside::ignore,
                     onchip::pool_allocator{});
  });
  for (unsigned k = 0; k < repetitions(100, 2); ++k) both.replay();
  EXPECT_THAT(sums.read(), ElementsAre(2, 0, 21));

  auto call = ignoring_call(*samples, *weights, *sums, stream);
  call.batch = call.slice = 2;
  enqueue_as(call, {false, 2, 1, 1});
  EXPECT_THAT(sums.read(), ElementsAre(1, 0, 10.5));
  EXPECT_THAT(message_of([&] {
                onchip::bincount(*samples, (*weights).first(4), *sums, stream, outside::ignore);
              }),
              HasSubstr("5 samples, but 4 weights"));
}

TEST_F(weighted, subnormals_survive_add_to) {
  const spanned samples(std::vector<std::uint8_t>{1});
  const spanned weights(std::vector<float>{0x1p-140F});
  const spanned sums(std::vector<float>{0x1p-149F, 0x1p-140F});
  onchip::bincount(*samples, *weights, onchip::add_to(*sums), stream, outside::ignore);
  EXPECT_THAT(sums.read(), ElementsAre(0x1p-149F, 0x1p-139F));
}

#ifdef __CUDACC__  // too long for the simulator

TEST_F(weighted, sums_of_2_to_the_28_terms_are_correctly_rounded) {
  const std::size_t count = std::size_t{1} << unless_brief(28, 18);
  const spanned<std::uint8_t> samples(count);
  for (const float weight : {1.0F, 0.1F}) {
    const spanned weights(std::vector<float>(count, weight));
    const spanned<float> sums(256);
    onchip::bincount(*samples, *weights, *sums, stream, outside::ignore);
    EXPECT_EQ(sums.read()[255], weight * static_cast<float>(count));
  }
  const spanned weights(std::vector<double>(count, 0.1));
  const spanned<double> sums(256);
  onchip::bincount(*samples, *weights, *sums, stream, outside::ignore);
  EXPECT_EQ(sums.read()[255], 0.1 * static_cast<double>(count));
}

TEST_F(weighted, floats_take_any_number_of_bins) {
  for (const unsigned bins : {4096U, 20'000U, unless_brief(1U << 24, 1U << 20)}) {
    const auto indices = skewed_samples<unsigned>(unless_brief(20'000'000, 5000), bins);
    std::vector<float> values;
    std::vector<double> expected(bins);
    for (const unsigned word : random_words(indices.size(), 2)) {
      expected[indices[values.size()]] += static_cast<float>(word >> 8) * 0x1p-20F;
      values.push_back(static_cast<float>(word >> 8) * 0x1p-20F);
    }
    const spanned samples(indices);
    const spanned weights(values);
    const spanned<double> sums(bins);
    onchip::bincount(*samples, *weights, *sums, stream, outside::ignore);
    EXPECT_TRUE(sums.read() == expected) << bins << " bins";
  }
}

#endif

}  // namespace
