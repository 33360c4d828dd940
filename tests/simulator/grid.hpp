// Runs a kernel's blocks, each resident one on an OS thread of its own.
#pragma once

#include <memory>
#include <random>
#include <simulator.hpp>

namespace simulator {

class running_grid {
 public:
  virtual ~running_grid() = default;

  /// Runs up to `turns` turns, and returns whether the kernel has ended. Throws a `kernel_fault`.
  virtual bool run(std::size_t turns) = 0;
};

/// Starts the blocks in random order, at most `resident` at a time, and gives them turns in random
/// order. One OS thread runs at a time, so `random` alone determines the schedule. Only one grid
/// may exist at a time.
std::unique_ptr<running_grid> start_grid(const launch& request, unsigned resident,
                                         std::mt19937& random);

}  // namespace simulator
