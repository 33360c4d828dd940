// Reading indices from text as programs and people save it.
#include "npy_file.hpp"
#include "reading.hpp"

namespace {

using testing::ElementsAre;

std::string in_utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : u"\uFEFF" + std::u16string(text)) {
    const std::string pair = little_endian(unit, 2);
    bytes += big_endian ? std::string(pair.rbegin(), pair.rend()) : pair;
  }
  return bytes;
}

std::string repeated(const std::string& text, unsigned times) {
  std::string all;
  for (unsigned k = 0; k < times; ++k) all += text;
  return all;
}

TEST(text, reads_every_number_of_a_list_or_a_matrix) {
  for (const char* text : {
           "5 17 255 0 42 9",
           "5\n17\n255\n0\n42\n9\n",
           "5,17,255,0,42,9,",
           "  5,  17, 255,\n  0,  42,   9\n",
           "5;17;255\r\n0;42;9\r\n",
           "5\t17\t255\r0\t42\t9\r",
           "5,17,255\r\r\n0,42,9\r\r\n",
           "5, 17; 255 0\n42,9",
           "5,17,255;0,42,9",
           "5 17 255 0\n42 9 ",
           "\357\273\2775 17 255 0 42 9",
           "\n\n5,17,255\n,,\n \n\"\",\"\",\"\"\n0,42,9\n\n",
           ",5,17,255,0,,\n,42,9,,,,\n",
           "\"5\",\"17\",\"255\"\n\"0\",\" 42 \",\"9\"",
           "0x05 0x11 0XFF 0 0x2a 0x9",
           "005 017 255 000 +42 009",
           "5.000000000000000000e+00 1.7e1 2.55E+02\n-0.0 42. 9.000",
           "5,0;17,00;255,0\n0,0;42,0;9,0\n",
           "5,0\t17,0\t255,0\n0,0\t42,0\t9,0\n",
           "index\n5\n17\n255\n0\n42\n9\n",
           "Weekly report\n\"\"\nindex\n5\n17\n255\n0\n42\n9\n",
           "Pixel values, run 3\n\npixel value\n5\n17\n255\n0\n42\n9\n",
           "Gr\366\337e,,\n,,\n5,17,255\n0,42,9\n",
           "sep=;\n5;17;255\n0;42;9\n",
           "Lookup table indices\n5, 17, 255\n0, 42, 9\n",
           "# 6 \"indices\n5 17 255\n# more\n0 42 9\n#\n",
       }) {
    EXPECT_THAT(read_string(text).indices, ElementsAre(5, 17, 255, 0, 42, 9)) << text << '\n'
                                                                              << error_from(text);
  }
}

TEST(text, reads_the_column_that_is_named) {
  for (const char* text : {
           "i\n5\n17\n9\n",
           ",i\n0,5\n1,17\n2,9\n",
           "i,t\n5,0.5\n\n,\n17,-1\n9,\n",
           "name;i\r\nx, y;5,0\r\n;17\r\nz;9",
           "name\ti\na b, c\t5\n\t17\nd\t9\n",
           "\"name\",\"i\"\n\"a \"\"b\"\",\nc\",5\n5\" disk,17\nx,9\n",
           "Run,3\nMeasured by hand\n\n t , i \n 1 , 5\n2,17\n3,9\n",
           "i,,\nt,i,u\n1,5,1\n2,17\n3,9,1\n",
           "# made by savetxt\n# t i\n1.5e0 5.0e0\n2.5e0 1.7e1\n3.5e0 9.0e0\n",
           "# t,i\n1,5\n2,17\n3,9\n",
           "    i\n0   5\n1  17\n2   9\n",
           "\"t\" \"i\"\n\"1\" 7 5\n\"2\" 7 17\n\"3\" 7 9\n",
           "i\n5,0\n17,0\n9,0\n",
           "#,i,2024\n1,5,1\n2,17,1\n3,9,1\n",
           ",,i\n0,0,5\n0,1,17\n1,0,9\n",
           "# t,i\n# in seconds\n1 5\n2 17\n3 9\n",
           "# t i\n1,5\n2,17\n3,9\n",
           "t,i\nx,5\n# y,17\n# a comment\nz,9\n",
       }) {
    EXPECT_THAT(read_string(text, in_column("i")).indices, ElementsAre(5, 17, 9))
        << text << '\n'
        << error_from(text, in_column("i"));
  }
  EXPECT_THAT(indices_in("t,\"5\"\" disk\"\n1,7\n", in_column("5\" disk")), ElementsAre(7));
  for (const char* text :
       {",0\n3,5\n8,17\n", ",7,0\n3,1,5\n8,1,17\n", "0\n5\n17\n", "0,1\n5,1\n17,1\n"}) {
    EXPECT_THAT(indices_in(text, in_column("0")), ElementsAre(5, 17)) << text;
  }
}

