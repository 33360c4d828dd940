// `bincount` gives what a plain loop gives, with every store, alignment and rule.
#include "histogram/histogram_support.cuh"

namespace {

constexpr span<onchip::detail::unweighted> no_weights;

/// Counts `Counted` of `Channels` channels, and ignores the samples outside the bins.
template <class Count, class Sample>
std::vector<Count> counted_by_loop(const std::vector<Sample>& samples, unsigned bins,
                                   unsigned channels = 1, unsigned counted = 1) {
  std::vector<Count> counts(std::size_t{bins} * counted);
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto bin = static_cast<std::uint64_t>(+samples[i]);
    if (bin < bins && i % channels < counted) ++counts[i % channels * bins + bin];
  }
  return counts;
}

template <class Pair>
class bincounted : public gpu_test {};
using bincount_types =
    testing::Types<std::pair<std::uint8_t, unsigned>, std::pair<std::int16_t, std::int64_t>,
                   std::pair<std::uint64_t, int>>;
TYPED_TEST_SUITE(bincounted, bincount_types);

TYPED_TEST(bincounted, in_every_store_at_any_alignment) {
  using count = typename TypeParam::second_type;
  using sample = typename TypeParam::first_type;
  unsigned skipped = 0;
  for (const auto& plan : forced_plans(70)) {
    for (const std::size_t size : {std::size_t{1}, 16 / sizeof(sample) * 2100 + 1}) {
      const auto values = skewed_samples<sample>(size, 80);
      const spanned samples(values, skipped += 5);
      const spanned<count> counts(70);
      enqueue_as(ignoring_call(*samples, no_weights, *counts, this->stream), plan);
      EXPECT_EQ(counts.read(), counted_by_loop<count>(values, 70))
          << size << " samples, " << plan.block_bins << " bins in a block";
    }
  }
}

class bincounts : public gpu_test {
 protected:
  template <class Sample, class Rule>
  std::vector<int> in_three_bins(const std::vector<Sample>& values, Rule rule) {
    const spanned samples(values);
    const spanned<int> counts(3);
    onchip::bincount(*samples, *counts, stream, rule);
    return counts.read();
  }

  template <class Sample>
  void expect_rules() {
    using limits = std::numeric_limits<Sample>;  // the lowest and the highest both wrap to bin 1
    const std::vector<Sample> values{limits::min(), -1, 0, 1, 1, 2, 3, 5, limits::max()};
    EXPECT_THAT(in_three_bins(values, outside::ignore), ElementsAre(1, 2, 1));
    EXPECT_THAT(in_three_bins(values, outside::clamp), ElementsAre(3, 2, 4));
    EXPECT_THAT(in_three_bins(values, outside::wrap), ElementsAre(2, 4, 3));
  }
};

TEST_F(bincounts, follow_the_rule_for_samples_outside) {
  expect_rules<std::int8_t>();
  expect_rules<std::int64_t>();
  EXPECT_THAT(in_three_bins<std::int64_t>({1LL << 32, (1LL << 32) + 1, 2}, outside::ignore),
              ElementsAre(0, 0, 1));
  EXPECT_THAT(in_three_bins<std::uint8_t>({2, 0, 2}, outside::unchecked), ElementsAre(1, 0, 2));
}

TEST_F(bincounts, need_no_rule_if_the_static_size_covers_the_samples) {
  const auto values = skewed_samples<std::uint8_t>(3000, 256);
  const spanned samples(values);
  const spanned<unsigned> counts(256);
  onchip::bincount(*samples, (*counts).first<256>(), stream);
  EXPECT_EQ(counts.read(), counted_by_loop<unsigned>(values, 256));
}

