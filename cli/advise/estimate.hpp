// Predicts each placement's rate from the counts of a stream, with no GPU.
#pragma once

#include "advise/survey.hpp"
#include "measure/rates.hpp"
#include "probe/unit_rates.hpp"

namespace onchip::cli {

rates estimate(const unit_rates& units, table_shape table, const index_counts& counts);

}  // namespace onchip::cli
