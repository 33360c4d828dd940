// Reads an index file that is held in a string.
#pragma once

#include <fmt/format.h>

#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/files.hpp"
#include "indices/index_file.hpp"

struct reading {
  std::vector<std::uint32_t> indices;
  std::string note;
  std::string error_text = "it was accepted";
};

inline reading read_string(std::string bytes, const onchip::cli::index_file& options = {},
                           unsigned entries = 1000) {
  const onchip::cli::open_file file(fmemopen(bytes.data(), bytes.size(), "rb"));
  reading got;
  try {
    got.note = read_indices(file.get(), options, entries, [&](auto piece) {
      got.indices.insert(got.indices.end(), piece.begin(), piece.end());
    });
  } catch (const std::runtime_error& problem) {
    got.error_text = problem.what();
  }
  return got;
}

inline std::vector<std::uint32_t> indices_in(const std::string& bytes,
                                             const onchip::cli::index_file& options = {},
                                             unsigned entries = 1000) {
  const reading got = read_string(bytes, options, entries);
  if (got.error_text != reading().error_text) throw std::runtime_error(got.error_text);
  return got.indices;
}

inline std::string error_from(const std::string& bytes,
                              const onchip::cli::index_file& options = {}) {
  return read_string(bytes, options).error_text;
}

inline onchip::cli::index_file of_type(const std::string& type) { return {"", type, {}}; }
inline onchip::cli::index_file in_column(const std::string& name) { return {"", "", name}; }

/// The same random indices in every run.
inline std::vector<std::uint32_t> scattered(std::size_t count, unsigned entries) {
  std::minstd_rand random(1);
  std::vector<std::uint32_t> indices(count);
  for (std::uint32_t& index : indices) index = static_cast<std::uint32_t>(random() % entries);
  return indices;
}

/// Lines of `width` fields, except for the last.
template <class Field>
std::string in_rows(const std::vector<Field>& fields, std::size_t width, const char* separator) {
  std::string text;
  for (std::size_t k = 1; k <= fields.size(); ++k) {
    text +=
        fmt::format("{}{}", fields[k - 1], k % width == 0 || k == fields.size() ? "\n" : separator);
  }
  return text;
}
