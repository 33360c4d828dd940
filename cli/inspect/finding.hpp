// What `onchip inspect` reports.
#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace onchip::cli {

enum class rule : std::uint8_t { divergent_constant, per_thread_table, bank_conflict };
enum class level : std::uint8_t { note, warning };

inline constexpr std::array all_rules{rule::divergent_constant, rule::per_thread_table,
                                      rule::bank_conflict};

inline const char* name_of(rule which) {
  constexpr std::array names{"divergent-constant", "per-thread-table", "bank-conflict"};
  return names.at(static_cast<std::size_t>(which));
}

inline const char* name_of(level which) { return which == level::warning ? "warning" : "note"; }

/// Lines and columns count from 1, and 0 means not known.
struct position {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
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

  std::size_t instances = 1;  ///< how many instances of the kernel's template have it
};

}  // namespace onchip::cli
