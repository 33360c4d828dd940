// Reading .npy files and raw dumps: every form that NumPy writes, and every way to damage one.
#include <fmt/ranges.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "indices/readers.hpp"
#include "npy_file.hpp"
#include "reading.hpp"

namespace {

using testing::ElementsAre;

std::vector<std::int64_t> bits_of_doubles(const std::vector<double>& values) {
  std::vector<std::int64_t> bits(values.size());
  std::ranges::transform(values, bits.begin(), std::bit_cast<std::int64_t, double>);
  return bits;
}

/// A file in Fortran order whose items count up in row-major order.
std::string counting_in_fortran_order(const std::vector<unsigned>& shape) {
  const unsigned count = std::reduce(shape.begin(), shape.end(), 1U, std::multiplies{});
  std::vector<std::int64_t> stored;
  for (unsigned at = 0; at < count; ++at) {
    unsigned logical = 0;
    for (unsigned rest = at; const unsigned length : shape) {
      logical = logical * length + rest % length;
      rest /= length;
    }
    stored.push_back(logical);
  }
  return npy_file("<i4", stored, fmt::format("({})", fmt::join(shape, ", ")), true);
}

std::vector<std::uint32_t> read_in_bands(std::FILE* file, unsigned band_items, unsigned entries) {
  onchip::cli::input_file in(file);
  std::vector<std::uint32_t> all;
  read_npy(
      in, onchip::cli::parse_npy_header(in.window()), entries,
      [&](auto piece) {
        EXPECT_LE(piece.size(), band_items);
        all.insert(all.end(), piece.begin(), piece.end());
      },
      band_items);
  return all;
}

std::vector<std::uint32_t> read_in_bands(std::string bytes, unsigned band_items, unsigned entries) {
  const onchip::cli::open_file file(fmemopen(bytes.data(), bytes.size(), "rb"));
  return read_in_bands(file.get(), band_items, entries);
}

TEST(npy, reads_every_integer_type_in_both_byte_orders) {
  EXPECT_THAT(indices_in(npy_file("|u1", {0, 200, 255})), ElementsAre(0, 200, 255));
  EXPECT_THAT(indices_in(npy_file("|i1", {0, 5, 127})), ElementsAre(0, 5, 127));
  for (const char* type : {"<i2", "<u2", "<i4", "<u4", "<i8", "<u8", ">i2", ">u4", ">i8"}) {
    EXPECT_THAT(indices_in(npy_file(type, {0, 258, 999})), ElementsAre(0, 258, 999)) << type;
  }
}

TEST(npy, reads_all_three_versions) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_THAT(indices_in(npy_file("<i4", {7, 8}, "", false, version)), ElementsAre(7, 8));
  }
}

TEST(npy, reads_headers_as_other_writers_spell_them) {
  for (const char* dictionary :
       {R"({"shape":(2,),"fortran_order":False,"descr":"<u1"})",
        "{ 'descr' : '|u1' , 'fortran_order' : False , 'shape' : (2L, 1L) }"}) {
    EXPECT_THAT(indices_in(npy_header(dictionary) + "\7\10"), ElementsAre(7, 8)) << dictionary;
  }
}

