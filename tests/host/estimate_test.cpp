// From rates to a choice, and from counts to estimated rates.
#include "advise/estimate.hpp"

#include <gtest/gtest.h>

#include "probe/profile_file.hpp"

namespace {

using onchip::cli::name_of;
using onchip::cli::placement;
using onchip::cli::rates;
using onchip::cli::recommend;

/// On one SM. Staging takes a second for one copy, and ten for the replicas.
rates with_rates(double global, double param, double shared, double replicated) {
  return {true,
          "a GPU",
          1,
          {{placement::global, "", global},
           {placement::param, "", param},
           {placement::constant, "", 1e9},
           {placement::shared, "", shared, 1},
           {placement::replicated, "", replicated, 10},
           {placement::texture, "", 1e9}}};
}

TEST(recommendation, picks_the_fastest_that_the_library_offers) {
  EXPECT_EQ(recommend({100, 4}, with_rates(10, 1, 20, 40), {}).best, placement::replicated);
  EXPECT_EQ(recommend({100, 4}, with_rates(10, 50, 20, 40), {}).best, placement::param);
}

TEST(recommendation, gives_a_tie_to_the_placement_that_takes_least) {
  EXPECT_EQ(recommend({100, 4}, with_rates(100, 101, 102, 102.9), {}).best, placement::global);
  EXPECT_EQ(recommend({100, 4}, with_rates(100, 1, 102, 103.1), {}).best, placement::shared);
}

TEST(recommendation, never_picks_what_does_not_fit) {
  rates all = with_rates(10, 1, 20, 40);
  all.placements[4].why_unavailable = "too large";
  EXPECT_EQ(recommend({100, 4}, all, {}).best, placement::shared);
  EXPECT_FALSE(recommend({100, 4}, all, {}).replicas_pay_from);
}

TEST(recommendation, finds_the_reads_from_which_staging_pays) {
  const rates all = with_rates(10, 1, 20, 40);
  const auto choice = recommend({100, 4}, all, {});
  EXPECT_EQ(choice.staging_pays_from, 22);   // n / 10 > 1.03 (n / 20 + 1)
  EXPECT_EQ(choice.replicas_pay_from, 384);  // n / 20 + 1 > 1.03 (n / 40 + 10)
  EXPECT_EQ(recommend({100, 4}, all, 21).best, placement::global);
  EXPECT_EQ(recommend({100, 4}, all, 22).best, placement::shared);
  EXPECT_EQ(recommend({100, 4}, all, 384).best, placement::replicated);
  EXPECT_FALSE(recommend({100, 4}, with_rates(10, 1, 10, 10), {}).staging_pays_from);
}

TEST(recommendation, keeps_one_entry_out_of_shared_memory) {
  EXPECT_EQ(recommend({1, 4}, with_rates(10, 1, 20, 40), {}).best, placement::param);
}

TEST(estimate, divides_the_rate_of_shared_memory_by_the_passes_unless_replicated) {
  const auto with_passes = [](double passes) {
    return onchip::cli::estimate(onchip::cli::default_rates(), {256, 4},
                                 {32, 32, passes, passes, 8, 4, 1, 1024});
  };
  const auto rate = [&](double passes, placement place) {
    return with_passes(passes).of(place).lookups_per_second;
  };
  EXPECT_FALSE(with_passes(1).measured);
  EXPECT_DOUBLE_EQ(rate(4, placement::shared) * 2, rate(2, placement::shared));
  EXPECT_NEAR(rate(4, placement::replicated) / rate(1, placement::shared), 1, 0.02);
  EXPECT_LT(rate(1, placement::global), rate(1, placement::shared));
}

TEST(estimate, knows_to_the_entry_what_fits) {
  const auto fits = [](unsigned entries, placement place) {
    return onchip::cli::estimate(onchip::cli::default_rates(), {entries, 4},
                                 {32, 1, 1, 1, 1, 1, 1, 32})
        .of(place)
        .why_unavailable.empty();
  };
  for (const auto& [place, most] : {std::pair{placement::replicated, 1816U},
                                    {placement::param, 8160U},
                                    {placement::constant, 16'384U},
                                    {placement::shared, 58'112U}}) {
    EXPECT_TRUE(fits(most, place)) << name_of(place);
    EXPECT_FALSE(fits(most + 1, place)) << name_of(place);
  }
}

}  // namespace
