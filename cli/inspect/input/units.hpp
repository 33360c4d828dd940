// Turns the user's files into PTX. A unit is one source, PTX file or binary, and a compilation
// database gives one for each CUDA entry. compiler.hpp compiles a source, with the flags that
// nvcc_flags.hpp keeps, and modules.cpp extracts the PTX of a binary with cuobjdump.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <istream>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/input/nvcc_flags.hpp"

namespace onchip::cli::input {

enum class unit_kind : std::uint8_t { source, ptx, binary, refused };

struct unit {
  unit_kind kind;
  std::filesystem::path file;       ///< absolute
  std::filesystem::path directory;  ///< where nvcc runs, and relative paths in the PTX start
  std::string nvcc{};               ///< empty to use CUDACXX or PATH
  nvcc_flags flags{};
  bool is_from_database = false;
  std::string refusal{};
};

/// Returns the file's unit, or a compilation database's units. An unusable one is `refused`.
/// `is_cuda` makes a file of an unknown kind a source.
std::vector<unit> units_of(const std::string& name, bool is_cuda = false);

using module_sink = std::function<void(std::string_view ptx)>;

/// Calls `sink` with the PTX of each of the unit's modules, and throws if it has none.
void for_each_module(const unit& work, const module_sink& sink);

/// Splits what `cuobjdump -ptx` prints, and returns the number of modules.
std::size_t split_dump(std::istream& dump, const module_sink& sink);

}  // namespace onchip::cli::input