TEST(npy, gives_a_fortran_array_in_row_major_order) {
  EXPECT_THAT(indices_in(npy_file("<i2", {0, 3, 1, 4, 2, 5}, "(2, 3)", true)),
              ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST(npy, gives_the_same_order_whatever_fits_in_a_band) {
  const std::vector<std::vector<unsigned>> shapes{{7, 5},     {2, 90},         {90, 2},
                                                  {3, 4, 5},  {1, 6, 1, 7, 1}, {2, 3, 2, 3, 2},
                                                  {1500, 50}, {37, 40, 50}};
  for (const std::vector<unsigned>& shape : shapes) {
    const std::string file = counting_in_fortran_order(shape);
    std::vector<std::uint32_t> counting((file.size() - 128) / 4);
    std::iota(counting.begin(), counting.end(), 0U);
    for (const unsigned band : {1U, 4U, 11U, 45U, 2100U, 70'000U, 80'000U}) {
      if (std::size_t{band} * 100 < counting.size()) continue;  // takes long
      EXPECT_TRUE(read_in_bands(file, band, 80'000) == counting)
          << testing::PrintToString(shape) << " in bands of " << band;
    }
  }
}

TEST(npy, names_the_position_of_a_problem_in_a_later_band) {
  EXPECT_THAT([] { read_in_bands(counting_in_fortran_order({3, 4, 5}), 4, 47); },
              testing::ThrowsMessage<std::runtime_error>(
                  HasSubstr("position [2, 1, 2] (byte 244): index 47")));
}

TEST(npy, takes_fortran_order_from_a_pipe) {
  const auto from_pipe = [](const std::string& bytes, unsigned band) {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    EXPECT_EQ(write(ends[1], bytes.data(), bytes.size()), bytes.size());
    close(ends[1]);
    return read_in_bands(onchip::cli::open_file(fdopen(ends[0], "rb")).get(), band, 6);
  };
  const auto throws = [](const char* words) {
    return testing::ThrowsMessage<std::runtime_error>(HasSubstr(words));
  };
  const std::string file = counting_in_fortran_order({2, 3});
  EXPECT_THAT(from_pipe(file, 6), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(from_pipe(file, 2), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT([&] { from_pipe(file.substr(0, 150), 6); },
              throws("byte 150: the file ends after 5"));
  EXPECT_THAT([&] { from_pipe(file + 'x', 6); }, throws("byte 152: more data"));
}

TEST(npy, is_mapped_from_where_the_open_file_stands) {
  const std::string bytes = "skipped" + counting_in_fortran_order({300, 200});
  const onchip::cli::open_file file(std::tmpfile());
  ASSERT_EQ(std::fwrite(bytes.data(), bytes.size(), 1, file.get()), 1);
  ASSERT_EQ(std::fseek(file.get(), 7, SEEK_SET), 0);
  std::vector<std::uint32_t> counting(60'000);
  std::iota(counting.begin(), counting.end(), 0U);
  EXPECT_TRUE(read_in_bands(file.get(), 7000, 60'000) == counting);
}

TEST(npy, reads_floats_that_hold_whole_numbers) {
  for (const std::string order : {"<", ">"}) {
    EXPECT_THAT(indices_in(npy_file(order + "f8", bits_of_doubles({-0.0, 1, 999}))),
                ElementsAre(0, 1, 999));
    EXPECT_THAT(indices_in(npy_file(order + "f4", {0, 0x3f800000, 0x4479c000})),
                ElementsAre(0, 1, 999));
    EXPECT_THAT(indices_in(npy_file(order + "f2", {0x8000, 0x3c00, 0x7bff}), {}, 70'000),
                ElementsAre(0, 1, 65'504));
  }
}

TEST(npy, names_a_float_that_is_no_index) {
  const auto about = [](double value) {
    return error_from(npy_file("<f8", bits_of_doubles({3, value})));
  };
  EXPECT_EQ(about(2.5), "position [1] (byte 136): 2.5 is not a whole number");
  EXPECT_THAT(about(NAN), HasSubstr("nan is not a whole number"));
  EXPECT_THAT(about(-1), HasSubstr("index -1 is outside"));
  EXPECT_THAT(about(1e300), HasSubstr("index 1e+300 is outside"));
  EXPECT_THAT(error_from(npy_file("<f2", {0x0001})), HasSubstr("5.9604645e-08 is not a whole"));
  EXPECT_THAT(read_string(npy_file("<f2", {0x7c00}), {}, 70'000).error_text,
              HasSubstr("inf is not"));
}

TEST(npy, reads_a_scalar_and_an_empty_array) {
  EXPECT_THAT(indices_in(npy_file("<i4", {9}, "()")), ElementsAre(9));
  EXPECT_THAT(indices_in(npy_file("<i4", {}, "(0, 3)", true)), ElementsAre());
}

TEST(npy, names_the_position_of_an_index_outside_the_table) {
  EXPECT_EQ(
      error_from(npy_file("<i2", {0, 0, 0, 0, 1000, 0}, "(2, 3)")),
      "position [1, 1] (byte 136): index 1000 is outside the table, whose indices are 0 to 999");
  EXPECT_THAT(error_from(npy_file("<i2", {0, 0, 0, 0, 1000, 0}, "(2, 3)", true)),
              HasSubstr("position [0, 2]"));
  EXPECT_THAT(error_from(npy_file("|i1", {-1})), HasSubstr("index -1 is"));
  EXPECT_THAT(error_from(npy_file(">i8", {1LL << 32})), HasSubstr("index 4294967296 is"));
  EXPECT_THAT(error_from(npy_file("<u8", {-1})), HasSubstr("index 18446744073709551615 is"));
}

TEST(npy, names_a_type_that_is_no_real_number) {
  for (const char* type : {"<f1", "|b1", "<c8", "<U1", "<i3", "|i4"}) {
    EXPECT_THAT(error_from(npy_file(type, {})),
                AllOf(HasSubstr("byte 10"), HasSubstr(type), HasSubstr("no integer or float")));
  }
  EXPECT_THAT(error_from(npy_header("{'descr': [('a', '<i4')]}")), HasSubstr("records"));
}

TEST(npy, names_what_a_file_is_instead) {
  EXPECT_THAT(error_from(""), HasSubstr("empty"));
  EXPECT_THAT(error_from("\x1f\x8b\x08"), HasSubstr("compressed"));
  EXPECT_THAT(error_from("PK\3\4 and so on"), HasSubstr(".npz"));
  EXPECT_THAT(error_from(npy_file("<i4", {1}, "", false, 4)), HasSubstr("version 4.0"));
}

TEST(npy, refuses_a_file_that_is_cut_anywhere_or_goes_on) {
  const std::string file = npy_file("<i4", {1, 2, 3});
  for (std::size_t size = 1; size < file.size(); ++size) {
    EXPECT_THAT(error_from(file.substr(0, size)),
                HasSubstr(fmt::format("byte {}: the file ends", size)));
  }
  EXPECT_THAT(error_from(file + file), HasSubstr("byte 140: more data follows"));
}

TEST(npy, refuses_a_header_with_any_character_damaged) {
  const std::string file = npy_file("<i4", {1, 2, 3});
  for (std::size_t at = 0; at < 128; ++at) {
    std::string damaged = file;
    damaged[at] = '?';
    EXPECT_THAT(error_from(damaged), HasSubstr("byte ")) << "damaged at " << at;
  }
  EXPECT_THAT(error_from(npy_header("{'descr': '<i4', 'shape': (1,)}")),
              HasSubstr("'fortran_order' not found"));
  for (const char* shape :
       {"(-1,)", "(1.5,)", "(1 1,)", "(,)1", "1", "((1,),)", "(1,), 'other': 0"}) {
    EXPECT_THAT(error_from(npy_file("<i4", {1}, shape)), HasSubstr("byte 10: ")) << shape;
  }
}

TEST(npy, refuses_sizes_past_its_limits_without_taking_their_memory) {
  EXPECT_THAT(error_from(npy_file("|u1", {}, "(4294967296, 4294967296)")), HasSubstr("2^40"));
  EXPECT_THAT(error_from(npy_file("|u1", {1}, "(1048576, 1048576)", true)),
              HasSubstr("ends after 1 of"));
  EXPECT_THAT(error_from(npy_header("", 2).replace(8, 4, "\xff\xff\xff\xff")),
              HasSubstr("past the limit of 65536"));
}

TEST(npy, takes_no_option_that_contradicts_it) {
  const std::string file = npy_file("<u2", {1, 2});
  EXPECT_THAT(indices_in(file, of_type("u16")), ElementsAre(1, 2));
  EXPECT_THAT(error_from(file, of_type("u8")), HasSubstr("a .npy file of u16, not u8"));
  EXPECT_THAT(error_from(file, in_column("a")), HasSubstr("--column is for text"));
}

TEST(raw, reads_every_type_with_the_low_byte_first) {
  for (const unsigned bytes : {1U, 2U, 4U, 8U}) {
    for (const char* kind : {"u", "i"}) {
      const std::string type = kind + std::to_string(8 * bytes);
      const reading got =
          read_string(little_endian(7, bytes) + little_endian(100, bytes), of_type(type));
      EXPECT_THAT(got.indices, ElementsAre(7, 100)) << type;
      EXPECT_EQ(got.note, "raw " + type);
    }
  }
  EXPECT_THAT(indices_in(little_endian(0x4479c000, 4), of_type("f32")), ElementsAre(999));
  EXPECT_THAT(indices_in("PK\3\4", of_type("u8")), ElementsAre('P', 'K', 3, 4));
}

TEST(raw, names_the_position_of_a_problem) {
  std::string file(100'000, '\0');
  EXPECT_THAT(error_from(file + '\1', of_type("u16")),
              HasSubstr("byte 100001: the file ends within an index"));
  file[99'999] = '\xff';
  EXPECT_THAT(error_from(file, of_type("i16")),
              HasSubstr("position [49999] (byte 99998): index -256 is outside"));
  EXPECT_THAT(error_from(file), HasSubstr("give --index-type"));
  EXPECT_EQ(error_from("", of_type("u8")), "byte 0: the file is empty");
}

}  // namespace
