// What release 0.1 accepted and wrote, which every later release must honour. A failure here is
// fixed in the tool, and never in released/.
#include <algorithm>
#include <nlohmann/json.hpp>
#include <vector>

#include "command.hpp"

namespace compatibility {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Names of fields that hold estimates or prose. All within them keeps its type, but not its value.
using free_values = std::vector<std::string>;

bool keeps_type(const json& then, const json& now) {
  if (then.is_number_integer()) return now.is_number_integer();
  return then.is_number() ? now.is_number() : then.type() == now.type();
}

/// A line for each thing in `then` that `now` lacks or has changed. An object may gain fields, and
/// an array elements.
// NOLINTNEXTLINE(misc-no-recursion): as deep as the stored files
std::string losses(const json& then, const json& now, const free_values& free = {},
                   const std::string& path = "") {
  std::string changed =
      fmt::format("{} was {:.60}, and is {:.60}\n", path, then.dump(), now.dump());
  if (!keeps_type(then, now)) return changed;
  std::string lost;
  if (then.is_object()) {
    for (const auto& [key, value] : then.items()) {
      const std::string inner = fmt::format("{}/{}", path, key);
      lost += now.contains(key) ? losses(value, now[key], free, inner) : inner + " is gone\n";
    }
  } else if (then.is_array()) {
    for (std::size_t k = 0, next = 0; k < then.size(); ++k, ++next) {
      const std::string inner = fmt::format("{}/{}", path, k);
      if (next == now.size()) return inner + " is gone\n";
      const std::size_t likeliest = next;
      while (!losses(then[k], now[next], free, inner).empty()) {
        if (++next == now.size()) return losses(then[k], now[likeliest], free, inner);
      }
    }
  } else if (then != now) {
    const auto frees = [&](const std::string& name) {
      return (path + '/').find('/' + name + '/') != std::string::npos;
    };
    if (std::ranges::none_of(free, frees)) return changed;
  }
  return lost;
}

TEST(losses, are_fields_types_and_values_but_not_additions_or_estimates) {
  const json then = json::parse(R"({"rows": [{"name": "a", "rate": 1.5}], "count": 2})");
  const auto lost_in = [&](const char* now) { return losses(then, json::parse(now), {"rate"}); };
  EXPECT_EQ(lost_in(R"({"rows": [{}, {"name": "a", "rate": 7, "x": 0}], "count": 2, "y": 0})"), "");
  EXPECT_EQ(lost_in(R"({"rows": [{"name": "b", "rate": "7"}]})"),
            "/count is gone\n"
            "/rows/0/name was \"a\", and is \"b\"\n"
            "/rows/0/rate was 1.5, and is \"7\"\n");
  EXPECT_EQ(lost_in(R"({"rows": [], "count": 2.0})"),
            "/count was 2, and is 2.0\n/rows/0 is gone\n");
}

/// The folder holds a copy of the release's files, as a new checkout of a user's project would.
class release_0_1 : public command_fixture {
 protected:
  void SetUp() override {
    command_fixture::SetUp();
    std::filesystem::copy(ONCHIP_SOURCE_DIR "/tests/host/released/0.1", folder);
  }

  json report_of(const std::string& arguments, int status = 0, const std::string& prefix = "") {
    EXPECT_EQ(run(arguments, prefix), status) << prefix << arguments << '\n' << err;
    return json::parse(out);
  }

  void expect_kept(const std::string& file, const json& now, const free_values& free = {}) {
    EXPECT_EQ(losses(json::parse(read(file)), now, free), "") << file;
  }
};

TEST_F(release_0_1, advise_keeps_its_fields) {
  const free_values free{
      "best", "lookups_per_second", "staging_seconds", "staging_pays_from", "note", "reason"};
  expect_kept("advise-pattern.json",
              report_of("advise --entries 1000000 --type f64 --pattern linear --format json"),
              free);
  expect_kept("advise-indices.json",
              report_of("advise --entries 256 --indices indices.csv --column index "
                        "--reads-per-block 1000000 --format json"),
              free);
}

TEST_F(release_0_1, inspect_keeps_its_fields) {
  const std::string inspect = "inspect kernels.ptx missing.cu --block 32 --format ";
  expect_kept("inspect.json", report_of(inspect + "json", 2), {"message", "fix"});

  const json sarif = report_of(inspect + "sarif", 2);
  expect_kept("inspect.sarif", sarif, {"text", "driver/version", "SRCROOT/uri"});
}

TEST_F(release_0_1, probe_keeps_its_fields) {
  expect_kept("profile.json", report_of("probe --profile h200 --format json"),
              {"clock_hz", "marks_found", "param", "constant", "global", "wait_seconds", "seconds",
               "lookups_per_second", "latency_cycles"});
}

TEST_F(release_0_1, a_profile_opens_whole) {
  expect_kept("profile.json", report_of("probe --profile profile.json --format json"));

  const std::string device = json::parse(read("profile.json"))["device"];
  EXPECT_EQ(report_of("advise --entries 256 --profile profile.json --format json")["device"],
            device);
  EXPECT_EQ(run("inspect kernels.ptx --profile profile.json"), 1) << err;
  EXPECT_THAT(out, HasSubstr(device));
}

TEST_F(release_0_1, a_baseline_silences_its_findings_and_no_other_from_any_directory) {
  const std::size_t known = json::parse(read("baseline.json"))["findings"].size();
  const std::size_t by_comment = 1;
  const auto new_in = [&](const std::string& directory, const std::string& root, int status) {
    const json report = report_of(
        fmt::format("inspect {0}kernels.cu --baseline {0}baseline.json --block 32 --format json",
                    root),
        status, fmt::format("mkdir -p {0}; cd {0};", directory));
    EXPECT_EQ(report["silenced"], known + by_comment) << directory;
    std::vector<std::string> kernels;
    for (const json& found : report["findings"]) kernels.push_back(found["kernel"]);
    return kernels;
  };
  EXPECT_THAT(new_in(".", "", 0), IsEmpty());
  EXPECT_THAT(new_in("build", "../", 0), IsEmpty());

  write("kernels.cu", "// Every line moves.\n" + read("kernels.cu") +
                          "__global__ void added(float* out) { *out = curve[threadIdx.x]; }\n");
  EXPECT_THAT(new_in(".", "", 1), ElementsAre("added(float*)"));
  EXPECT_THAT(new_in("build", "../", 1), ElementsAre("added(float*)"));
}

TEST_F(release_0_1, a_baseline_does_not_silence_another_file) {
  write("copy.cu", read("kernels.cu"));
  const json report =
      report_of("inspect copy.cu --baseline baseline.json --block 32 --format json", 1);
  EXPECT_EQ(report["findings"].size(), json::parse(read("baseline.json"))["findings"].size());
}

TEST_F(release_0_1, every_flag_and_value_is_accepted) {
  write("zeros.bin", std::string(256, '\0'));
  std::istringstream lines(read("commands.txt"));
  ASSERT_THAT(lines.str(), HasSubstr("advise"));
  for (std::string line; std::getline(lines, line);) EXPECT_EQ(run(line), 0) << line << '\n' << err;
  expect_refused("probe --device 0", "there is no GPU to probe");
}

}  // namespace
}  // namespace compatibility
