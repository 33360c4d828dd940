// A count or dimensions at the start of a text are not read as indices.
#include "npy_file.hpp"
#include "reading.hpp"

namespace {

TEST(text_sizes, are_left_out_where_their_line_differs_from_the_rows) {
  const std::vector<std::uint32_t> indices = scattered(64, 50);
  for (const auto& [sizes, width] :
       std::vector<std::pair<std::string, std::size_t>>{{"64\n", 64},
                                                        {"64\n", 10},
                                                        {"8 8\n", 8},
                                                        {"8 8\n", 1},
                                                        {"8 8\n", 64},
                                                        {"64 1\n", 1},
                                                        {"4\n16\n", 16},
                                                        {"2 4 8\n", 8},
                                                        {"16\n", 4},
                                                        {"64 256\n", 8},
                                                        {"Run 3\r\n\r\n64\r\n", 16},
                                                        {"P2\n16 4\n255\n", 16}}) {
    const reading got = read_string(sizes + in_rows(indices, width, " "));
    EXPECT_EQ(got.indices, indices) << sizes << width << got.error_text;
    EXPECT_THAT(got.note, HasSubstr("after the ")) << sizes << width;
  }
  EXPECT_EQ(indices_in("8,8\n" + in_rows(indices, 1, ",")), indices);
  EXPECT_EQ(indices_in("32\n" + in_rows(indices, 2, ",")), indices);
  EXPECT_EQ(read_string("8;8\n" + in_rows(indices, 8, ";")).note, "after the dimensions \"8 8\"");
}

TEST(text_sizes, are_left_out_where_they_can_be_no_indices) {
  const std::vector<std::uint32_t> indices = scattered(64, 30);
  EXPECT_EQ(indices_in("64\n" + in_rows(indices, 1, ""), {}, 64), indices);
  EXPECT_EQ(indices_in("64 " + in_rows(indices, 64, " "), {}, 64), indices);
  EXPECT_EQ(indices_in("32 2\n" + in_rows(indices, 2, " "), {}, 32), indices);
  EXPECT_EQ(
      indices_in("64\n" + in_rows(std::vector<std::string>(64, "1f"), 8, " "), of_type("hex")),
      std::vector<std::uint32_t>(64, 31));
}

TEST(text_sizes, are_not_taken_for_a_number_with_a_thousands_separator) {
  const std::vector<std::uint32_t> indices = scattered(std::size_t{128} * 128, 256);
  EXPECT_TRUE(indices_in("128 128\n" + in_rows(indices, 1, ""), {}, 1 << 20) == indices);
}

TEST(text_sizes, are_found_by_the_same_rules_in_a_long_text) {
  const std::vector<std::uint32_t> indices = scattered(std::size_t{1100} * 1000, 10);
  const std::string rows = in_rows(indices, 1000, " ");
  EXPECT_TRUE(indices_in("1100000 " + rows) == indices);
  EXPECT_TRUE(indices_in("1100 1000\n" + rows, {}, 2000) == indices);
  EXPECT_THAT(read_string("1200 1000\n" + rows, {}, 2000).note,
              HasSubstr("does not give the count of the 1,100,000 numbers"));
}

TEST(text_sizes, are_refused_where_they_may_be_indices_and_both_remedies_work) {
  std::vector<std::uint32_t> indices = scattered(64, 50);
  const std::string column = in_rows(indices, 1, "");
  EXPECT_EQ(error_from("64\n" + column),
            "line 1: \"64\" may be the count of what follows, and no index. If so, remove it; if "
            "not, put all the numbers between [ and ]");
  EXPECT_THAT(error_from("64," + in_rows(indices, 64, ",")), HasSubstr("may be the count"));
  EXPECT_THAT(error_from("8\n8\n" + column), HasSubstr("\"8 8\" may be the dimensions"));
  EXPECT_THAT(error_from("32 2\n" + in_rows(indices, 2, " ")),
              HasSubstr("\"32 2\" may be the dimensions"));
  EXPECT_EQ(indices_in(column), indices);
  indices.insert(indices.begin(), 64);
  EXPECT_EQ(indices_in("[64\n" + column + "]"), indices);
  EXPECT_EQ(indices_in("i\n64\n" + column, in_column("i")), indices);
}

TEST(text_sizes, are_named_where_they_do_not_fit) {
  const std::vector<std::uint32_t> indices = scattered(64, 50);
  const std::string column = in_rows(indices, 1, "");
  const char* const mismatch = "does not give the count of the 64 numbers below it";
  EXPECT_THAT(error_from("5000\n" + column),
              AllOf(HasSubstr("line 1, field 1: index 5000 is outside"), HasSubstr(mismatch)));
  EXPECT_THAT(error_from("9 8\n" + column), HasSubstr(mismatch));
  EXPECT_THAT(read_string("72\n" + in_rows(indices, 8, " ")).note, HasSubstr(mismatch));
  EXPECT_THAT(error_from("64\ni\n" + column, in_column("i")), HasSubstr("line 1 a count"));
  EXPECT_THAT(error_from("64,,,\n" + in_rows(indices, 4, ",")), HasSubstr("holds a count"));
}

TEST(text_sizes, are_not_found_in_plain_indices) {
  std::vector<std::uint32_t> falling;
  for (std::uint32_t k = 256; k-- > 0;) falling.push_back(k);
  for (const std::size_t width : {1U, 16U, 256U}) {
    EXPECT_EQ(indices_in(in_rows(falling, width, " ")), falling);
    const reading got = read_string(in_rows(scattered(256, 200), width, " "));
    EXPECT_EQ(got.indices, scattered(256, 200));
    EXPECT_EQ(got.note, "");
  }
  std::string triangle;
  std::vector<std::uint32_t> expected;
  for (std::size_t width = 1; width < 12; ++width) {
    const std::vector<std::uint32_t> row = scattered(width, 50);
    triangle += in_rows(row, width, " ");
    expected.insert(expected.end(), row.begin(), row.end());
  }
  EXPECT_EQ(indices_in(triangle), expected);
}

}  // namespace
