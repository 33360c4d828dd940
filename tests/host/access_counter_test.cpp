// The counts of a stream of indices, for warps whose answers are known.
#include "advise/access_counter.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "indices/patterns.hpp"

namespace {

using onchip::cli::access_counter;
using onchip::cli::index_counts;

template <class Index>
index_counts count_warp(unsigned entry_bytes, Index index_of_lane) {
  access_counter counter({4096, entry_bytes});
  for (std::uint32_t lane = 0; lane < 32; ++lane) counter.add(std::array{index_of_lane(lane)});
  return counter.counts();
}

index_counts count_stride(unsigned entry_bytes, unsigned stride) {
  return count_warp(entry_bytes, [=](unsigned lane) { return lane * stride; });
}

TEST(access_counter, a_stride_of_words_takes_as_many_passes_as_it_shares_with_32) {
  for (unsigned stride = 1; stride <= 64; ++stride) {
    EXPECT_EQ(count_stride(4, stride).passes, std::gcd(stride, 32U)) << stride;
    EXPECT_EQ(count_stride(4, stride).distinct, 32);
  }
}

TEST(access_counter, lanes_that_read_one_word_share_a_pass) {
  EXPECT_EQ(count_stride(4, 0).distinct, 1);
  EXPECT_EQ(count_stride(4, 0).passes, 1);
  EXPECT_EQ(count_stride(1, 1).distinct, 32);
  EXPECT_EQ(count_stride(1, 1).passes, 1);
  EXPECT_EQ(count_stride(1, 128).passes, 32);
  EXPECT_EQ(count_warp(4, [](unsigned lane) { return lane % 3 * 32; }).passes, 3);
}

TEST(access_counter, wide_entries_go_by_phases_unless_lanes_read_in_pairs) {
  EXPECT_EQ(count_stride(8, 1).passes, 2);
  EXPECT_EQ(count_stride(16, 1).passes, 4);
  const index_counts halves_alike = count_warp(8, [](unsigned lane) { return lane % 16; });
  EXPECT_EQ(halves_alike.passes, 1);
  EXPECT_EQ(halves_alike.split_passes, 2);
  EXPECT_EQ(count_warp(8, [](unsigned lane) { return lane / 2; }).split_passes, 1);
  EXPECT_EQ(count_stride(16, 0).split_passes, 2);
}

TEST(access_counter, counts_sectors_lines_and_tag_passes) {
  const index_counts dense = count_stride(4, 1);
  EXPECT_EQ(dense.sectors, 4);
  EXPECT_EQ(dense.lines, 1);
  EXPECT_EQ(dense.touched_bytes, 128);
  EXPECT_EQ(count_stride(4, 32).tag_passes, 8);
  EXPECT_EQ(count_stride(4, 128).tag_passes, 32);
}

/// Adds a warp's counts to `sums`, by their definitions.
void count_plainly(std::span<const std::uint32_t> warp, unsigned entry_bytes, index_counts& sums) {
  const auto units = [&](std::span<const std::uint32_t> lanes, unsigned bytes) {
    std::set<unsigned> all;
    for (const std::uint32_t index : lanes) all.insert(index * entry_bytes / bytes);
    return all;
  };
  const auto passes = [&](std::span<const std::uint32_t> lanes, unsigned bytes, unsigned banks) {
    std::vector<std::int64_t> addresses;
    for (const std::uint32_t index : lanes) addresses.push_back(std::int64_t{index} * entry_bytes);
    return onchip::cli::bank_passes(addresses, bytes, banks);
  };
  const auto paired = [&](unsigned distance) {
    bool all = true;
    for (unsigned lane = 0; lane < 32; ++lane) all &= warp[lane] == warp[lane ^ distance];
    return all;
  };
  const unsigned slot = std::max(entry_bytes, 4U);
  const unsigned part = std::min((paired(1) || paired(2) ? 256 : 128) / slot, 32U);
  for (unsigned first = 0; first < 32; first += part) {
    sums.split_passes += passes(warp.subspan(first, part), slot, 128 / slot);
  }
  sums.passes += passes(warp, slot, 128 / slot);
  sums.tag_passes += passes(warp, 128, 4);
  sums.distinct += static_cast<double>(units(warp, 1).size());
  sums.sectors += static_cast<double>(units(warp, 32).size());
  sums.lines += static_cast<double>(units(warp, 128).size());
}

TEST(access_counter, agrees_with_the_definitions_on_random_warps) {
  constexpr unsigned warps = 203;  // some whole batches and a part
  constexpr unsigned entries = 1U << 24;
  std::mt19937 random;
  for (const unsigned entry_bytes : onchip::cli::entry_widths) {
    std::vector<std::uint32_t> stream;
    index_counts expected;
    for (unsigned w = 0; w < warps; ++w) {
      const auto spread = 1U << random() % 25;
      const auto base = random();
      const auto pair = w > 100 ? random() % 4 : 0;
      for (unsigned lane = 0; lane < 32; ++lane) {
        const auto own = static_cast<std::uint32_t>((base + random() % spread) % entries);
        stream.push_back(pair < 3 && (lane & pair) != 0 ? stream[stream.size() - pair] : own);
      }
      count_plainly(std::span(stream).last(32), entry_bytes, expected);
    }
    access_counter counter({entries, entry_bytes});
    counter.add(std::span(stream).first(45));
    counter.add(std::span(stream).subspan(45));
    const index_counts got = counter.counts();
    for (const auto count :
         {&index_counts::distinct, &index_counts::passes, &index_counts::split_passes,
          &index_counts::sectors, &index_counts::lines, &index_counts::tag_passes}) {
      EXPECT_DOUBLE_EQ(got.*count, expected.*count / warps) << entry_bytes;
    }
  }
}

TEST(access_counter, counts_all_indices_and_averages_over_whole_warps) {
  access_counter counter({100, 4});
  counter.add(std::vector<std::uint32_t>(31, 7));
  EXPECT_THROW((void)counter.counts(), std::runtime_error);
  counter.add(std::vector<std::uint32_t>{8, 1, 2, 3});
  EXPECT_EQ(counter.counts().count, 35);
  EXPECT_EQ(counter.counts().distinct, 2);
  EXPECT_EQ(counter.sample().size(), 32);
}

TEST(access_counter, samples_a_long_stream_evenly_and_in_whole_warps) {
  access_counter counter({2, 4});
  counter.add(std::vector<std::uint32_t>(access_counter::max_sample, 0));
  counter.add(std::vector<std::uint32_t>(access_counter::max_sample, 1));
  const std::vector<std::uint32_t>& sample = counter.sample();
  ASSERT_EQ(sample.size(), access_counter::max_sample);
  const auto late = static_cast<std::size_t>(std::ranges::count(sample, 1U));
  EXPECT_NEAR(static_cast<double>(late) / access_counter::max_sample, 0.5, 0.02);
  EXPECT_EQ(late % 32, 0);
}

TEST(patterns, have_the_counts_that_their_names_promise) {
  const auto counts_of = [](std::string_view pattern) {
    access_counter counter({100, 4});
    onchip::cli::generate_pattern(pattern, 100, 1U << 17, [&](auto piece) { counter.add(piece); });
    return counter.counts();
  };
  EXPECT_EQ(counts_of("uniform").distinct, 1);
  EXPECT_EQ(counts_of("linear").distinct, 32);
  EXPECT_NEAR(counts_of("random").distinct, 100 * (1 - std::pow(0.99, 32)), 0.02);
}

}  // namespace
