// Writes the two fixes that are mechanical: `__constant__` becomes `__device__`, and a local table
// becomes `static constexpr`. declarations.cpp proposes the edits from the text of a declaration.
// verify.cpp compiles and analyses a patched copy of the sources, and keeps only the edits that
// do what they should. patch.cpp turns those into new files or a diff.
#pragma once

#include "inspect/source_files.hpp"
#include "inspect/unit_analysis.hpp"

namespace onchip::cli::fix {

/// Gives the warnings their verified edits. Returns why each of the others that could have had one
/// has none.
std::vector<std::string> add_edits(std::vector<finding>& findings,
                                   const std::vector<input::unit>& units,
                                   const std::vector<unit_analysis>& results,
                                   const analysis_options& options);

/// The edits for each declaration of `name` with `__constant__` in a file.
std::vector<edit> edits_to_device(const std::string& file, source_file& source,
                                  std::string_view name);

/// The edit for the local array that is declared at `at`.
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
