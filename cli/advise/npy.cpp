#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <istream>
#include <stdexcept>
#include <vector>

#include "advise/indices.hpp"
#include "advise/npy_header.hpp"

namespace onchip::cli {
namespace {

constexpr std::uint64_t piece_items = 1U << 16;

/// Sign-extended, so that a negative index is a huge one.
std::uint64_t decode(const char* item, const npy_header& header) {
  std::uint64_t value = 0;
  for (unsigned k = 0; k < header.item_bytes; ++k) {
    const unsigned at = header.big_endian ? k : header.item_bytes - 1 - k;
    value = value << 8 | static_cast<unsigned char>(item[at]);
  }
  const std::uint64_t sign = header.is_signed ? std::uint64_t{1} << (8 * header.item_bytes - 1) : 0;
  return (value ^ sign) - sign;
}

/// The subscripts of the item that is stored `stored`-th.
std::vector<std::uint64_t> subscripts(std::uint64_t stored, const npy_header& header) {
  std::vector<std::uint64_t> result(header.shape.size());
  for (std::size_t k = 0; k < result.size(); ++k) {
    const std::size_t axis = header.fortran_order ? k : result.size() - 1 - k;
    result[axis] = stored % header.shape[axis];
    stored /= header.shape[axis];
  }
  return result;
}

[[noreturn]] void fail_outside(std::uint64_t value, std::uint64_t stored, unsigned entries,
                               const npy_header& header) {
  throw std::runtime_error(fmt::format(
      "position [{}] (byte {}): index {} is outside the table, whose indices are 0 to {}",
      fmt::join(subscripts(stored, header), ", "), header.data_start + stored * header.item_bytes,
      header.is_signed ? std::to_string(static_cast<std::int64_t>(value)) : std::to_string(value),
      entries - 1));
}

/// In the order of the file.
void read_items(std::istream& in, const npy_header& header, unsigned entries,
                const index_sink& sink) {
  std::vector<char> bytes;
  std::vector<std::uint32_t> indices;
  for (std::uint64_t done = 0; done < header.count; done += indices.size()) {
    indices.resize(std::min(piece_items, header.count - done));
    bytes.resize(indices.size() * header.item_bytes);
    if (!in.read(bytes.data(), static_cast<std::streamsize>(bytes.size()))) {
      const auto present = done * header.item_bytes + static_cast<std::uint64_t>(in.gcount());
      throw std::runtime_error(fmt::format("byte {}: the file ends after {} of its {} indices",
                                           header.data_start + present, present / header.item_bytes,
                                           header.count));
    }
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const std::uint64_t value = decode(&bytes[i * header.item_bytes], header);
      if (value >= entries) fail_outside(value, done + i, entries, header);
      indices[i] = static_cast<std::uint32_t>(value);
    }
    sink(indices);
  }
  if (in.peek() != std::istream::traits_type::eof()) {
    throw std::runtime_error(
        fmt::format("byte {}: more data follows the {} indices that the header announces",
                    header.data_start + header.count * header.item_bytes, header.count));
  }
}

/// Walks a column-major array with its last axis fastest.
void push_transposed(const std::vector<std::uint32_t>& stored,
                     const std::vector<std::uint64_t>& shape, const index_sink& sink) {
  std::vector<std::uint64_t> at(shape.size());
  std::vector<std::uint32_t> piece;
  std::uint64_t offset = 0;
  for (std::size_t left = stored.size(); left-- > 0;) {
    piece.push_back(stored[offset]);
    if (piece.size() == piece_items || left == 0) {
      sink(piece);
      piece.clear();
    }
    std::uint64_t stride = stored.size();
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      stride /= shape[axis];
      offset += stride;
      if (++at[axis] < shape[axis]) break;
      offset -= stride * shape[axis];
      at[axis] = 0;
    }
  }
}

}  // namespace

void read_npy(std::istream& in, unsigned entries, const index_sink& sink) {
  const npy_header header = read_npy_header(in);
  if (!header.fortran_order) {
    read_items(in, header, entries, sink);
    return;
  }
  std::vector<std::uint32_t> stored;  // grows with the data, since the header's count may be a lie
  read_items(in, header, entries, [&](std::span<const std::uint32_t> piece) {
    stored.insert(stored.end(), piece.begin(), piece.end());
  });
  push_transposed(stored, header.shape, sink);
}

}  // namespace onchip::cli
