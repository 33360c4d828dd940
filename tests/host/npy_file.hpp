// Makes the bytes of .npy files, and what else the tool's tests share.
#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

using testing::AllOf;
using testing::HasSubstr;

inline std::string little_endian(std::uint64_t value, unsigned bytes) {
  std::string text;
  for (unsigned k = 0; k < bytes; ++k) text += static_cast<char>(value >> (8 * k));
  return text;
}

/// The header is padded as NumPy does it, to a multiple of 64 bytes.
inline std::string npy_header(std::string dictionary, char version = 1) {
  const unsigned length_bytes = version == 1 ? 2 : 4;
  while ((8 + length_bytes + dictionary.size() + 1) % 64 != 0) dictionary += ' ';
  return fmt::format("\x93NUMPY{}{}{}{}\n", version, '\0',
                     little_endian(dictionary.size() + 1, length_bytes), dictionary);
}

/// `type` is as in "<i4", and `values` are in the order of the file.
inline std::string npy_file(const std::string& type, const std::vector<std::int64_t>& values,
                            std::string shape = "", bool fortran = false, char version = 1) {
  if (shape.empty()) shape = fmt::format("({},)", values.size());
  std::string file = npy_header(fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}",
                                            type, fortran ? "True" : "False", shape),
                                version);
  for (const std::int64_t value : values) {
    std::string item =
        little_endian(static_cast<std::uint64_t>(value), static_cast<unsigned>(type[2] - '0'));
    if (type[0] == '>') std::ranges::reverse(item);
    file += item;
  }
  return file;
}
