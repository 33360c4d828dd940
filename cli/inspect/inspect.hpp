// The job of `onchip inspect`: from files to a summary of their findings.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/block_shape.hpp"
#include "inspect/report/summary.hpp"

namespace onchip::cli {

struct inspection {
  std::vector<std::string> files;
  std::vector<std::string> nvcc_flags;
  given_shapes shapes;
  std::optional<std::string> baseline;
  std::optional<std::string> profile;
  unsigned jobs = 1;
};

/// Failures, remarks and progress go to standard error. Throws only if the flags, the baseline or
/// the profile are of no use, and then before any work.
report::summary inspect(const inspection& asked);

}  // namespace onchip::cli
