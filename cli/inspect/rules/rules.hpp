// Applies the rules to a trace. Constant memory serialises a warp's distinct addresses
// (constant.cpp), and shared memory those in one bank (banks.cpp). A local array may be on the
// stack for no good reason (rules.cpp), and a staged table may never be loaded (staged.cpp).
// shapes.hpp chooses the block shapes to try, and describe.hpp turns an assessment into a finding.
#pragma once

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
  // How else a shared array is accessed, which decides whether it can be padded.
  bool indexed_by_data = false;
  bool holds_fragments = false;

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

/// Assesses the first read of each `onchip::staged` table that the kernel never writes.
std::vector<assessment> check_staged_tables(const ptx::module& module,
                                            const dataflow::trace& trace);

/// Assesses every access, in the order of `trace.accesses`, and then the arrays.
std::vector<assessment> apply_rules(const ptx::module& module, const dataflow::trace& trace);

/// A warp's addresses relative to its lowest, with -1 for an inactive lane. A lane that would fall
/// outside the table is assumed to be inactive. A divergent address gives the lanes' groups.
using warp_addresses = std::array<std::int64_t, warp_size>;
warp_addresses addresses_of(const assessment& assessed, const dataflow::observation& seen,
                            unsigned warp);

}  // namespace onchip::cli::rules
