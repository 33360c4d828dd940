// The bandwidth baseline: a device copy whose reads and writes total a given number of bytes.
#pragma once

#include <memory>
#include <onchip/detail/runtime/stopwatch.hpp>

#include "device_array.cuh"
#include "timing.hpp"

namespace onchip::benchmarks {

inline contender plain_copy(std::size_t bytes, const detail::stopwatch& watch,
                            cudaStream_t stream) {
  const auto from = std::make_shared<device_array<char>>(bytes / 2);
  const auto to = std::make_shared<device_array<char>>(bytes / 2);
  return {"copy", [=, &watch] {
            return watch.seconds([&] {
              cuda_check(cudaMemcpyAsync(to->data(), from->data(), bytes / 2,
                                         cudaMemcpyDeviceToDevice, stream));
            });
          }};
}

}  // namespace onchip::benchmarks
