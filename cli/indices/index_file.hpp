// Reads the indices that `onchip advise` is given, and pushes them into a sink in pieces.
//
// The first bytes of a file select its reader. binary.cpp streams .npy files and raw dumps, and
// transposes an array in Fortran order from a memory mapping. text.cpp maps the file, and parses it
// as a list in brackets (list.hpp), or as delimiter-separated values (csv.hpp), whose dialect and
// header layout.cpp sniffs from the first 64 KB. Every reader refuses input that could be read in
// two ways, and reports in a note whatever it skipped.
#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace onchip::cli {

using index_sink = std::function<void(std::span<const std::uint32_t>)>;

struct index_file {
  std::string name;  ///< "-" for standard input
  std::string type;  ///< empty, or one of `index_type_names`
  std::optional<std::string> column;

  [[nodiscard]] std::string display_name() const;
};

/// The values of --index-type: the types of raw dumps, and "hex" for text.
inline const std::vector<std::string> index_type_names{"u8",  "i8",  "u16", "i16", "u32", "i32",
                                                       "u64", "i64", "f16", "f32", "f64", "hex"};

/// Returns a note on how the file was read and what was skipped, which is empty for a plain file.
/// Throws `std::runtime_error`, with the position but not the file's name, if the file is damaged
/// or holds anything that is not an index below `entries`.
std::string read_indices(const index_file& file, unsigned entries, const index_sink& sink);

/// The same for a file that is already open.
std::string read_indices(std::FILE* opened, const index_file& file, unsigned entries,
                         const index_sink& sink);

}  // namespace onchip::cli
