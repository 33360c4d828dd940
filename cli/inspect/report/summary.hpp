// The result of a run. Findings that the instances of a template share are merged, those that
// comments or a baseline silence are removed, and the rest are written as
// compiler diagnostics, as JSON or as SARIF.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "inspect/finding.hpp"

namespace onchip::cli::report {

struct failure {
  std::string file;  ///< empty if no file is to blame
  std::string message;
};

struct summary {
  std::vector<finding> findings;
  std::vector<failure> failures;
  std::size_t files = 0;
  std::size_t kernels = 0;
  std::size_t silenced = 0;
  std::size_t fixed = 0;
  std::vector<std::string> without_kernels{};  ///< the files that gave no kernel

  [[nodiscard]] std::size_t count(level wanted) const;
};

/// The file, the line, the rule, and the template names of the kernel and the symbol.
using merge_key = std::tuple<std::string, unsigned, rule, std::string, std::string>;
merge_key key_of(const finding& found);

/// Keeps the worst of the findings that share a key, and sorts them.
std::vector<finding> merge(const std::vector<finding>& findings);

/// Joins the clauses into sentences.
std::string message_of(const finding& found);

std::string as_text(const summary& all);
/// This report also serves as a baseline.
std::string as_json(const summary& all);
std::string as_sarif(const summary& all, std::string_view version);

}  // namespace onchip::cli::report
