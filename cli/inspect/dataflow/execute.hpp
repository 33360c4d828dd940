// Executes one instruction on abstract values. Branches and calls are left to interpreter.cpp.
#pragma once

#include <map>
#include <vector>

#include "inspect/dataflow/memory.hpp"

namespace onchip::cli::dataflow {

/// Arguments and results of calls, by variable and offset.
using parameter_values = std::map<std::pair<std::uint32_t, word>, value>;

struct frame {
  std::vector<value> registers;
  parameter_values parameters;
};

class executor {
 public:
  executor(const ptx::module& module, block_shape shape, vector_pool& pool, memory& memory)
      : module_(module), shape_(shape), pool_(pool), memory_(memory) {}

  value read(const frame& own, const ptx::operand& source);
  void run(frame& own, step now);

 private:
  [[nodiscard]] bool passes_parameter(const ptx::opcode& code, const ptx::operand& address) const;
  bool run_on_memory(frame& own, const step& now);
  value result_of(const step& now, std::size_t part);
  value evaluate(const ptx::opcode& code, word salt);
  value evaluate_logic(const ptx::opcode& code);
  value special(const ptx::operand& name);

  const ptx::module& module_;
  block_shape shape_;
  vector_pool& pool_;
  memory& memory_;
  std::map<std::pair<std::uint32_t, std::int64_t>, value> specials_;
  std::vector<value> in_;
  std::vector<value> out_;
};

}  // namespace onchip::cli::dataflow
