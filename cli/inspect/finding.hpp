// What `onchip inspect` reports.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "inspect/block_shape.hpp"

namespace onchip::cli {

enum class rule : std::uint8_t {
  divergent_constant,
  per_thread_table,
  bank_conflict,
  permuted_array,
  unloaded_table
};
enum class level : std::uint8_t { note, warning };

inline constexpr std::array all_rules{rule::divergent_constant, rule::per_thread_table,
                                      rule::bank_conflict, rule::permuted_array,
                                      rule::unloaded_table};

inline const char* name_of(rule which) {
  constexpr std::array names{"divergent-constant", "per-thread-table", "bank-conflict",
                             "permuted-array", "unloaded-table"};
  return names.at(static_cast<std::size_t>(which));
}

inline const char* name_of(level which) { return which == level::warning ? "warning" : "note"; }

/// Lines and columns count from 1, and 0 means not known.
struct position {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// Replaces some bytes within one line of a source file.
struct edit {
  position start;          ///< the column counts Unicode code points
  std::size_t offset = 0;  ///< in bytes
  std::string removed;
  std::string inserted;
  std::size_t file_hash = 0;  ///< of the text that it was made for
};

struct finding {
  rule violated{};
  level severity{};
  std::string kernel;
  std::string symbol;
  position where;   ///< without line information, it has no file and the line of the PTX
  position inside;  ///< the access itself, if `where` only calls the header that holds it

  std::uint64_t table_bytes = 0;  ///< 0 if not known
  unsigned ways = 0;              ///< a warp's distinct addresses, a conflict's degree, or 0

  // Clauses in lower case, with no full stop.
  std::string problem;
  std::string cause;
  std::string cost;
  std::string fix;
  std::string unsure{};  ///< why the line or the symbol may be wrong

  block_shape block{};
  shape_origin block_from{};
  bool needs_launch = false;  ///< it is a warning only because its launch gives the block's shape

  position declaration{};     ///< of a local table that has an initialiser
  std::uint64_t entries = 0;  ///< of a local table
  std::vector<edit> edits{};  ///< that were verified to fix it

  std::size_t instances = 1;  ///< how many instances of the kernel's template have it
};

}  // namespace onchip::cli
