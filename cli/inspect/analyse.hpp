// Analyses one PTX module: each kernel is interpreted and checked for one or more block shapes.
#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/block_shape.hpp"
#include "inspect/finding.hpp"
#include "inspect/rules/table_uses.hpp"
#include "probe/profile_file.hpp"

namespace onchip::cli {

inline constexpr std::size_t max_ptx_bytes = std::size_t{512} << 20;

struct analysis {
  std::size_t kernels = 0;
  std::vector<finding> findings;      ///< one for each kernel, rule, symbol and line
  std::vector<std::string> failures;  ///< one for each kernel that is past a limit
  std::set<std::string> names_used;   ///< the names in `given_shapes::by_kernel` that matched
  rules::table_uses tables;
};

/// Finding the launches takes a compiler, so it is asked for at most once, and only if needed.
using launch_finder = std::function<launch_shapes()>;

/// Throws `std::runtime_error`, with the line, if the text is not PTX. Safe in several threads.
analysis analyse(std::string_view ptx, const given_shapes& shapes,
                 const unit_rates& gpu = default_rates(), const launch_finder& find_launches = {});

}  // namespace onchip::cli
