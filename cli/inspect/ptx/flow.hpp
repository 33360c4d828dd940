// The control-flow graph of a function, with its loops and live registers.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "inspect/ptx/syntax.hpp"

namespace onchip::cli::ptx {

/// Thrown if one function is past a limit. The others can still be analysed.
struct too_complex : std::runtime_error {
  using runtime_error::runtime_error;
};

/// A basic block. Blocks are in a reverse postorder in which each loop is one range. A loop's last
/// block is its latch, an empty block that collects all back edges and alone leads to the header.
struct block {
  std::uint32_t begin = 0;  ///< in `function::body`
  std::uint32_t end = 0;
  std::vector<std::uint32_t> next;  ///< a branch's targets, then the block that it falls into
  std::vector<std::uint32_t> live;  ///< registers that may be read before they are written
  std::uint32_t loop = none;        ///< the header of the innermost loop that holds this block
  std::uint32_t depth = 0;          ///< how many loops hold it

  // Only a loop header has these.
  std::uint32_t latch = none;
  std::uint32_t loop_size = 0;  ///< in instructions

  [[nodiscard]] bool is_latch() const { return begin == end; }
};

/// The reachable blocks of a function that has a body. The first is the entry.
std::vector<block> control_flow(const function& code);

}  // namespace onchip::cli::ptx
