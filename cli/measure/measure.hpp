// Times lookups on the current GPU. This is all that the rest of the tool knows of CUDA.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "measure/rates.hpp"

namespace onchip::cli {

/// Why nothing can be measured, or an empty string if a GPU is ready.
std::string why_no_gpu();

/// `indices` holds whole warps. Every placement's results are checked before it is timed.
rates measure(table_shape table, const std::vector<std::uint32_t>& indices);

}  // namespace onchip::cli
