// A count or dimensions at the start of a text are not read as indices.
#include "npy_file.hpp"
#include "reading.hpp"

namespace {

constexpr const char* as_sizes = "may be the count or the dimensions of what follows";

TEST(text_sizes, are_refused_on_lines_of_their_own) {
  const std::vector<std::uint32_t> indices = scattered(64, 50);
  for (const auto& [sizes, width] :
       std::vector<std::pair<std::string, std::size_t>>{{"64\n", 64},
                                                        {"64\n", 10},
                                                        {"8 8\n", 8},
                                                        {"8 8\n", 1},
                                                        {"8;8\n", 64},
                                                        {"64 1\n", 1},
                                                        {"4\n16\n", 16},
                                                        {"2 4 8\n", 8},
                                                        {"16\n", 4},
                                                        {"64 256\n", 8},
                                                        {"Run 3\r\n\r\n64\r\n", 16},
                                                        {"P2\n16 4\n255\n", 16}}) {
    EXPECT_THAT(error_from(sizes + in_rows(indices, width, " ")), HasSubstr(as_sizes))
        << sizes << width;
  }
}

TEST(text_sizes, are_refused_among_the_indices_and_both_remedies_work) {
  std::vector<std::uint32_t> indices = scattered(64, 50);
  const std::string column = in_rows(indices, 1, "");
  EXPECT_EQ(error_from("64\n" + column),
            "line 1: \"64\" may be the count or the dimensions of what follows. If so, remove it; "
            "if not, put all the numbers in one pair of [ and ]");
  for (const std::string& text : {"64," + in_rows(indices, 64, ","), "8\n8\n" + column,
                                  "32 2\n" + in_rows(indices, 2, " ")}) {
    EXPECT_THAT(error_from(text), HasSubstr(as_sizes)) << text;
  }
  EXPECT_THAT(
      error_from("64\n" + in_rows(std::vector<std::string>(64, "1f"), 8, " "), of_type("hex")),
      HasSubstr(as_sizes));
  EXPECT_EQ(indices_in(column), indices);
  indices.insert(indices.begin(), 64);
  EXPECT_EQ(indices_in("[64\n" + column + "]"), indices);
  EXPECT_EQ(indices_in("i\n64\n" + column, in_column("i")), indices);
}

TEST(text_sizes, are_found_by_the_same_rules_in_a_long_text) {
  const std::string rows = in_rows(scattered(std::size_t{1100} * 1000, 10), 1000, " ");
  EXPECT_THAT(read_string("1100 1000\n" + rows, {}, 2000).error_text, HasSubstr(as_sizes));
}

TEST(text_sizes, are_named_where_they_do_not_fit) {
  const std::vector<std::uint32_t> indices = scattered(64, 50);
  const std::string column = in_rows(indices, 1, "");
  EXPECT_THAT(error_from("5000\n" + column),
              AllOf(HasSubstr("line 1, field 1: index 5000 is outside"), HasSubstr("is a count")));
  EXPECT_THAT(read_string("9 8\n" + column).note, HasSubstr("leading \"9 8\""));
  EXPECT_THAT(read_string("72\n" + in_rows(indices, 8, " ")).note, HasSubstr("leading \"72\""));
  EXPECT_THAT(error_from("64\ni\n" + column, in_column("i")), HasSubstr("remove the count"));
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
