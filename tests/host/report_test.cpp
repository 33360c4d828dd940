// The reports of a measurement, which the command cannot give where there is no GPU.
#include <nlohmann/json.hpp>

#include "advise/advise.hpp"
#include "npy_file.hpp"

namespace {

onchip::cli::advice measured_advice() {
  using enum onchip::cli::placement;
  onchip::cli::advice result;
  result.request = {
      20'000, {"f32", 4, "float", ""}, "", {{"two\nlines \x1b[31m{}.npy", "", {}}}, {}, {}};
  result.counts = {5'000'000, 14.91, 1.575};
  result.timed_count = 4'194'304;
  result.throughput = {true,
                       "A GPU",
                       100,
                       {{global, "", 1e12},
                        {param, "too large"},
                        {constant, "too large"},
                        {shared, "", 4e12, 1e-6},
                        {replicated, "too large"},
                        {texture, "", 1e9}}};
  result.choice = recommend(result.request.table(), result.throughput, {});
  return result;
}

TEST(report, in_text_has_bars_a_reason_the_threshold_and_code) {
  EXPECT_THAT(
      as_text(measured_advice()),
      AllOf(HasSubstr("Measured on A GPU, on a sample of 4,194,304 indices"),
            testing::ContainsRegex("shared +(█){44} +4000  <- use this\n"),
            testing::ContainsRegex("global +(█){11} +1000\n"),
            testing::ContainsRegex("texture +▏ +1.0\n"),
            HasSubstr("param       does not fit: too large"),
            HasSubstr("Use shared: it gives 4.0 times the rate of global memory"),
            HasSubstr("Staging pays from 13,873 reads per block"),
            HasSubstr("onchip::table<float, 20000>"),
            HasSubstr("table.in<onchip::place::shared>()"), HasSubstr("onchip::tuner tuner;"),
            HasSubstr("tuner(table, n, stream, [&](auto placed) {")));
}

TEST(report, in_text_shows_a_file_name_and_does_not_obey_it) {
  EXPECT_THAT(as_text(measured_advice()), HasSubstr(R"("two\nlines \u001b[31m{}.npy")"));
}

TEST(report, in_json_has_these_fields) {
  EXPECT_EQ(nlohmann::json::parse(as_json(measured_advice())), nlohmann::json::parse(R"({
    "schema": 1, "source": "measured", "device": "A GPU", "best": "shared",
    "table": {"entries": 20000, "type": "f32"},
    "indices": {"count": 5000000, "distinct_per_warp": 14.91, "shared_passes_per_warp": 1.575,
                "timed": 4194304, "note": null},
    "reads_per_block": null, "staging_pays_from": 13873,
    "placements": [{"name": "global", "lookups_per_second": 1e12, "staging_seconds": 0},
                   {"name": "shared", "lookups_per_second": 4e12, "staging_seconds": 1e-6},
                   {"name": "texture", "lookups_per_second": 1e9, "staging_seconds": 0}],
    "unavailable": [{"name": "param", "reason": "too large"},
                    {"name": "constant", "reason": "too large"},
                    {"name": "replicated", "reason": "too large"}]})"));
}

}  // namespace
