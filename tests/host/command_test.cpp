// `onchip advise`, as a user runs it.
#include "command.hpp"

#include <nlohmann/json.hpp>

#include "npy_file.hpp"

namespace {

class command : public command_fixture {
 protected:
  nlohmann::json advice_on(const std::string& arguments) {
    EXPECT_EQ(run("advise --format json " + arguments), 0) << err;
    EXPECT_EQ(err, "");
    return nlohmann::json::parse(out);
  }
};

TEST_F(command, says_that_it_estimates_and_what_to_paste) {
  ASSERT_EQ(run("advise --entries 100"), 0);
  EXPECT_THAT(out, AllOf(HasSubstr("This is an estimate for NVIDIA H100"),
                         HasSubstr("Staging pays from"), HasSubstr("place::replicated<>")));
}

TEST_F(command, picks_by_pattern_and_size) {
  EXPECT_EQ(advice_on("--entries 100 --pattern random")["best"], "replicated");
  EXPECT_EQ(advice_on("--entries 32 --pattern random")["best"], "shared");
  EXPECT_EQ(advice_on("--entries 256 --pattern linear")["best"], "shared");
  EXPECT_EQ(advice_on("--entries 1000000 --type f64")["best"], "global");
}

TEST_F(command, takes_numpys_names_of_types) {
  for (const auto& [name, brief] : {std::pair("uint8", "u8"), std::pair("int64", "i64"),
                                    std::pair("float32", "f32"), std::pair("bfloat16", "bf16")}) {
    EXPECT_EQ(advice_on(std::string("--entries 9 --type ") + name)["table"]["type"], brief);
  }
}

TEST_F(command, advises_against_shared_memory_for_one_entry_or_few_reads) {
  for (const char* arguments : {"--entries 1", "--entries 100 --reads-per-block 256"}) {
    ASSERT_EQ(run(std::string("advise ") + arguments), 0);
    EXPECT_THAT(out, HasSubstr("Do not use shared memory")) << arguments;
  }
}

TEST_F(command, blames_the_space_for_copies_only_where_they_would_help) {
  ASSERT_EQ(run("advise --entries 32768 --pattern random"), 0);
  EXPECT_THAT(out, testing::ContainsRegex("the\\s32\\scopies\\sthat\\swould\\send"));
  ASSERT_EQ(run("advise --entries 32768 --pattern linear"), 0);
  EXPECT_THAT(out, testing::ContainsRegex("would\\sgain\\snothing"));
}

TEST_F(command, counts_the_indices_of_a_file) {
  std::vector<std::int64_t> indices(70, 5);  // one warp on one entry, one on a single bank, and 6
  for (std::size_t lane = 0; lane < 32; ++lane)
    indices[32 + lane] = static_cast<int>(lane % 8 * 32);
  write("my indices.npy", npy_file("<i2", indices));
  const nlohmann::json advice = advice_on("--entries 256 --indices 'my indices.npy'");
  EXPECT_EQ(advice["source"], "estimated");
  EXPECT_EQ(advice["indices"]["count"], 70);
  EXPECT_EQ(advice["indices"]["distinct_per_warp"], 4.5);
  EXPECT_EQ(advice["indices"]["shared_passes_per_warp"], 4.5);
}

TEST_F(command, names_the_file_and_the_position_of_a_problem) {
  write("a.npy", npy_file("<i2", {1, 2, 300}));
  expect_refused("advise --entries 256 --indices a.npy", "\"a.npy\": position [2] (byte 132)");
  expect_refused("advise --entries 301 --indices a.npy", "\"a.npy\": 3 indices are too few");
  expect_refused("advise --entries 256 --indices b.npy", "\"b.npy\": No such file");
  expect_refused("advise --entries 256 --indices .", "Is a directory");
}

TEST_F(command, gives_the_same_counts_for_every_kind_of_file_and_for_standard_input) {
  std::vector<std::int64_t> indices;
  std::string raw;
  std::string sheet = "Run 3\r\n\r\nname;index\r\n";
  for (unsigned k = 0; k < 100; ++k) {
    indices.push_back(k * k % 251);
    raw += little_endian(k * k % 251, 2);
    sheet += fmt::format("a b;{}\r\n", indices.back());
  }
  write("a.npy", npy_file("<i8", indices));
  write("a.bin", raw);
  write("a.csv", sheet);
  nlohmann::json expected = advice_on("--entries 256 --indices a.npy");
  EXPECT_EQ(advice_on("--entries 256 --indices - <a.npy"), expected);
  expected["indices"]["note"] = "raw u16";
  EXPECT_EQ(advice_on("--entries 256 --indices a.bin --index-type u16"), expected);
  ASSERT_EQ(run("advise --entries 256 --indices - --column index", "cat a.csv |"), 0) << err;
  EXPECT_THAT(out, HasSubstr("100 from standard input (column \"index\", from line 4)"));
  expect_refused("advise --entries 256 --indices - <a.csv",
                 "standard input: line 3: the header has");
  expect_refused("advise --entries 256 --indices - </dev/null", "the file is empty");
}

TEST_F(command, refuses_bad_arguments) {
  expect_refused("advise --entries 9 --column a", "requires --indices");
  expect_refused("advise --entries 9 --indices a --index-type u24", "u24");
  expect_refused("", "onchip: the first argument must be advise, inspect or probe\n");
  expect_refused("advice", "or probe, not \"advice\"");
  expect_refused("--format json advise --entries 9", "or probe, not \"--format\"");
  expect_refused("advise", "onchip: --entries is required\nSee onchip advise --help.");
  expect_refused("advise --entrys 9", "advise does not take \"--entrys\"");
  for (const char* entries : {"0", "-1", "1e3", "0x10", "16777217", "99999999999999999999"}) {
    expect_refused(std::string("advise --entries ") + entries, "from 1 to 16777216");
  }
  expect_refused("advise --entries 9 --type f128", "f128");
  expect_refused("advise --entries 9 --type float128", "float128");
  expect_refused("advise --entries 9 --pattern linear --indices a.npy", "excludes");
  expect_refused("advise --entries 9 --reads-per-block 0", "--reads-per-block");
}

TEST_F(command, reads_a_leading_zero_as_decimal) {
  EXPECT_EQ(advice_on("--entries 0100")["table"]["entries"], 100);
}

TEST_F(command, fails_if_the_report_cannot_be_written) {
  expect_refused("advise --entries 9 >/dev/full", "cannot write");
}

}  // namespace
