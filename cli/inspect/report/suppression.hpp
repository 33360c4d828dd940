// Suppresses findings: by comments such as `onchip: ignore` and `onchip: ignore(rule, rule)`, or by
// a baseline, which is an earlier JSON report.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "inspect/finding.hpp"
#include "inspect/report/summary.hpp"
#include "inspect/source_files.hpp"

namespace onchip::cli::report {

class ignore_comments {
 public:
  /// Whether a comment on the line of `where` or `inside`, or alone on the line above, ignores it.
  bool silence(const finding& found);

  /// One warning for each unknown rule in the comments that were read.
  [[nodiscard]] const std::set<std::string>& warnings() const { return warnings_; }

 private:
  source_files sources_;
  std::set<std::string> warnings_;
};

class baseline {
 public:
  baseline() = default;
  explicit baseline(const std::string& file);

  /// Returns the findings that are new. Each known finding suppresses at most one, on any line.
  [[nodiscard]] std::vector<finding> new_among(const std::vector<finding>& findings) const;

 private:
  struct known_finding {
    /// The file's path, resolved from the current directory and from the report's folder. A report
    /// does not record where it was written, so that it works in any checkout.
    std::array<std::string, 2> files;
    level severity;
    unsigned line;
    unsigned column;
  };

  /// By the rule and the template names of the kernel and the symbol.
  std::map<std::array<std::string, 3>, std::vector<known_finding>> known_;
};

}  // namespace onchip::cli::report
