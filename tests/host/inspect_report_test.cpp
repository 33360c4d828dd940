// Merging, silencing and the three reports of `onchip inspect`, on findings that are made up.
#include <nlohmann/json.hpp>

#include "command.hpp"
#include "common/files.hpp"
#include "common/strings.hpp"
#include "inspect/report/baseline.hpp"
#include "inspect/report/ignore_comments.hpp"
#include "inspect/report/summary.hpp"

namespace onchip::cli::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

finding at_line(unsigned line, level severity = level::warning,
                const std::string& kernel = "k(int*)", unsigned ways = 8) {
  return {rule::bank_conflict, severity, kernel,        "tile",  {"a.cu", line, 3}, {}, 128, ways,
          "lanes collide",     "stride", "eight times", "pad it"};
}

std::vector<unsigned> lines_of(const std::vector<finding>& findings) {
  std::vector<unsigned> lines(findings.size());
  std::ranges::transform(findings, lines.begin(), [](const finding& f) { return f.where.line; });
  return lines;
}

TEST(merging, keeps_the_worst_of_a_template_and_counts_its_kernels) {
  const std::vector<finding> merged = merge(
      {at_line(10, level::note, "void f<1>()", 32), at_line(10, level::warning, "void f<2>()", 4),
       at_line(10, level::warning, "void f<3>()", 16), at_line(10, level::note, "void f<1>()"),
       at_line(10, level::note, "e()"), at_line(9)});
  ASSERT_THAT(lines_of(merged), ElementsAre(9, 10, 10));
  EXPECT_EQ(merged[1].kernel, "e()");
  EXPECT_EQ(merged[2].kernel, "void f<3>()");
  EXPECT_EQ(merged[2].instances, 3);
}

class silencing : public folder_fixture {
 protected:
  /// The finding is on the second line.
  bool silenced_in(const std::string& source) {
    write("a.cu", source);
    finding found = at_line(2);
    found.where.file = path("a.cu");
    comments = {};
    return comments.silence(found);
  }

  std::vector<unsigned> new_lines(const std::vector<finding>& then,
                                  const std::vector<finding>& now) {
    write("base.json", "\xef\xbb\xbf" + as_json({merge(then), {}}));
    return lines_of(baseline(path("base.json")).new_among(merge(now)));
  }

  std::string refusal_of(const std::string& json) {
    write("base.json", json);
    try {
      const baseline known(path("base.json"));
    } catch (const std::runtime_error& problem) {
      return problem.what();
    }
    return "accepted";
  }

  ignore_comments comments;
};

TEST_F(silencing, takes_a_comment_on_the_line_or_alone_above) {
  for (const char* source :
       {"\nx; // onchip: ignore", "  // onchip: ignore, it is rare\r\nx;\r\n",
        "/*onchip:ignore*/\nx;", "\nx; /* onchip: ignore(per-thread-table, bank-conflict) */ y;",
        "\nf('\"', 1'000); // known; onchip: ignore( bank-conflict )"}) {
    EXPECT_TRUE(silenced_in(source)) << source;
    EXPECT_THAT(comments.warnings(), IsEmpty()) << source;
  }
}

TEST_F(silencing, takes_nothing_else) {
  for (const char* source :
       {"y; // onchip: ignore\nx;", "\nx;\n// onchip: ignore", "\nf(\"\\\" // onchip: ignore\");",
        "\nx; // onchip: ignored", "\nx; // onchip: ignore(divergent-constant)"}) {
    EXPECT_FALSE(silenced_in(source)) << source;
  }
}

TEST_F(silencing, warns_of_an_unknown_rule) {
  EXPECT_FALSE(silenced_in("\nx; // onchip: ignore(bank-conflicts)"));
  EXPECT_THAT(comments.warnings(),
              ElementsAre(path("a.cu") + R"(:2: no rule is named "bank-conflicts")"));
}

TEST_F(silencing, takes_a_comment_in_the_header) {
  write("h.cuh", "x; // onchip: ignore");
  finding found = at_line(2);
  found.inside = {path("h.cuh"), 1};
  EXPECT_TRUE(comments.silence(found));
}

TEST_F(silencing, by_a_baseline_survives_edits_and_shows_additions) {
  EXPECT_THAT(new_lines({at_line(5), at_line(9)}, {at_line(9), at_line(13)}), IsEmpty());
  EXPECT_THAT(new_lines({at_line(5)}, {at_line(3), at_line(5)}), ElementsAre(3));
  EXPECT_THAT(new_lines({at_line(5)}, {at_line(5, level::warning, "other()")}), ElementsAre(5));
  EXPECT_THAT(new_lines({at_line(5)}, {at_line(6, level::warning, "void k<7>(long*)")}), IsEmpty());

  finding added = at_line(4);
  added.where.column = 20;
  EXPECT_THAT(new_lines({at_line(5)}, {added, at_line(6)}), ElementsAre(4));
  added.where.file = "latin\xe9.cu";
  EXPECT_THAT(new_lines({added}, {added}), IsEmpty());
}

TEST_F(silencing, by_a_baseline_shows_a_note_that_became_a_warning) {
  EXPECT_THAT(new_lines({at_line(5, level::note)}, {at_line(5)}), ElementsAre(5));
  EXPECT_THAT(new_lines({at_line(5)}, {at_line(5, level::note)}), IsEmpty());
  EXPECT_THAT(
      new_lines({at_line(4, level::note), at_line(5)}, {at_line(5, level::note), at_line(6)}),
      IsEmpty());
}