TEST(text, lists_the_columns_where_one_must_be_named) {
  for (const char* text :
       {"a,b\n1,2\n", "Title\n\na;b\nx;2\n", "a\tb\n1\t2\n", "a  b\n1  2\n", "# a b\n1 2\n",
        "# a,b\n1 2\n", "# my data\n# a b\n1,2\n", ",,a,b\n0,0,1,2\n", ",a,b\n0,1,2\n"}) {
    EXPECT_THAT(error_from(text), HasSubstr(R"(pick one with --column: "a", "b")")) << text;
    EXPECT_THAT(error_from(text, in_column("c")),
                HasSubstr(R"(no column is named "c"; the header has "a", "b")"))
        << text;
  }
  EXPECT_THAT(error_from(",0\n0,5\n1,7\n"), HasSubstr("--column: \"0\""));
  EXPECT_THAT(error_from("    i\n0   5\n1  17\n"), HasSubstr("--column: \"i\""));
  EXPECT_THAT(error_from("a,a\n1,2\n", in_column("a")), HasSubstr("several columns are named"));
  EXPECT_THAT(error_from("5,6\n7,8\n", in_column("5")), HasSubstr("no column is named \"5\""));
}

TEST(text, says_what_it_leaves_out) {
  EXPECT_EQ(read_string("\n1 2 3\n").note, "");
  EXPECT_EQ(read_string("0,1,2\n3,4,5\n").note, "");
  EXPECT_EQ(read_string("Title\r\n\r\nindex\r\n1\r\n# end\r\n").note,
            "from line 4, less 1 comment");
  EXPECT_EQ(read_string("a,b\n1,2\n", in_column("b")).note, "column \"b\", from line 2");
  EXPECT_THAT(read_string("0,1,2\n9,4,5\n").note, HasSubstr("header=False"));
}

TEST(text, names_the_position_and_the_cause_of_a_problem) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"1 2\r\n3 -4\r\n", "line 2, field 2: index -4 is outside the table"},
      {"1\r\r2\r1000\r", "line 4, field 1: index 1000 is outside the table"},
      {"1 99999999999999999999999", "line 1, field 2: index 99999999999999999999999 is outside"},
      {"1 0x10000000000000001", "line 1, field 2: index 0x10000000000000001 is outside"},
      {"1,2.5", "line 1, field 2: 2.5 is not a whole number"},
      {"1;2,5\n3;4\n", "line 1, field 2: 2,5 is not a whole number"},
      {"nan\n1\n", "line 1, field 1: nan is not a whole number"},
      {"1\n2\nthree\n4\n", "line 3, field 1: \"three\" is not a number"},
      {"1\n#N/A\n4\n", "line 2, field 1: \"#N/A\" is not a number"},
      {"1\n--2\n", "line 2, field 1: \"--2\" is not a number"},
      {"1 2 x 4\n5 6 7 8\n", "line 1, field 3: \"x\" is not a number"},
      {"1,x\n5,6\n", "line 1, field 2: \"x\" is not a number"},
      {"1O\n5\n", "line 1, field 1: \"1O\" is not a number"},
      {"1 2 ... 9", "line 1, field 3: \"...\" is not a number"},
      {"10 1f a0\n",
       "line 1, field 2: \"1f\" is not a number; for hex without 0x, give --index-type hex"},
      {"1,2,3\n4,,6\n", "line 2, field 2: the cell is empty"},
      {"1,2,3\n,5,6\n", "line 2, field 1: the cell is empty"},
      {"i\n1\n\"\"\n3\n", "line 3, field 1: the cell is empty"},
      {"1,2\n3,\"4", "line 2, field 2: the file ends within quotes"},
      {"1,\"1,024\"\n", "line 1, field 2: \"1,024\" may have a thousands separator"},
      {"1;2,000\n", "line 1, field 2: \"2,000\" may have a thousands separator"},
      {"i\n7\n1,124\n8\n", "line 3: \"1,124\" may be several numbers, or one"},
      {"i\n5,0\n17,0\n", "line 2: \"5,0\" may be several numbers, or one"},
      {"2 500\n1 024\n", "line 1: \"2 500\" may be several numbers, or one"},
      {"i\nn/a\n5\n", "line 2, field 1: \"n/a\" is not a number"},
      {"My index\n#DIV/0!\n5\n", "line 2, field 1: \"#DIV/0!\" is not a number"},
      {"i\nabout 7\n5\n", "line 2, field 1: \"about\" is not a number"},
      {"i\n\"\"\n5\n", "line 2, field 1: the cell is empty"},
      {"1,2,3\n4,5,\n7,8,9\n", "line 2, field 3: the cell is empty"},
      {"1,2,\n4,5,6\n", "line 1, field 3: the cell is empty"},
      {"1\t2\t3\n4\t\t6\n", "line 2, field 2: the cell is empty"},
      {",2,3\n4,5,6\n", "line 1: the header has several columns"},
      {"1 2 3\n4 5 6\n7 8", "line 3, field 2: the file ends within a row"},
      {"i\n12,5\n13,5\n", "line 2: \"12,5\" may be several numbers, or one"},
      {"index\n", "line 1, field 1: \"index\" is not a number, and no row of numbers"},
      {" \n\n", "line 1: no row of numbers"},
  };
  for (const auto& [text, words] : cases) EXPECT_THAT(error_from(text), HasSubstr(words)) << text;
}

