// Each file in cases/ says in comments what must be found in it, and nothing else may be:
//
//   // [next: ]LEVEL: RULE SYMBOL [WAYS] [in KERNEL]
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <sstream>

#include "inspect/analyse.hpp"
#include "inspect/names.hpp"

namespace onchip::cli {
namespace {

using testing::HasSubstr;

std::string ptx_of(const std::string& name) {
  const char* const folder = std::getenv("ONCHIP_PTX_DIR");  // for the PTX of another nvcc
  const std::ifstream ptx(
      fmt::format("{}/{}.ptx", folder != nullptr ? folder : ONCHIP_PTX_DIR, name));
  return (std::ostringstream() << ptx.rdbuf()).str();
}

analysis analyse_case(const std::string& name, const given_shapes& shapes) {
  return analyse(ptx_of(name), shapes);
}

void expect_as_commented(const std::string& name, std::optional<block_shape> shape) {
  const std::string file = ONCHIP_SOURCE_DIR "/tests/inspect/cases/" + name + ".cu";
  const std::regex comment(R"(// (next: )?((?:warning|note): \S+ \S+)( \d+)?( in \w+)?$)");
  std::vector<testing::Matcher<std::string>> expected;
  std::ifstream source(file);
  unsigned number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (std::smatch part; std::regex_search(line, part, comment)) {
      expected.emplace_back(testing::MatchesRegex(fmt::format(
          "{}: {}{}{}", number + (part[1].matched ? 1 : 0), part.str(2),
          part[3].matched ? part.str(3) : " [0-9]+", part[4].matched ? part.str(4) : " in .*")));
    }
  }
  ASSERT_FALSE(expected.empty());

