// Silences findings by comments such as `onchip: ignore` and `onchip: ignore(rule, rule)`.
#pragma once

#include <set>

#include "inspect/finding.hpp"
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

}  // namespace onchip::cli::report