TEST_F(silencing, by_a_baseline_of_release_0_1_covers_what_is_now_known_better) {
  const auto stays_silent = [&](const finding& then, const finding& now, bool is_old = true) {
    nlohmann::json report = nlohmann::json::parse(as_json({{then}, {}}));
    if (is_old) report["findings"][0].erase("block");
    write("base.json", report.dump());
    return baseline(path("base.json")).new_among({now}).empty();
  };
  finding launched = at_line(6);
  launched.needs_launch = true;
  EXPECT_TRUE(stays_silent(at_line(5, level::note), launched));
  EXPECT_FALSE(stays_silent(at_line(5, level::note), launched, false));
  EXPECT_FALSE(stays_silent(at_line(5, level::note), at_line(6)));

  finding other = at_line(5);
  other.symbol = "shared memory";
  EXPECT_TRUE(stays_silent(other, at_line(5)));
  other.symbol = "i";
  EXPECT_FALSE(stays_silent(other, at_line(5)));
  finding computed = at_line(5);
  other.violated = computed.violated = rule::per_thread_table;
  computed.entries = 8;
  EXPECT_TRUE(stays_silent(other, computed));
}

TEST_F(silencing, refuses_a_baseline_with_the_cause) {
  EXPECT_THAT(refusal_of(R"({"schema": 2, "findings": []})"), HasSubstr("has schema 2"));
  EXPECT_THAT(refusal_of(R"({"schema": 1, "best": "shared"})"), HasSubstr("is not a report"));
  EXPECT_THAT(refusal_of(R"({"schema": 1, "findings": [{}]})"), HasSubstr("finding 1: key"));
  EXPECT_THAT(refusal_of(R"({"schema": 1, "findi)"), HasSubstr("not JSON"));
}

TEST(display_path, is_relative_only_under_the_current_directory) {
  const std::filesystem::path here = std::filesystem::current_path();
  EXPECT_EQ(display_path(here / "build/.././src/a.cu"), "src/a.cu");
  EXPECT_EQ(display_path(here / "../elsewhere/a.cu"), here.parent_path() / "elsewhere/a.cu");
}

TEST(printable, has_no_control_characters) {
  EXPECT_EQ(printable("é\t\x1b[m\x7f\u009b\x9b\n"), "é �[m����");
}

using reports = folder_fixture;

TEST_F(reports, in_text_look_like_a_compilers) {
  write("a.cu", "\n\t tile[i] = 0; // \a\r\n");
  finding found = at_line(2);
  found.instances = 3;
  found.where.file = path("a.cu");
  found.inside = {"h.cuh", 7};
  EXPECT_EQ(as_text({{found}, {{"b.cu", "is empty"}}, 1, 4, 2}),
            path("a.cu") +
                ":2:3: warning: lanes collide [bank-conflict]\n"
                "      2 | tile[i] = 0; // �\n"
                "  kernel: k(int*) and 2 more instances\n"
                "  inside: h.cuh:7\n"
                "  why:    stride\n"
                "  cost:   eight times\n"
                "  fix:    pad it\n"
                "\n"
                "1 warning, 0 notes and 2 silenced in 4 kernels of 1 file; 1 failure\n");
}

TEST_F(reports, in_json_follow_the_contract) {
  finding found = at_line(2);
  found.instances = 3;
  EXPECT_EQ(nlohmann::json::parse(as_json({{found}, {{"\xff", "bad"}}, 1, 4, 2})),
            nlohmann::json::parse(R"json({
    "schema": 1, "files": 1, "kernels": 4, "silenced": 2, "fixed": 0, "files_without_kernels": [],
    "failures": [{"file": "\ufffd", "message": "bad"}],
    "findings": [{"rule": "bank-conflict", "level": "warning", "kernel": "k(int*)",
      "symbol": "tile", "file": "a.cu", "line": 2, "column": 3, "table_bytes": 128, "ways": 8,
      "message": "Lanes collide. Stride. Eight times. Pad it.", "fix": "pad it",
      "instances": 3, "inside": null, "block": [1, 1, 1], "block_from": "guess", "unsure": null}]})json"));
}

TEST_F(reports, in_sarif_escape_uris_and_messages) {
  finding found = at_line(0);
  found.where.file = "c:d/é #.o";
  found.inside = {"/usr/a b.h", 7, 2};
  found.problem = "t[i] in {lambda}";
  const nlohmann::json run =
      nlohmann::json::parse(as_sarif({{found}, {{"b.cu", "is empty"}}}, "1.2.3"))["runs"][0];
  const nlohmann::json& result = run["results"][0];
  EXPECT_EQ(run["tool"]["driver"]["rules"][result["ruleIndex"].get<unsigned>()]["id"],
            "bank-conflict");
  EXPECT_THAT(result["message"]["text"].get<std::string>(),
              testing::StartsWith(R"(T\[i\] in {{lambda}}. )"));
  EXPECT_EQ(result["locations"], nlohmann::json::parse(R"json([{
    "physicalLocation": {"artifactLocation": {"uri": "c%3Ad/%C3%A9%20%23.o", "uriBaseId": "SRCROOT"}},
    "logicalLocations": [{"name": "k", "fullyQualifiedName": "k(int*)", "kind": "function"}]}])json"));
  EXPECT_EQ(result["relatedLocations"][0]["physicalLocation"], nlohmann::json::parse(R"({
    "artifactLocation": {"uri": "file:///usr/a%20b.h"},
    "region": {"startLine": 7, "startColumn": 2}})"));
  EXPECT_EQ(run["invocations"][0]["executionSuccessful"], false);
  EXPECT_EQ(run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"], "is empty");
}

}  // namespace
}  // namespace onchip::cli::report