  const analysis result = analyse_case(name, {shape, {}});
  std::set<std::string> found;
  for (const finding& one : result.findings) {
    EXPECT_EQ(one.where.file, file);
    found.insert(fmt::format("{}: {}: {} {} {} in {}", one.where.line, name_of(one.severity),
                             name_of(one.violated), one.symbol, one.ways,
                             template_name(one.kernel)));
  }
  EXPECT_THAT(found, testing::UnorderedElementsAreArray(expected));
  EXPECT_THAT(result.failures, testing::IsEmpty());
}

std::vector<finding> findings_in(const std::string& name, const std::string& kernel,
                                 const given_shapes& shapes = {}) {
  std::vector<finding> found = analyse_case(name, shapes).findings;
  std::erase_if(found, [&](const finding& one) { return template_name(one.kernel) != kernel; });
  return found;
}

TEST(cases, indices_into_constant_memory) { expect_as_commented("constants", block_shape{256}); }
TEST(cases, branches_loops_calls_and_shuffles) { expect_as_commented("control", block_shape{256}); }
TEST(cases, arrays_on_the_stack) { expect_as_commented("stack", block_shape{256}); }
TEST(cases, banks) { expect_as_commented("banks", block_shape{32, 8}); }
TEST(cases, staged_tables) { expect_as_commented("staged", block_shape{256}); }
TEST(cases, shapes_that_are_not_given) { expect_as_commented("shapes", {}); }

TEST(cases, a_given_shape_settles_a_note) {
  EXPECT_THAT(findings_in("shapes", "entry_per_row", {block_shape{32, 8}, {}}), testing::IsEmpty());
  const given_shapes narrow{block_shape{32, 8}, {{"entry_per_row", {8, 32}}}};
  const finding found = findings_in("shapes", "entry_per_row", narrow).at(0);
  EXPECT_EQ(found.severity, level::warning);
  EXPECT_EQ(found.ways, 4);
  EXPECT_THAT(findings_in("shapes", "entry_per_row").at(0).cause, HasSubstr("blocks of 16 x 16"));
}

TEST(cases, a_divergent_read_is_explained) {
  const finding found = findings_in("constants", "index_from_data").at(0);
  EXPECT_EQ(found.kernel, "index_from_data(unsigned char const*, float*)");
  EXPECT_THAT(found.problem, HasSubstr("'curve' (400 bytes)"));
  EXPECT_THAT(found.cause, HasSubstr(fmt::format("at line {}", found.where.line)));
  // The constant cache's 130 billion reads a second, each for 32 / 27.5 lanes.
  EXPECT_THAT(found.cost, testing::ContainsRegex("^15[0-3] billion reads a second on NVIDIA H100"));
  EXPECT_THAT(found.fix, AllOf(HasSubstr("__device__"), HasSubstr("place::replicated<>")));
}

TEST(cases, a_conflict_costs_its_degree) {
  const finding found = findings_in("banks", "column_read", {block_shape{32, 8}, {}}).at(0);
  EXPECT_THAT(found.cause, HasSubstr("multiples of 128 bytes"));
  EXPECT_THAT(found.cost, AllOf(HasSubstr("257 billion accesses"), HasSubstr("8235 billion")));
}

TEST(cases, a_read_in_a_header_names_both_lines) {
  const finding found = findings_in("constants", "read_in_a_header").at(0);
  EXPECT_THAT(found.inside.file, testing::EndsWith("/lookups.cuh"));
  EXPECT_EQ(found.inside.line, 4);
}

TEST(cases, a_read_is_unsure_only_if_no_line_names_its_table) {
  EXPECT_EQ(findings_in("constants", "moved_out_of_a_loop").at(0).unsure, "");
  EXPECT_THAT(findings_in("constants", "either_of_two_tables").at(0).unsure,
              HasSubstr("does not name"));
}

TEST(cases, stack_tables_have_their_sizes_and_fixes) {
  const finding built = findings_in("stack", "table_per_thread").at(0);
  EXPECT_EQ(built.table_bytes, 64);
  EXPECT_THAT(built.fix, HasSubstr("static constexpr"));
  const finding copied = findings_in("stack", "parameter_copied").at(0);
  EXPECT_EQ(copied.table_bytes, 256);
  EXPECT_THAT(copied.fix, HasSubstr("__grid_constant__"));
}

TEST(cases, an_array_that_is_computed_is_not_to_become_constexpr) {
  for (const char* kernel :
       {"computed_and_folded", "initialised_from_an_argument", "table_of_halves"}) {
    EXPECT_THAT(findings_in("stack", kernel).at(0).fix, Not(HasSubstr("constexpr"))) << kernel;
  }
}

TEST(cases, padding_is_advised_only_where_it_is_safe) {
  const auto fix_for = [](const char* kernel) {
    return findings_in("banks", kernel, {block_shape{32, 8}, {}}).at(0).fix;
  };
  EXPECT_THAT(fix_for("column_read"), HasSubstr("pad each row by 4 bytes"));
  EXPECT_THAT(fix_for("replicas_filled_by_row"), Not(HasSubstr("pad")));
  EXPECT_THAT(fix_for("rows_of_a_fragment"), HasSubstr("16 bytes, and give the new stride"));
}

TEST(cases, launches_give_the_shape_and_the_option_wins) {
  const std::string kernel = "column_of_a_tile";
  const auto with_launches = [&](const std::vector<block_shape>& launched,
                                 const given_shapes& given = {}) {
    const auto find = [&] { return launch_shapes{{kernel + "(float*)", launched}}; };
    std::vector<finding> found = analyse(ptx_of("shapes"), given, default_rates(), find).findings;
    std::erase_if(found, [&](const finding& one) { return template_name(one.kernel) != kernel; });
    return found;
  };
  const finding worst = with_launches({{1, 1}, {32, 32}}).at(0);
  EXPECT_EQ(std::tuple(worst.severity, worst.ways, worst.block_from, worst.needs_launch),
            std::tuple(level::warning, 32, shape_origin::launch, true));
  EXPECT_THAT(with_launches({{1, 1}}), testing::IsEmpty());
  EXPECT_EQ(with_launches({{1, 1}, {0, 0, 0}}).at(0).block_from, shape_origin::guess);
  EXPECT_THAT(with_launches({{32, 32}}, {{}, {{"col*_ti?e", {1, 1}}}}), testing::IsEmpty());
}

}  // namespace
}  // namespace onchip::cli
