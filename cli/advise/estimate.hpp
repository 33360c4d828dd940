// Predicts each placement's rate from the counts of a stream, with no GPU.
#pragma once

#include "advise/survey.hpp"
#include "measure/rates.hpp"

namespace onchip::cli {

/// For the H100 whose rates are in h100.json.
rates estimate(table_shape table, const index_counts& counts);

}  // namespace onchip::cli
