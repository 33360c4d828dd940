// Maps an instruction to a line of the user's source, and reads from that source the names of
// parameters and local arrays, which PTX does not keep.
#pragma once

#include <string>
#include <string_view>

#include "inspect/dataflow/trace.hpp"
#include "inspect/finding.hpp"
#include "inspect/source_files.hpp"

namespace onchip::cli::rules {

struct source_site {
  /// The innermost frame in the kernel's own file. For a library's kernel, the first file that it
  /// calls into which is not a library's counts as its own.
  ptx::location own;
  ptx::location innermost;
  bool in_library = false;  ///< no frame is the user's, or the storage is CUB's own
};

/// With no line information, the file is `ptx::none` and the line is that of the PTX.
source_site locate(const ptx::module& module, const dataflow::trace& trace,
                   const dataflow::point& place);

position position_of(const ptx::module& module, const ptx::location& place);

/// Where `name` is in the text as a whole word, or `npos`.
std::size_t find_word(std::string_view text, std::string_view name, std::size_t from = 0);

/// The name with which the text ends, or nothing.
std::string_view name_at_end(std::string_view text);

/// The name in `const int name[2][3] = {` or `constexpr levels name = `, or nothing.
std::string_view array_declared_in(std::string_view line);

/// Whether the statement at the start of `code` declares one thing, with an initialiser.
bool declares_with_initialiser(std::string_view code);

/// Whether such a declaration has only built-in types, literals and macros, and so could surely be
/// a constant expression.
bool has_only_literals(std::string_view code);

/// The names in the parameter list of `function`, which is defined at `where`.
std::vector<std::string> parameter_names(source_files& sources, const position& where,
                                         std::string_view function);

}  // namespace onchip::cli::rules
