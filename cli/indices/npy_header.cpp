// The header of a .npy file is a Python literal such as
// `{'descr': '<i4', 'fortran_order': False, 'shape': (3, 4), }`. It is respelled as JSON, and then
// parsed by nlohmann-json.
#include <nlohmann/json.hpp>

#include "common/strings.hpp"
#include "indices/readers.hpp"

namespace onchip::cli {
namespace {

constexpr std::uint64_t max_header_bytes = 65'536;
constexpr std::uint64_t max_count = std::uint64_t{1} << 40;

std::string python_to_json(std::string_view literal) {
  constexpr std::string_view in_python = "'()TFL";  // Python 2 wrote an L after a length
  constexpr std::string_view in_json = "\"[]tf ";
  std::string json;
  for (char c : literal) {
    if (const std::size_t at = in_python.find(c); at != std::string_view::npos) c = in_json[at];
    const std::size_t last = c == ']' || c == '}' ? json.find_last_not_of(blanks) : json.size();
    if (last < json.size() && json[last] == ',') json[last] = ' ';  // JSON has no trailing commas
    json += c;
  }
  return json;
}

item_type type_named(const nlohmann::json& descr) {
  if (descr.is_array()) {
    throw std::runtime_error("the array holds records; save the field of indices alone");
  }
  const std::string type = descr;
  if (type.size() != 3 || !is_one_of(type[0], type[2] == '1' ? "<>|" : "<>") ||
      !is_one_of(type[1], "iuf") || !is_one_of(type[2], type[1] == 'f' ? "248" : "1248")) {
    throw std::runtime_error(
        fmt::format("the type {:.40} is no integer or float of up to 8 bytes; save the indices "
                    "with astype(numpy.int32)",
                    quote(type)));
  }
  return {type[1], static_cast<unsigned>(type[2] - '0'), type[0] == '>'};
}

npy_header header_from(const nlohmann::json& keys) {
  npy_header header{type_named(keys.at("descr")), keys.at("fortran_order"), {}};
  if (keys.size() > 3) throw std::runtime_error("the header has an unknown key");
  for (const auto& axis : keys.at("shape").get_ref<const nlohmann::json::array_t&>()) {
    if (!axis.is_number_unsigned()) throw std::runtime_error("the shape is damaged");
    const std::uint64_t length = axis;
    if (length != 0 && header.count > max_count / length) {
      throw std::runtime_error("the shape holds more than the limit of 2^40 indices");
    }
    header.shape.push_back(length);
    header.count *= length;
  }
  return header;
}

}  // namespace

npy_header parse_npy_header(std::string_view start) {
  std::size_t position = npy_magic.size();
  const auto take = [&](std::size_t bytes) {
    position += bytes;
    if (position > start.size()) fail_at_byte(start.size(), "the file ends within its header");
    return start.substr(position - bytes, bytes);
  };
  const auto take_byte = [&] { return std::uint64_t{static_cast<unsigned char>(take(1)[0])}; };

  const std::uint64_t major = take_byte();
  const std::uint64_t minor = take_byte();
  if (major < 1 || major > 3 || minor != 0) {
    fail_at_byte(npy_magic.size(),
                 fmt::format("format version {}.{} is not 1.0, 2.0 or 3.0", major, minor));
  }
  std::uint64_t length = 0;
  for (unsigned k = 0; k < (major == 1 ? 2U : 4U); ++k) length |= take_byte() << (8 * k);
  if (length > max_header_bytes) {
    fail_at_byte(npy_magic.size() + 2, fmt::format("a header of {} bytes is past the limit of {}",
                                                   length, max_header_bytes));
  }
  const std::string json = python_to_json(take(length));
  try {
    npy_header header = header_from(nlohmann::json::parse(json));
    header.data_start = position;
    return header;
  } catch (const nlohmann::json::exception& problem) {
    fail_at_byte(position - length, "the header is damaged: " + printable(cause_of(problem)));
  } catch (const std::runtime_error& problem) {
    fail_at_byte(position - length, problem.what());
  }
}

}  // namespace onchip::cli
