#include "advise/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <istream>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>

#include "advise/quote.hpp"

namespace onchip::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::uint64_t max_header_bytes = 65'536;
constexpr std::uint64_t max_count = std::uint64_t{1} << 40;

[[noreturn]] void fail(std::uint64_t byte, std::string_view problem) {
  throw std::runtime_error(fmt::format("byte {}: {}", byte, problem));
}

std::string read_up_to(std::istream& in, std::uint64_t bytes) {
  std::string text(bytes, '\0');
  in.read(text.data(), static_cast<std::streamsize>(bytes));
  text.resize(static_cast<std::size_t>(in.gcount()));
  return text;
}

/// Reads the Python literal `{'descr': '<i4', 'fortran_order': False, 'shape': (3, 4), }`.
class dictionary_parser {
 public:
  dictionary_parser(std::string_view text, std::uint64_t start) : text_(text), start_(start) {}

  npy_header parse() {
    npy_header header;
    std::set<std::string_view> seen;
    expect("{");
    while (!accept("}")) {
      const std::uint64_t key_position = position();
      const std::string_view key = quoted();
      if (!seen.insert(key).second) fail(key_position, quote(key) + " is given twice");
      expect(":");
      if (key == "descr") {
        parse_type(header);
      } else if (key == "fortran_order") {
        header.fortran_order = accept("True");
        if (!header.fortran_order) expect("False");
      } else if (key == "shape") {
        parse_shape(header);
      } else {
        fail(key_position, "the header has an unknown key, " + quote(key));
      }
      if (!next_is("}")) expect(",");
    }
    if (seen.size() != 3) fail(start_, "the header lacks descr, fortran_order or shape");
    if (position() != start_ + text_.size()) fail(position(), "the header goes on after its end");
    return header;
  }

 private:
  /// Of the next token.
  std::uint64_t position() {
    at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
    return start_ + at_;
  }

  bool next_is(std::string_view token) {
    return text_.substr(position() - start_).starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!next_is(token)) return false;
    at_ += token.size();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(position(), fmt::format("the header is damaged: expected {}", token));
  }

  std::string_view quoted() {
    const std::string_view quote = next_is("\"") ? "\"" : "'";
    expect(quote);
    const std::size_t first = at_;
    at_ = std::min(text_.find(quote, first), text_.size());
    const std::string_view content = text_.substr(first, at_ - first);
    expect(quote);
    return content;
  }

  void parse_type(npy_header& header) {
    const std::uint64_t where = position();
    if (next_is("[")) fail(where, "the array holds records; save the field of indices alone");
    const std::string_view type = quoted();
    const auto among = [&](std::size_t i, std::string_view letters) {
      return letters.find(type[i]) != std::string_view::npos;
    };
    if (type.size() != 3 || !among(1, "iu") || !among(2, "1248") ||
        !among(0, type[2] == '1' ? "<>|" : "<>")) {
      fail(where, fmt::format("the type {} is no integer type; save the indices with "
                              "astype(numpy.int32)",
                              quote(type)));
    }
    header.big_endian = type[0] == '>';
    header.is_signed = type[1] == 'i';
    header.item_bytes = static_cast<unsigned>(type[2] - '0');
  }

  void parse_shape(npy_header& header) {
    expect("(");
    while (!accept(")")) {
      const std::uint64_t where = position();
      std::uint64_t length = 0;
      const auto [end, problem] =
          std::from_chars(text_.data() + at_, text_.data() + text_.size(), length);
      if (problem == std::errc::invalid_argument) fail(where, "the shape is damaged");
      if (problem != std::errc{} || (length != 0 && header.count > max_count / length)) {
        fail(where, "the shape holds more than the limit of 2^40 indices");
      }
      at_ = static_cast<std::size_t>(end - text_.data());
      accept("L");  // as Python 2 wrote it
      header.shape.push_back(length);
      header.count *= length;
      if (!next_is(")")) expect(",");
    }
  }

  std::string_view text_;
  std::uint64_t start_;
  std::size_t at_ = 0;
};

}  // namespace

npy_header read_npy_header(std::istream& in) {
  const std::string start = read_up_to(in, magic.size());
  if (start.empty()) fail(0, "the file is empty");
  if (start.starts_with("PK\3\4")) {
    fail(0, "this is a zip archive, such as .npz; save one array with numpy.save");
  }
  if (start != magic) fail(0, "this is not a .npy file; write one with numpy.save");

  std::uint64_t position = magic.size();
  const auto take = [&](std::uint64_t bytes) {
    std::string text = read_up_to(in, bytes);
    position += text.size();
    if (text.size() < bytes) fail(position, "the file ends within its header");
    return text;
  };
  const auto byte = [&] { return std::uint64_t{static_cast<unsigned char>(take(1)[0])}; };

  const std::uint64_t major = byte();
  const std::uint64_t minor = byte();
  if (major < 1 || major > 3 || minor != 0) {
    fail(magic.size(), fmt::format("format version {}.{} is not 1.0, 2.0 or 3.0", major, minor));
  }
  std::uint64_t length = 0;
  for (unsigned k = 0; k < (major == 1 ? 2U : 4U); ++k) length |= byte() << (8 * k);
  if (length > max_header_bytes) {
    fail(magic.size() + 2,
         fmt::format("a header of {} bytes is past the limit of {}", length, max_header_bytes));
  }
  const std::string dictionary = take(length);
  npy_header header = dictionary_parser(dictionary, position - length).parse();
  header.data_start = position;
  return header;
}

}  // namespace onchip::cli
