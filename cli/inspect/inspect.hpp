// `onchip inspect` is a static analyser for slow memory accesses. input/ obtains PTX, ptx/ parses
// it and builds control-flow graphs, dataflow/ finds each access's addresses by abstract
// interpretation, rules/ turns those into findings, report/ filters and prints them, and fix/
// edits the source.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/block_shape.hpp"
#include "inspect/report/summary.hpp"

namespace onchip::cli {

struct inspect_request {
  std::vector<std::string> files;
  std::vector<std::string> nvcc_flags;
  given_shapes shapes;
  std::optional<std::string> baseline;
  std::optional<std::string> profile;
  unsigned jobs = 1;
  bool finds_edits = false;  ///< for the findings that are reported
  bool applies_edits = false;
};

/// Failures, warnings and progress go to standard error. Throws only if the flags, the baseline or
/// the profile are invalid, and then before any work.
report::summary inspect(const inspect_request& request);

}  // namespace onchip::cli