TEST_F(bincounts, take_any_number_of_bins) {
  for (const unsigned bins : {1U, 33U, 65'536U, on_gpu_or_simulator(1U << 24, 1U << 20)}) {
    const auto values = skewed_samples<unsigned>(repetitions(20'000'000, 5000), bins + 1);
    const spanned samples(values);
    const spanned<std::int64_t> counts(bins);
    onchip::bincount(*samples, *counts, stream, outside::ignore);
    EXPECT_TRUE(counts.read() == counted_by_loop<std::int64_t>(values, bins)) << bins << " bins";
  }
}

TEST_F(bincounts, count_interleaved_channels_in_batches_and_slices) {
  const auto values = skewed_samples<std::uint8_t>(std::size_t{12} * 300, 50);
  const spanned samples(values, 7);
  const spanned<unsigned> counts(3UL * 40);
  for (const auto& plan : forced_plans(50)) {
    auto call = ignoring_call(onchip::interleaved<3>(*samples), no_weights, *counts, stream);
    call.batch = 3UL * 700;
    call.slice = 70;
    enqueue_as(call, plan);
    EXPECT_EQ(counts.read(), counted_by_loop<unsigned>(values, 40, 3, 3));
  }
  const spanned<unsigned> colours(3UL * 256);
  onchip::bincount(onchip::interleaved<4, 3>(*samples), *colours, stream, outside::clamp);
  EXPECT_EQ(colours.read(), counted_by_loop<unsigned>(values, 256, 4, 3));
}

TEST_F(bincounts, replace_or_add_as_the_call_says) {
  const spanned samples(std::vector<std::int8_t>{2, 0, 2});
  const spanned<int> counts(3);
  const span<std::int8_t> none;
  onchip::bincount(none, *counts, stream, outside::ignore);
  EXPECT_THAT(counts.read(), ElementsAre(0, 0, 0));

  const unsigned replays = repetitions(100, 3);
  const graph replacing(stream,
                        [&] { onchip::bincount(*samples, *counts, stream, outside::ignore); });
  for (unsigned k = 0; k < replays; ++k) replacing.replay();
  onchip::bincount(none, onchip::add_to(*counts), stream, outside::ignore);
  EXPECT_THAT(counts.read(), ElementsAre(1, 0, 2));

  const own_stream other;
  const graph adding(stream, [&] {
    onchip::bincount(*samples, onchip::add_to(*counts), stream, outside::ignore);
  });
  for (unsigned k = 0; k < replays; ++k) {
    adding.replay();
    onchip::bincount(*samples, onchip::add_to(*counts), other, outside::ignore);
  }
  EXPECT_THAT(counts.read(), ElementsAre(1 + 2 * replays, 0, 2 + 4 * replays));
}

TEST_F(bincounts, refuse_bad_arguments_and_leave_the_output) {
  const spanned counts(std::vector<int>(8, 5));
  const spanned samples(std::vector<std::int8_t>(7));
  const auto refusal_of = [&](auto given, span<int> output) {
    return message_of([&] { onchip::bincount(given, output, stream, outside::ignore); });
  };
  EXPECT_THAT(refusal_of(*samples, {}), HasSubstr("the number of bins is 0"));
  EXPECT_THAT(refusal_of(*samples, {(*counts).data(), (1 << 24) + 1}), HasSubstr("to 16777216"));
  EXPECT_THAT(refusal_of(span((*samples).data(), 1ULL << 31), *counts), HasSubstr("overflow"));
  EXPECT_THAT(refusal_of(span(reinterpret_cast<std::int8_t*>((*counts).data()) + 31, 1), *counts),
              HasSubstr("overlaps"));
  const spanned pixels(std::vector<std::uint8_t>(7));
  EXPECT_THAT(refusal_of(onchip::interleaved<3>(*pixels), (*counts).first(6)),
              HasSubstr("no whole number of pixels"));
  EXPECT_THAT(refusal_of(onchip::interleaved<3>((*pixels).first(6)), *counts),
              HasSubstr("do not divide among 3 channels"));
  EXPECT_THAT(counts.read(), testing::Each(5));
}

TEST_F(bincounts, are_planned_within_the_device) {
  namespace detail = onchip::detail;
  const onchip::device limits = onchip::device::current();
  for (const unsigned counter_bytes : {4U, 8U, 16U, 48U}) {
    for (unsigned bins = 1; bins <= 1U << 24; bins += bins / 37 + 1) {
      for (const unsigned samples : {1U, 100'000U, 1U << 30}) {
        const auto plan =
            detail::plan_histogram(limits, {samples, bins, counter_bytes, 1, counter_bytes > 4});
        const std::size_t rows =
            plan.block_bins + plan.block_bins / 32 + (counter_bytes == 4 ? 1 : 0);
        const std::size_t bytes = plan.is_hashed ? plan.block_bins * (counter_bytes + 4UL)
                                                 : rows * plan.copies * counter_bytes;
        ASSERT_LE(bytes + 32, limits.shared_bytes_per_block) << bins << " bins";
        ASSERT_GE(plan.blocks * plan.block_bins, 1);
      }
    }
  }
}

#ifdef __CUDACC__  // too long for the simulator

TEST_F(bincounts, count_more_than_2_to_the_32_equal_samples) {
  const std::size_t bytes = unless_brief(9, 1) * (std::size_t{1} << unless_brief(29, 20));
  const spanned<std::uint8_t> samples(bytes);
  const spanned<std::uint64_t> counts(65'536);
  onchip::bincount(*samples, *counts, stream, outside::ignore);
  EXPECT_EQ(counts.read()[255], bytes);
  onchip::bincount(span(reinterpret_cast<std::uint16_t*>((*samples).data()), bytes / 2), *counts,
                   stream, outside::ignore);
  EXPECT_EQ(counts.read()[65'535], bytes / 2);
}

#endif

}  // namespace
