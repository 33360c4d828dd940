// The result of a run. Findings that the instances of a template share are merged, those that
// comments or a baseline suppress are removed (suppression.hpp), and the rest are written as
// compiler diagnostics, as JSON or as SARIF.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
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

  [[nodiscard]] std::size_t count(level wanted) const;
};

/// Keeps the worst of the findings that share a line, a rule and template names, and sorts them.
std::vector<finding> merge(const std::vector<finding>& findings);

/// Joins the problem, the cause, the cost and the fix into sentences.
std::string message_of(const finding& found);

std::string as_text(const summary& all);
/// This report also serves as a baseline.
std::string as_json(const summary& all);
std::string as_sarif(const summary& all, std::string_view version);

}  // namespace onchip::cli::report
