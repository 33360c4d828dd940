// The result of interpreting a kernel: one block's accesses to constant, shared and local memory.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "inspect/dataflow/value.hpp"
#include "inspect/ptx/flow.hpp"

namespace onchip::cli::dataflow {

/// A program point: an instruction together with the chain of calls that reached it.
struct point {
  const ptx::function* code = nullptr;
  const ptx::instruction* at = nullptr;
  std::uint32_t caller = none;  ///< in `trace::points`
};

/// The addresses and active threads with which an access was seen to run.
struct observation {
  value address;
  thread_set active{};
  bool data_masked = false;  ///< data decides which of the active lanes take part
};

struct access {
  std::uint32_t point = none;
  ptx::state_space space{};
  std::uint32_t variable = none;  ///< `none` if it is not known
  std::uint32_t loop = none;      ///< the header of the innermost loop in its function
  bool staged = false;            ///< once, it loads a table into shared memory or into lanes
  bool maybe_elsewhere = false;   ///< its pointer is generic, and may point to other memory
  bool is_opaque = false;         ///< at some time, nothing was known of its address
  std::vector<observation> observations{};  ///< only those whose address differs between threads
};

/// An array that each thread fills with the same values and only reads afterwards.
struct stack_table {
  std::uint32_t point = none;      ///< of its first store
  std::uint32_t parameter = none;  ///< the kernel parameter that it copies, if any
  std::uint64_t bytes = 0;
  unsigned entry_bytes = 1;
};

/// A local array that would be in registers, if its indices did not come from a fixed table.
struct permuted_array {
  std::uint32_t point = none;  ///< of the first access that the table indexes
  std::uint32_t table = none;
};

struct trace {
  std::unique_ptr<vector_pool> pool;
  std::vector<point> points;
  std::vector<access> accesses;
  std::vector<stack_table> stack_tables;
  std::vector<permuted_array> permuted_arrays;
  /// For each constant or global variable that is read, the most loops around a read.
  std::map<std::uint32_t, std::uint32_t> read_depths;
  std::set<const ptx::function*> functions;  ///< the kernel, and the callees that were followed
  bool has_unknown_call = false;
};

/// The symbolic base that stands for a variable's address.
inline word base_of_variable(std::uint32_t variable) { return hash_of({0x5EED, variable}); }

/// Caches each function's control-flow graph across kernels and block shapes.
using flow_cache = std::map<const ptx::function*, std::vector<ptx::block>>;

/// Throws `ptx::too_complex` past a limit.
trace interpret(const ptx::module& module, const ptx::function& kernel, block_shape shape,
                flow_cache& flows);

}  // namespace onchip::cli::dataflow
