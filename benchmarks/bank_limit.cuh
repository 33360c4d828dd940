// A lower bound on the time of lookups: every bank of every SM serves one in each cycle, at the
// highest clock rate.
#pragma once

#include <onchip/detail/shared/banks.cuh>
#include <onchip/device.cuh>

#include "cases.hpp"

namespace onchip::benchmarks {

inline timing at_bank_limit(double lookups) {
  const int kilohertz = detail::attribute_of(detail::current_ordinal(), cudaDevAttrClockRate);
  return {"bank-limit",
          lookups / detail::bank_count / device::current().sm_count / kilohertz / 1e3};
}

}  // namespace onchip::benchmarks
