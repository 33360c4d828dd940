// Numbers with a thousands separator are read whole, or refused where they may be something else.
#include "common/strings.hpp"
#include "npy_file.hpp"
#include "reading.hpp"

namespace {

constexpr unsigned large_table = 1 << 21;

/// Each index as `form` has it, with `separator` between its thousands.
std::vector<std::string> spelled(const std::vector<std::uint32_t>& indices,
                                 const std::string& separator, const std::string& form = "{}") {
  std::vector<std::string> all;
  for (const std::uint32_t index : indices) {
    std::string text;
    for (const char c : onchip::cli::grouped(index))
      text += c == ',' ? separator : std::string(1, c);
    all.push_back(fmt::format(fmt::runtime(form), text));
  }
  return all;
}

std::vector<std::uint32_t> of_every_length() {
  std::vector<std::uint32_t> indices = scattered(60, 65536);
  indices.insert(indices.end(), {4093, 967, 1'048'576, 2000});
  return indices;
}

std::string error_in_large_table(const std::string& text) {
  return read_string(text, {}, large_table).error_text;
}

TEST(text_thousands, are_read_if_the_separator_can_be_nothing_else_and_refused_otherwise) {
  const std::vector<std::uint32_t> indices = of_every_length();
  for (const std::string separator : {",", ".", "'", " ", "_", "\u2019", "\u00A0", "\u202F"}) {
    const auto check = [&](const reading& got, bool is_plain) {
      if (is_plain) {
        EXPECT_EQ(got.indices, indices) << separator << got.error_text;
      } else {
        EXPECT_THAT(got.error_text, HasSubstr("thousands separator")) << separator;
      }
    };
    const bool is_mark = separator == "," || separator == ".";
    const std::vector<std::string> plain = spelled(indices, separator);
    for (const std::string& text : {in_rows(plain, 1, ""), "index\n" + in_rows(plain, 1, ""),
                                    in_rows(plain, 8, ";"), in_rows(plain, 8, "\t")}) {
      check(read_string(text, {}, large_table), !is_mark && separator != " ");
    }
    const std::string quoted = in_rows(spelled(indices, separator, "\"{}\""), 8, ",");
    check(read_string(quoted, {}, large_table), !is_mark);
    const std::string table = "name;i\n" + in_rows(spelled(indices, separator, "a;{}"), 1, "");
    check(read_string(table, in_column("i"), large_table), !is_mark);
  }
  for (const std::string& text :
       {in_rows(spelled(indices, ",", "{}.00"), 1, ""),
        in_rows(spelled(indices, " ", "{},00"), 1, ""), in_rows(spelled(indices, " "), 8, ",")}) {
    EXPECT_THAT(error_in_large_table(text), HasSubstr("thousands separator")) << text;
  }
}

TEST(text_thousands, are_refused_where_they_may_be_two_numbers_or_a_fraction) {
  const std::vector<std::uint32_t> indices(40, 11'967);
  for (const std::string separator : {",", " "}) {
    EXPECT_THAT(error_in_large_table(in_rows(spelled(indices, separator), 1, "")),
                HasSubstr("\"11" + separator + "967\" may be several numbers, or one with"));
  }
  EXPECT_THAT(error_in_large_table(in_rows(spelled(indices, ","), 8, ", ")),
              HasSubstr("may be several numbers, or one with"));
  for (const std::string& text :
       {in_rows(spelled(indices, "."), 1, ""), std::string("0\n1.000\n2.000\n"),
        std::string("5\n2.125\n7\n"), in_rows(spelled(of_every_length(), ".", "{},0"), 1, "")}) {
    EXPECT_THAT(error_in_large_table(text), HasSubstr("thousands separator")) << text;
  }
}

TEST(text_thousands, are_refused_where_the_same_character_separates_the_numbers) {
  for (const char* separator : {",", " "}) {
    EXPECT_THAT(error_in_large_table(in_rows(spelled(of_every_length(), separator), 8, separator)),
                HasSubstr("may be the end of a number with a thousands separator"));
  }
}

TEST(text_thousands, are_refused_in_a_list) {
  const std::string list = '[' + in_rows(spelled(of_every_length(), ","), 8, ", ") + ']';
  EXPECT_THAT(error_in_large_table(list), HasSubstr("thousands separator"));
  EXPECT_THAT(indices_in("[[1,200],[3,400]]", {}, large_table),
              testing::ElementsAre(1, 200, 3, 400));
}

TEST(text_thousands, are_refused_where_they_start_below_the_top) {
  const std::string small = in_rows(std::vector(40'000, 7), 1, "");
  for (const char* last : {"1 024\n", "1,024\n", "1.024\n"}) {
    EXPECT_THAT(error_in_large_table(small + last),
                AllOf(HasSubstr("line 40001"), HasSubstr("thousands separator")));
  }
}

TEST(text_thousands, are_not_found_in_plain_indices) {
  std::vector<std::uint32_t> pairs;
  for (std::uint32_t k = 0; k < 32; ++k) pairs.insert(pairs.end(), {40 - k, 200 + k});
  for (const char* separator : {",", " "}) {
    EXPECT_EQ(indices_in(in_rows(pairs, 2, separator), {}, 256), pairs);
    EXPECT_EQ(indices_in(in_rows(scattered(64, 999), 2, separator), {}, large_table),
              scattered(64, 999));
  }
  EXPECT_EQ(indices_in(in_rows(pairs, 2, ";"), {}, large_table), pairs);
  for (const char* form : {"{}.000", "{:0>3}"}) {
    EXPECT_EQ(indices_in(in_rows(spelled(pairs, "", form), 2, ","), {}, 4096), pairs) << form;
  }
  EXPECT_EQ(indices_in(in_rows(spelled(pairs, "", "{}.000"), 1, ""), {}, large_table), pairs);
}

}  // namespace
