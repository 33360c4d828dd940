// An earlier JSON report, whose findings are not reported again.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "inspect/report/summary.hpp"

namespace onchip::cli::report {

class baseline {
 public:
  baseline() = default;
  explicit baseline(const std::string& file);

  /// Each known finding silences at most one, on any line.
  [[nodiscard]] std::vector<merged_finding> new_among(
      const std::vector<merged_finding>& findings) const;

 private:
  using identity = std::array<std::string, 3>;

  struct sighting {
    /// From the current directory and from the report's folder. A report does not say where it was
    /// written, so that it serves in any checkout.
    std::array<std::string, 2> files;
    level severity;
    unsigned line;
    unsigned column;
  };

  static identity identify(const std::string& rule_name, const std::string& kernel,
                           const std::string& symbol);

  std::map<identity, std::vector<sighting>> known_;
};

}  // namespace onchip::cli::report
