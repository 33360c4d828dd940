// Writes the two fixes that are mechanical: `__constant__` becomes `__device__`, and a local table
// becomes `static constexpr`. proposals.hpp finds a warning's declarations, and declarations.cpp
// edits their text. select.cpp compiles and analyses a patched copy of the sources, and keeps only
// the edits that pass the checks of verify.hpp. patch.cpp turns those into new files or a diff.
#pragma once

#include "inspect/source_files.hpp"
#include "inspect/unit_analysis.hpp"

namespace onchip::cli::fix {

struct analysed_run {
  const std::vector<input::unit>& units;
  const std::vector<unit_analysis>& results;
  const analysis_options& options;
  bool is_complete;  ///< no file or entry was refused
};

/// Gives the warnings their verified edits. Returns why each of the others that could have had one
/// has none.
std::vector<std::string> add_edits(std::vector<finding>& findings, const analysed_run& run);

/// The edits for each declaration of `name` with `__constant__` in a file.
std::vector<edit> edits_to_device(const std::string& file, source_file& source,
                                  std::string_view name);

/// Whether the file defines `__constant__` away for host compilers, and not `__device__`.
bool hides_only_constant(source_file& source);

/// The edit for the local array that is declared at `at`. Throws if making it const could change
/// what the code does.
edit edit_to_static(const position& at, source_file& source);

struct edited_file {
  std::string before;
  std::string after;
};

/// By the file's path.
using file_edits = std::map<std::string, edited_file>;

/// Applies the edits to the text of their files. Throws if a file has changed since.
file_edits edited_files(std::vector<edit> edits);
file_edits edited_files(const std::vector<finding>& findings);

/// Writes all files or, if it throws, none.
void write_all(const file_edits& files);

/// A unified diff for `git apply` or `patch -p1`.
std::string as_diff(const file_edits& files);

}  // namespace onchip::cli::fix
