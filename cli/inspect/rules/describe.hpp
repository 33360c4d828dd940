// Writes the text of a finding, with a cost from the performance model that `advise` uses.
#pragma once

#include <map>

#include "advise/estimate.hpp"
#include "inspect/rules/rules.hpp"
#include "inspect/rules/source_map.hpp"
#include "inspect/source_files.hpp"
#include "probe/unit_rates.hpp"

namespace onchip::cli::rules {

struct costs {
  rates all;
  recommendation choice;
  double in_order = 0;  ///< lookups per second in shared memory, with consecutive indices
};

class describer {
 public:
  describer(const ptx::module& module, const unit_rates& gpu) : module_(module), gpu_(gpu) {}

  /// Fills in every member of the finding but `kernel`.
  finding describe(const dataflow::trace& trace, const assessment& assessed, source_site place);

 private:
  /// Estimates reads like those of the worst warp, or consecutive reads if there is no such warp.
  const costs& costs_of(const assessment& assessed);
  std::string symbol_of(const dataflow::trace& trace, const assessment& assessed,
                        const source_site& place);
  std::string_view statement_at(const ptx::location& place);
  std::string parameter_name(const dataflow::trace& trace, const assessment& assessed);
  source_site undo_hoisting(const dataflow::trace& trace, const assessment& assessed,
                            const source_site& place, std::string_view symbol);
  [[nodiscard]] bool is_parameter(const assessment& assessed) const;
  [[nodiscard]] std::string why_lanes_differ(const dataflow::trace& trace,
                                             const assessment& assessed,
                                             const source_site& place) const;
  void describe_constant(const assessment& assessed, finding& out);
  void describe_stack_table(const assessment& assessed, finding& out);
  void describe_conflict(const dataflow::trace& trace, const assessment& assessed, finding& out);

  const ptx::module& module_;
  const unit_rates& gpu_;
  std::map<std::vector<std::int64_t>, costs> costs_;
  source_files sources_;
};

}  // namespace onchip::cli::rules
