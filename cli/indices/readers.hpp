// The reader of each kind of index file. Each throws `std::runtime_error`, with the position, if
// the file is damaged or holds a number that is not an index of the table.
#pragma once

#include "indices/index_file.hpp"
#include "indices/input_file.hpp"
#include "indices/numbers.hpp"

namespace onchip::cli {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// The most indices of a Fortran-order array that are transposed at a time.
inline constexpr std::uint64_t max_band_items = 30'000'000;

/// The type of an array's items, which NumPy calls its dtype.
struct item_type {
  char kind = 'u';  ///< 'u', 'i' or 'f'
  unsigned bytes = 0;
  bool big_endian = false;

  /// As in "u16".
  [[nodiscard]] std::string name() const { return kind + std::to_string(8 * bytes); }
};

struct npy_header {
  item_type type;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
  std::uint64_t count = 1;       ///< the product of `shape`
  std::uint64_t data_start = 0;  ///< in bytes from the start of the file

  [[nodiscard]] std::uint64_t byte_of(std::uint64_t item) const {
    return data_start + item * type.bytes;
  }
};

/// Parses format version 1, 2 or 3 from the first bytes of a file.
npy_header parse_npy_header(std::string_view start);

/// Delivers the indices in row-major order. `in` must still be at the start of the file.
void read_npy(input_file& in, const npy_header& header, unsigned entries, const index_sink& sink,
              std::uint64_t band_items = max_band_items);

void read_raw(input_file& in, item_type type, unsigned entries, const index_sink& sink);

/// Returns a note on what it skipped.
std::string read_text(input_file& in, const text_options& options, const index_sink& sink);

}  // namespace onchip::cli
