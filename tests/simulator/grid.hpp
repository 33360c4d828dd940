// Runs a kernel's blocks, each resident one on an OS thread of its own.
#pragma once

#include <random>
#include <simulator.hpp>

namespace simulator {

/// Starts the blocks in random order, at most `resident` at a time, and gives them turns in random
/// order. One OS thread runs at a time, so `random` alone decides. Throws a `kernel_fault`.
void run_grid(const launch& request, unsigned resident, std::mt19937& random);

}  // namespace simulator
