// Profiles: their format, the rates that come from them, and their reports.
#include <nlohmann/json.hpp>

#include "advise/estimate.hpp"
#include "command.hpp"
#include "indices/patterns.hpp"
#include "npy_file.hpp"
#include "probe/profile_file.hpp"

namespace {

using onchip::cli::load_profile;
using onchip::cli::lookup_trial;
using onchip::cli::name_of;
using onchip::cli::placement;
using onchip::cli::profile;
using onchip::cli::unit_rates;

class profiles : public folder_fixture {
 protected:
  std::string error_from_text(const std::string& text) {
    write("p.json", text);
    try {
      load_profile(path("p.json"));
    } catch (const std::runtime_error& problem) {
      return problem.what();
    }
    return "it was accepted";
  }

  /// With the value at a JSON pointer replaced.
  std::string error_from(const std::string& pointer, const nlohmann::json& value) {
    nlohmann::json changed = stored;
    changed[nlohmann::json::json_pointer(pointer)] = value;
    return error_from_text(changed.dump());
  }

  profile h100 = load_profile("h100");
  nlohmann::json stored = nlohmann::json::parse(as_json(h100));
};

TEST_F(profiles, come_back_as_they_were_written_also_if_reformatted_or_extended) {
  stored["added_later"] = {1, 2};
  stored["lookups"][0]["latency_cycles"]["added_later"] = "text";
  write("p.json", "\xEF\xBB\xBF" + stored.dump(4) + "\r\n");
  EXPECT_EQ(as_json(load_profile(path("p.json"))), as_json(h100));
}

TEST_F(profiles, that_are_built_in_hold_the_limits_of_their_gpus) {
  for (const auto& [name, device] : {std::pair{"h100", "H100"}, {"h200", "H200"}}) {
    const profile found = load_profile(name);
    EXPECT_THAT(found.gpu.name, HasSubstr(device));
    EXPECT_EQ(found.shared.with_opt_in, 227 * 1024);
    EXPECT_EQ(found.limits.parameter_bytes, 32'764);
  }
}

TEST_F(profiles, are_refused_if_cut_off_or_of_another_kind) {
  const std::string text = as_json(h100);
  for (const std::size_t size : {std::size_t{0}, std::size_t{200}, text.size() - 2}) {
    EXPECT_THAT(error_from_text(text.substr(0, size)),
                AllOf(HasSubstr("p.json"), HasSubstr("not JSON")));
  }
  for (const char* other : {"[]", "7", R"({"schema": 1, "findings": []})"}) {
    EXPECT_THAT(error_from_text(other), HasSubstr("not a profile"));
  }
  EXPECT_THAT(error_from_text(R"({"schema": 2})"),
              HasSubstr("schema 2, and this onchip reads up to 1"));
  EXPECT_THAT(error_from_text(text + std::string(4 << 20, ' ')), HasSubstr("limit of 4 MiB"));
}

TEST_F(profiles, are_refused_with_the_field_that_is_wrong) {
  EXPECT_THAT(error_from("/sm_count", 0),
              HasSubstr("sm_count is 0, but must be a whole number from 1"));
  EXPECT_THAT(error_from("/sm_count", 1.5), HasSubstr("sm_count is 1.5"));
  EXPECT_THAT(error_from("/shared_bytes/with_opt_in", 23'244),
              HasSubstr("less than without_opt_in"));
  EXPECT_THAT(error_from("/lookups/3/latency_cycles", nlohmann::json::object()),
              HasSubstr("lookups[3] has a rate"));
  EXPECT_THAT(error_from("/schema", "1"), HasSubstr("schema is \"1\""));
  EXPECT_THAT(error_from("/lookups/3/lookups_per_second/shared", -1),
              HasSubstr("lookups[3].lookups_per_second.shared is -1"));
  EXPECT_THAT(error_from("/lookups/3/entry_bytes", 3), HasSubstr("one of [1,2,4,8,16]"));
  EXPECT_THAT(error_from("/lookups/3", 5), HasSubstr("lookups[3].entry_bytes is missing"));
  EXPECT_THAT(error_from("/lookups/0/entries", 33),
              HasSubstr("lacks the uniform lookups in global of 32 1-byte entries"));
  EXPECT_THAT(error_from("/staging", nlohmann::json::array({stored["staging"][0]})),
              HasSubstr("lacks the staging"));
}

TEST_F(profiles, are_refused_if_any_field_is_missing_or_null) {
  for (const auto& [key, value] : stored.items()) {
    nlohmann::json without = stored;
    without.erase(key);
    EXPECT_THAT(error_from_text(without.dump()), HasSubstr(key + " is missing"));
    EXPECT_THAT(error_from("/" + key, nullptr), HasSubstr(key + " is null"));
  }
}

TEST_F(profiles, give_estimates_that_match_their_own_trials) {
  const unit_rates units(h100);
  unsigned compared = 0;
  for (const lookup_trial& trial : h100.lookups) {
    if (!trial.lookups_per_second.contains(placement::shared)) continue;
    onchip::cli::access_counter indices(trial.table);
    onchip::cli::generate_pattern(trial.pattern, trial.table.entries, 1024,
                                  [&](auto warp) { indices.add(warp); });
    const auto expected = estimate(units, trial.table, indices.counts());
    for (const placement place : {placement::global, placement::shared, placement::replicated}) {
      if (!trial.lookups_per_second.contains(place)) continue;
      EXPECT_NEAR(expected.of(place).lookups_per_second / trial.lookups_per_second.at(place), 1,
                  0.1)
          << trial.pattern << ' ' << trial.table.entries << 'x' << trial.table.entry_bytes << ' '
          << name_of(place);
      ++compared;
    }
  }
  EXPECT_GT(compared, 200);
}

TEST_F(profiles, give_staging_times_between_and_beyond_their_trials) {
  for (auto& trial : h100.staging)
    trial.seconds[placement::shared] = 1e-9 * static_cast<double>(trial.table.bytes());
  const unit_rates units(h100);
  EXPECT_DOUBLE_EQ(units.staging_seconds({1, 4}, placement::shared), 64e-9);
  EXPECT_DOUBLE_EQ(units.staging_seconds({1000, 4}, placement::shared), 4000e-9);
  EXPECT_DOUBLE_EQ(units.staging_seconds({50'000, 4}, placement::shared), 200'000e-9);
  EXPECT_EQ(units.staging_seconds({256, 1}, placement::replicated),
            units.staging_seconds({256, 4}, placement::replicated));
}

TEST_F(profiles, in_text_have_the_figures_in_their_rows) {
  h100.persistence = {1, 0.025};
  h100.argument_costs = {{1024, 1e-6, 2e-6, 3e-6}};
  h100.seconds = {4e-6, 5e-6, 6e-6, 7e-6};
  h100.gpu = {"A \x1b[2JGPU", 90, 100, 1e9};
  h100.lookups = {{{256, 4}, "linear", {{placement::shared, 1.6e12}}, {{placement::shared, 30}}}};
  const std::string text = as_text(h100);
  for (const char* row :
       {"after opting in +232,448\n", "Parameters of a kernel +32,764\n", "bytes +232448 +115712 ",
        "nothing in between +100.0%", "no shared memory +2.5%", "1,024 +1.00 +2.00 +3.00\n",
        "in a series +4.00", "waits for +5.00", "every SM +6.00", "resident kernel +7.00",
        "best\n +1 KB +- +- +- +1600/30 +- +- +50%\n"}) {
    EXPECT_THAT(text, testing::ContainsRegex(row));
  }
  EXPECT_EQ(text.find('\x1b'), std::string::npos);
}

TEST_F(profiles, as_a_chart_have_a_line_for_each_placement_and_keep_a_name_as_text) {
  h100.gpu.name = "<script>&\x01\uFFFF";
  const std::string svg = as_svg(h100);
  EXPECT_THAT(svg, AllOf(HasSubstr("on &#60;script&#62;&#38;\uFFFD\uFFFD</text>"),
                         Not(HasSubstr("nan")), testing::EndsWith("</svg>\n")));
  for (lookup_trial& trial : h100.lookups) {
    if (trial.table.entry_bytes != 4 || trial.table.entries != 1024) continue;
    for (auto& [place, rate] : trial.lookups_per_second) {
      const double measured = std::exchange(rate, 1e11);
      EXPECT_NE(as_svg(h100), svg) << trial.pattern << ' ' << name_of(place);
      rate = measured;
    }
  }
}

}  // namespace
