// Reads .npy files and raw dumps.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <utility>

#include "indices/readers.hpp"

namespace onchip::cli {
namespace {

struct half {
  std::uint16_t bits;
};

auto widened(auto number) { return number; }

float widened(half number) {
  const unsigned magnitude = number.bits & 0x7fffU;
  // Shifted into a float's fields, the bits give the value divided by 2^112, even for a subnormal.
  float value = std::bit_cast<float>(magnitude << 13) * 0x1p112F;
  if (magnitude >= 0x7c00) value = std::bit_cast<float>(magnitude << 13 | 0x7f800000U);
  return magnitude == number.bits ? value : -value;
}

template <class Item, bool BigEndian>
auto load_item(const char* item) {
  std::array<char, sizeof(Item)> bytes{};
  std::memcpy(bytes.data(), item, sizeof(Item));
  if (BigEndian != (std::endian::native == std::endian::big)) std::ranges::reverse(bytes);
  return widened(std::bit_cast<Item>(bytes));
}

/// Calls `use(load)`, where `load(address)` returns the item of this type at that address.
void with_loader(item_type type, const auto& use) {
  const auto as = [&]<class Item>(Item) {
    if (type.big_endian) return use([](const char* at) { return load_item<Item, true>(at); });
    return use([](const char* at) { return load_item<Item, false>(at); });
  };
  if (type.kind == 'f') return type.bytes == 2 ? as(half{}) : type.bytes == 4 ? as(0.F) : as(0.0);
  const bool is_signed = type.kind == 'i';
  switch (type.bytes) {
    case 1: return is_signed ? as(std::int8_t{}) : as(std::uint8_t{});
    case 2: return is_signed ? as(std::int16_t{}) : as(std::uint16_t{});
    case 4: return is_signed ? as(std::int32_t{}) : as(std::uint32_t{});
    default: return is_signed ? as(std::int64_t{}) : as(std::uint64_t{});
  }
}

/// `item` counts in the order of the file. The message gives the item's subscripts.
[[noreturn]] void fail_at_item(const npy_header& array, std::uint64_t item, auto number,
                               unsigned entries) {
  std::vector<std::uint64_t> subscripts(array.shape.size());
  for (std::uint64_t k = 0, rest = item; k < subscripts.size(); ++k) {
    const std::size_t axis = array.fortran_order ? k : subscripts.size() - 1 - k;
    subscripts[axis] = rest % array.shape[axis];
    rest /= array.shape[axis];
  }
  throw std::runtime_error(
      fmt::format("position [{}] (byte {}): {}", fmt::join(subscripts, ", "), array.byte_of(item),
                  why_not_index(static_cast<double>(number), fmt::to_string(number), entries)));
}

/// Converts the `count` items at `from`, which start at item `first` of the file, and stores the
/// indices `stride` apart.
void decode_items(const npy_header& array, std::uint64_t first, std::size_t count, const char* from,
                  std::uint32_t* to, std::size_t stride, unsigned entries) {
  with_loader(array.type, [=, &array, item_bytes = array.type.bytes](auto load) {
    for (std::size_t k = 0; k < count; ++k) {
      const auto number = +load(from + k * item_bytes);
      if (!is_index(number, entries)) fail_at_item(array, first + k, number, entries);
      to[k * stride] = static_cast<std::uint32_t>(number);
    }
  });
}

/// Streams items in the order of the file, until `array.count` were read or the file ends.
void read_in_order(input_file& in, const npy_header& array, unsigned entries,
                   const index_sink& sink) {
  std::vector<std::uint32_t> indices(1U << 14);  // few enough to stay in the CPU's cache
  for (std::uint64_t done = 0;;) {
    const std::size_t in_window =
        std::min(in.window().size() / array.type.bytes, array.count - done);
    if (in_window == 0) return;
    for (std::size_t k = 0; k < in_window; k += indices.size()) {
      const std::size_t count = std::min(in_window - k, indices.size());
      decode_items(array, done + k, count, &in.window()[k * array.type.bytes], indices.data(), 1,
                   entries);
      sink({indices.data(), count});
    }
    in.advance(in_window * array.type.bytes);
    done += in_window;
  }
}

/// A blocked transpose of the mapped file. The first of `axes` gives the rows of a matrix and the
/// others its columns, so each column is contiguous in the file. A band is several whole rows, or
/// part of one row if a row is longer than `band_items`.
void read_transposed(std::string_view file, const npy_header& array,
                     const std::vector<std::uint64_t>& axes, unsigned entries,
                     const index_sink& sink, std::uint64_t band_items) {
  const std::uint64_t rows = axes[0];
  const std::uint64_t columns = array.count / rows;
  const auto start_of = [&](std::uint64_t column) {
    std::uint64_t in_file = 0;
    for (std::size_t axis = axes.size() - 1; axis > 1; column /= axes[axis--]) {
      in_file = in_file * axes[axis] + column % axes[axis];
    }
    return (in_file * axes[1] + column) * rows;
  };
  const std::uint64_t band_rows = std::clamp<std::uint64_t>(band_items / columns, 1, rows);
  std::vector<std::uint32_t> band(band_rows * std::min(columns, band_items));
  for (std::uint64_t top = 0; top < rows; top += band_rows) {
    const std::uint64_t height = std::min(band_rows, rows - top);
    for (std::uint64_t left = 0; left < columns; left += band_items) {
      const std::uint64_t width = std::min(band_items, columns - left);
      for (std::uint64_t k = 0; k < width; ++k) {
        const std::uint64_t first = start_of(left + k) + top;
        decode_items(array, first, height, &file[array.byte_of(first)], &band[k], width, entries);
      }
      sink({band.data(), height * width});
    }
  }
}

void check_size(const npy_header& array, std::uint64_t file_bytes) {
  const std::uint64_t end = array.byte_of(array.count);
  if (file_bytes < end) {
    fail_at_byte(file_bytes,
                 fmt::format("the file ends after {} of its {} indices",
                             (file_bytes - array.data_start) / array.type.bytes, array.count));
  }
  if (file_bytes > end) {
    fail_at_byte(end, fmt::format("more data follows the {} indices that the header announces",
                                  array.count));
  }
}

}  // namespace

void read_npy(input_file& in, const npy_header& header, unsigned entries, const index_sink& sink,
              std::uint64_t band_items) {
  std::vector<std::uint64_t> axes = header.shape;
  std::erase(axes, 1U);  // an axis of length 1 does not affect the order
  if (header.fortran_order && axes.size() > 1 && header.count > 0) {
    const std::string_view file = in.map();
    check_size(header, file.size());
    read_transposed(file, header, axes, entries, sink, band_items);
    return;
  }
  if (const auto size = in.size()) check_size(header, *size);  // fails before a long read
  in.advance(header.data_start);
  read_in_order(in, header, entries, sink);
  check_size(header, in.position() + in.window().size());
}

void read_raw(input_file& in, item_type type, unsigned entries, const index_sink& sink) {
  constexpr auto unlimited = std::numeric_limits<std::uint64_t>::max();
  read_in_order(in, {type, false, {unlimited}, unlimited}, entries, sink);
  if (in.window().empty()) return;
  fail_at_byte(in.position() + in.window().size(),
               "the file ends within an index; it is cut off, or its type is not " + type.name());
}

}  // namespace onchip::cli
