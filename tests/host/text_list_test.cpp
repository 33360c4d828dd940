// Indices in JSON, and in lists as programs print them.
#include <nlohmann/json.hpp>

#include "npy_file.hpp"
#include "reading.hpp"

namespace {

TEST(text_list, is_read_in_the_order_of_its_numbers) {
  for (const char* text : {
           "[5,17,255,0,42,9]",
           "\357\273\277 [5.0, 1.7e1, 255, 0, \"42\", '9']\r\n",
           "[[5, 17, 255], [], [0, 42, 9]]\n",
           "[\n  [\n    5,\n    17,\n    255\n  ], [0,\n 42, 9\n  ]\n]\n",
           "[5, 17, 255]\n[0, 42, 9]\n",
           "[(5, 17), (255, 0), (42,), (9,)]",
           "[[  5.  17. 255.]\n\n [  0.  42.   9.]]\n",
           "array([[  5,  17, 255],\n       [  0,  42,   9]], shape=(2, 3), dtype=uint8)\n",
           "tensor([  5,  17, 255,   0,  42,   9], device='cuda:0',\n       dtype=torch.int32)\n",
           "[np.int64(5), np.int64(17), array([255, 0], dtype=int16), 42, 9]",
           "Run 3\n# 6 of them\nindices = [5, 17, 255,  # the first 3\n  0, 42, 9,]\n",
           "const int indices[2][3] = {{0x05, 0x11, 0xff}, {0, 42, 9}};\n",
           "[5 17 255; 0 42 9]",
       }) {
    EXPECT_THAT(read_string(text).indices, testing::ElementsAre(5, 17, 255, 0, 42, 9))
        << text << '\n'
        << error_from(text);
  }
}

TEST(text_list, is_read_past_the_sample_and_not_with_its_count_or_shape) {
  const std::vector<std::uint32_t> indices = scattered(30'000, 1000);
  const nlohmann::json list = indices;
  EXPECT_TRUE(indices_in(list.dump()) == indices);
  EXPECT_TRUE(indices_in("30000\n" + list.dump()) == indices);
  for (const char* shape : {"(300, 100)\n", "torch.Size([100, 300])\n"}) {
    EXPECT_THAT(error_from(shape + list.dump()), HasSubstr("may be the count or the dimensions"));
  }
  EXPECT_TRUE(indices_in(list.dump(2)) == indices);
  EXPECT_TRUE(indices_in(nlohmann::json{{"i", list}}.dump(2)) == indices);
}

TEST(text_list, is_not_found_in_a_title_or_a_header) {
  for (const char* text : {"[run 3]\n\n5\n17\n", "[\"a\"]\n\n5\n17\n", "index(0)\n5\n17\n",
                           "Shape: (2,)\n\n5\n17\n"}) {
    EXPECT_THAT(indices_in(text), testing::ElementsAre(5, 17)) << text;
  }
  EXPECT_THAT(error_from("t(s),i\n1,5\n2,17\n"), HasSubstr("pick one with --column"));
}

TEST(text_list, names_the_position_and_the_cause_of_a_problem) {
  for (const auto& [text, words] : std::vector<std::pair<std::string, const char*>>{
           {"[1, 2,\r\n 3, 1000]", "line 2, field 2: index 1000 is outside the table"},
           {"[1, null]", "line 1, field 2: \"null\" is not a number"},
           {"[1, 2.5]", "line 1, field 2: 2.5 is not a whole number"},
           {"[1,,2]", "line 1, field 2: the cell is empty"},
           {"[1 2 ... 8 9]", "line 1, field 3: ... stands for missing indices"},
           {"[[1, 2],\n[3, 4]", "line 2: the file ends before a closing ]"},
           {"[1, 2)", "line 1: a ) closes no bracket"},
           {"[1, 2]\ndone", "line 2, field 1: this stands outside the brackets"},
           {std::string(200, '['), "nested too deeply"}}) {
    EXPECT_THAT(error_from(text), HasSubstr(words)) << text;
  }
}

TEST(json_objects, give_the_numbers_of_the_only_key_or_of_the_one_that_is_named) {
  for (const char* text : {"{'i'  : [5, 17, 9]}", R"({"name": "a \"]1", "i": [[5], [17, 9.0]]})",
                           R"([{"i": 5}, {"i": 17}, {"i": 9}])", "{\"i\": [5, 17]}\n{\"i\": 9}\n",
                           R"({"run": {"i": {"0": 5, "1": 17, "2": 9}}})"}) {
    EXPECT_THAT(indices_in(text), testing::ElementsAre(5, 17, 9)) << text;
    EXPECT_EQ(read_string(text).note, "key \"i\"") << text;
  }
  const char* const several = R"({"count": 5000, "i": [5, 17, 9], "scale": 0.5})";
  EXPECT_THAT(indices_in(several, in_column("i")), testing::ElementsAre(5, 17, 9));
  EXPECT_THAT(error_from(several), HasSubstr(R"(--column: "count", "i", "scale")"));
  for (const char* text : {R"({"0": {"0": 5, "1": 7}, "1": {"0": 9, "1": 2}})",
                           R"({"176": 1, "82": 3})", R"([{"i": [5, 7]}, 9])"}) {
    EXPECT_THAT(error_from(text), HasSubstr("pick one of the keys")) << text;
  }
  EXPECT_THAT(error_from(several, in_column("j")), HasSubstr("pick one of the keys"));
}

TEST(json_objects, name_the_position_and_the_cause_of_a_problem) {
  EXPECT_THAT(error_from(R"({"i": [null, 5]})"), HasSubstr("field 2: \"null\" is not a number"));
  EXPECT_THAT(error_from(R"({"i": [5, -1]})"), HasSubstr("field 3: index -1 is outside"));
  EXPECT_THAT(error_from("{\"i\":\n[5, 1"), HasSubstr("line 2: the file ends before a closing ]"));
  EXPECT_THAT(error_from("{\"i\": 5}\n{\"i"), HasSubstr("the file ends before a closing }"));
  EXPECT_THAT(error_from(R"({"i": "none"})"), HasSubstr("\"none\" is not a number"));
}

}  // namespace
