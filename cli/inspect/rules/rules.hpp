// Applies the three rules to a trace. Constant memory serialises a warp's distinct addresses
// (constant.cpp), shared memory serialises those in one bank (banks.cpp), and a constant table on
// the stack is rebuilt by every thread (rules.cpp). shapes.cpp guesses block shapes where none is
// given, and describe.hpp turns an assessment into a finding at a line of the user's source.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "inspect/dataflow/trace.hpp"
#include "inspect/finding.hpp"
#include "inspect/ptx/syntax.hpp"

namespace onchip::cli::rules {

using ptx::none;

/// How slow one access or one stack array is.
struct assessment {
  rule violated{};
  std::uint32_t point = none;
  std::uint32_t variable = none;
  unsigned ways = 1;        ///< the degree of serialisation; 1 if there is none
  bool is_warning = false;  ///< severe and certain enough for a warning
  unsigned entry_bytes = 4;
  std::uint64_t table_bytes = 0;
  const dataflow::observation* worst = nullptr;
  unsigned warp = 0;  ///< the warp of `worst` with the most ways

  [[nodiscard]] auto rank() const { return std::pair(is_warning, ways); }
};

assessment check_constant(const ptx::module& module, const dataflow::trace& trace,
                          const dataflow::access& access);
assessment check_banks(const ptx::module& module, const dataflow::trace& trace,
                       const dataflow::access& access);

/// nvcc unrolls a loop and adds a remainder loop for the last iterations. If lanes have different
/// trip counts, they enter that loop with different counters. Its few divergent reads are ignored,
/// since the source has a uniform counter. `assessments` is in the order of `trace.accesses`.
void ignore_remainder_loops(const ptx::module& module, const dataflow::trace& trace,
                            std::span<assessment> assessments);

/// Assesses every access and every stack table.
std::vector<assessment> apply_rules(const ptx::module& module, const dataflow::trace& trace);

/// A warp's addresses relative to its lowest, with -1 for an inactive lane. A lane that would fall
/// outside the table is assumed to be inactive. A divergent address gives the lanes' groups.
using warp_addresses = std::array<std::int64_t, warp_size>;
warp_addresses addresses_of(const assessment& assessed, const dataflow::observation& seen,
                            unsigned warp);

struct candidate_shapes {
  std::vector<block_shape> usual;      ///< a warning must hold in all of them
  std::optional<block_shape> unusual;  ///< can only turn a warning into a note
};

/// Also adds to `names_used` each name in `given` that matches the kernel.
candidate_shapes shapes_for(const ptx::module& module, const ptx::function& kernel,
                            const std::string& demangled, const given_shapes& given,
                            std::set<std::string>& names_used);

}  // namespace onchip::cli::rules
