// The syntax tree of a PTX module. A recursive-descent parser (parser.cpp) builds it, with
// registers numbered and labels resolved, and flow.hpp derives each function's control-flow graph
// from it. Names point into the text, which must outlive the tree.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/block_shape.hpp"
#include "inspect/ptx/opcode.hpp"

namespace onchip::cli::ptx {

/// The deepest nesting of scopes, of loops and of calls.
inline constexpr unsigned max_nesting = 64;
inline constexpr std::uint32_t none = ~0U;

enum class special : std::uint8_t {
  thread_x,
  thread_y,
  thread_z,
  extent_x,
  extent_y,
  extent_z,
  lane,
  lanes_equal,
  lanes_below,
  lanes_up_to,
  lanes_above,
  lanes_from,
  block,    ///< the block's index
  uniform,  ///< any other warp-uniform register, such as the clock
};

struct operand {
  enum class form : std::uint8_t { other, number, reg, special, variable, function };

  form kind = form::other;
  bool negated = false;
  std::uint32_t id = 0;     ///< of the register, special register, variable or function
  std::int64_t number = 0;  ///< the bits of a literal, or an offset that is added to the operand
};

struct instruction {
  opcode code;
  operand guard;                   ///< the predicate register, if there is one
  std::uint32_t first = 0;         ///< in `function::operands`, with vectors flattened
  std::uint16_t results = 0;       ///< how many of the first operands are written
  std::uint16_t count = 0;         ///< all operands
  std::uint32_t location = none;   ///< in `module::locations`
  bool has_own_location = true;    ///< false if nvcc gave it none, so that it has the one before
  std::uint32_t line = 0;          ///< in the PTX text
  std::uint32_t first_target = 0;  ///< in `function::targets`
  std::uint32_t target_count = 0;
};

struct variable {
  std::string_view name;
  state_space space{};
  std::uint64_t bytes = 0;  ///< 0 for an array of no stated size
  std::uint64_t alignment = 1;
  unsigned kernel_parameter = 0;  ///< its position among a kernel's parameters from 1, or 0
  bool is_initialised = false;
  bool is_linked = false;  ///< other modules of relocatable code can name it
  bool is_extern = false;
};

struct function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<std::uint32_t> parameters;  ///< in `module::variables`, as are the results
  std::vector<std::uint32_t> results;
  std::optional<block_shape> required_shape;
  std::optional<block_shape> largest_shape;
  std::uint32_t registers = 0;
  std::vector<instruction> body;  ///< empty if only declared; else it ends in a return
  std::vector<operand> operands;
  std::vector<std::uint32_t> targets;  ///< of branches, in `body`

  [[nodiscard]] std::span<const operand> results_of(const instruction& i) const {
    return std::span(operands).subspan(i.first, i.results);
  }
  [[nodiscard]] std::span<const operand> inputs_of(const instruction& i) const {
    return std::span(operands).subspan(i.first, i.count).subspan(i.results);
  }
  [[nodiscard]] std::span<const std::uint32_t> targets_of(const instruction& i) const {
    return std::span(targets).subspan(i.first_target, i.target_count);
  }
};

struct location {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t inlined_at = none;  ///< an earlier location
};

struct module {
  std::vector<variable> variables;
  std::vector<function> functions;
  std::vector<location> locations;
  std::map<std::uint32_t, std::string> files;
};

/// Throws `std::runtime_error`, with the line, for text that is not PTX or is past a limit.
module parse(std::string_view text);

}  // namespace onchip::cli::ptx
