// The header of a .npy file, in format version 1, 2 or 3.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

namespace onchip::cli {

struct npy_header {
  unsigned item_bytes = 0;
  bool is_signed = false;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::uint64_t> shape;
  std::uint64_t count = 1;       ///< the product of `shape`
  std::uint64_t data_start = 0;  ///< in bytes from the start of the file
};

/// Leaves `in` at the data. Throws `std::runtime_error`, with the byte's position, unless the
/// header is whole and describes integers.
npy_header read_npy_header(std::istream& in);

}  // namespace onchip::cli