TEST(text, names_a_row_that_does_not_fit_the_header) {
  const auto about = [](const char* text) { return error_from(text, in_column("b")); };
  EXPECT_THAT(about("b\n\"\"\n3\n"), HasSubstr("line 2, field 1: the cell is empty"));
  EXPECT_THAT(about("a,b\n1,2\n3,\n"), HasSubstr("line 3, field 2: the cell is empty"));
  EXPECT_THAT(about("a,b\n\"x\ny\",2\n3,z\n"), HasSubstr("line 4, field 2: \"z\" is not"));
  EXPECT_THAT(about("a,b\n1,2\n3\n4,5\n"),
              HasSubstr("line 3: the row has 1 field, and the header 2"));
  EXPECT_THAT(about("a,b\n1,2\n3,5,4\n"), HasSubstr("line 3: the row has 3 fields"));
  EXPECT_THAT(about("a b c\n1 2 3\n5 6\n7 8 9\n"), HasSubstr("line 3: the row has 2 fields"));
  EXPECT_THAT(about("a,b,c\n1,25,3\n4,2"),
              HasSubstr("line 3: the row has 2 fields, and the header 3; is the file cut off?"));
}

TEST(text, does_not_take_the_labels_of_rows_for_indices_unasked) {
  std::string narrow;
  std::string wide;
  for (unsigned k = 0; k < 20; ++k) {
    narrow += fmt::format("{} 7\n", k);
    wide += fmt::format("{},7,8\n", k);
  }
  EXPECT_THAT(error_from(narrow), HasSubstr("line 1, field 1: the first of two columns numbers"));
  EXPECT_THAT(error_from(" 0\n" + narrow),
              HasSubstr("line 2, field 1: the first of two columns numbers"));
  EXPECT_THAT(read_string(wide).note, HasSubstr("may only number the rows"));
  EXPECT_THAT(read_string(wide, of_type("u8")).note, HasSubstr("looks like text"));
}

TEST(text, reads_hex_without_a_prefix_when_told) {
  EXPECT_THAT(indices_in("ff 10 0x1e 1e3\n", of_type("hex")), ElementsAre(255, 16, 30, 483));
}

TEST(text, reads_utf16_with_a_mark) {
  std::u16string text = u"Größe 😀\r\n";
  for (unsigned k = 0; k < 40'000; ++k)
    text += u"12\r\n# 😀\r\n";  // some pair is cut between pieces
  for (const bool big_endian : {false, true}) {
    const std::string file = in_utf16(text, big_endian);
    EXPECT_TRUE(indices_in(file) == std::vector<std::uint32_t>(40'000, 12));
    EXPECT_THAT(error_from(file + '1'),
                HasSubstr(fmt::format("byte {}: the UTF-16 text is damaged", file.size())));
  }
}

TEST(text, reads_past_the_top_wherever_that_is_cut) {
  for (unsigned shift = 0; shift < 7; ++shift) {
    const std::string blanks(shift, ' ');
    const std::vector<std::uint32_t> expected(30'000, 31);
    EXPECT_TRUE(indices_in("Title\n" + blanks + repeated("0x1f, ", 30'000)) == expected);
    EXPECT_TRUE(indices_in("i,n" + blanks + "\r\n" + repeated("31,\"a\nb\"\r\n", 30'000),
                           in_column("i")) == expected);
    EXPECT_THAT(error_from(blanks + repeated("3.1e1\r\n", 30'000) + "1,5"),
                HasSubstr("line 30001, field 1: 1,5 is not a whole number"));
  }
}

TEST(text, refuses_what_is_past_its_limits_and_shows_only_safe_text) {
  EXPECT_THAT(error_from(repeated("A title\n", 9000) + "1\n"), HasSubstr("in the first 64 KB"));
  EXPECT_THAT(error_from("1\n" + repeated("0", 100'000) + "1\n"),
              HasSubstr("line 2, field 1: \"00000"));
  EXPECT_THAT(error_from("i;j\n1" + repeated(" ", 300) + "2;3\n", in_column("i")),
              HasSubstr("line 2, field 1"));
  EXPECT_THAT(error_from(repeated("1\n", 40'000) + "\x1b[2J"), HasSubstr("\"\uFFFD[2J\" is not"));
}

}  // namespace
