// Silences the findings of a baseline, which is an earlier JSON report.
#pragma once

#include <map>

#include "inspect/finding.hpp"

namespace onchip::cli::report {

struct known_finding {
  level severity;
  unsigned line;
  unsigned column;
  bool has_block;  ///< release 0.1 wrote no such field, and read no launches
};

class baseline {
 public:
  baseline() = default;
  explicit baseline(const std::string& file);

  /// Returns the findings that are new. Each known finding suppresses at most one, on any line.
  [[nodiscard]] std::vector<finding> new_among(const std::vector<finding>& findings) const;

 private:
  /// The rule, the kernel's template, the file and the symbol's template.
  using identity = std::array<std::string, 4>;

  std::vector<known_finding> known_;
  /// A file's path is resolved both from the current directory and from the report's folder. A
  /// report does not record where it was written, so that it works in any checkout.
  std::map<identity, std::vector<std::size_t>> by_identity_;
};

}  // namespace onchip::cli::report
