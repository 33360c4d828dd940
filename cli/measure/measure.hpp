// The command's only interface to CUDA. Behind it are microbenchmarks that check their own results:
// lookup throughput with the indices in registers, latency by pointer chasing, resource limits by
// bisection on real launches, and the overheads of launches and barriers.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "measure/profile.hpp"
#include "measure/rates.hpp"

namespace onchip::cli {

/// Makes a GPU current, by CUDA's numbers. Throws if there are GPUs but not this one.
void select_gpu(unsigned ordinal);

/// Why nothing can be measured, or an empty string if a GPU is ready.
std::string why_no_gpu();

std::string gpu_name();

/// `indices` holds whole warps. Every placement's results are checked before it is timed.
rates measure(table_shape table, const std::vector<std::uint32_t>& indices);

/// Receives the subject of the next experiment, and the fraction of the work that is done.
using probe_progress = std::function<void(const std::string& subject, double done)>;

/// Runs every experiment. Throws if one fails or gives a wrong result.
profile probe_gpu(const probe_progress& progress);

}  // namespace onchip::cli
