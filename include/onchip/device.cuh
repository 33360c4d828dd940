// A GPU's limits as plain data.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/error.cuh>

namespace onchip {
/// Query a GPU's limits, or fill them in by hand to plan for a GPU that is not installed.
struct device {
  int compute_capability;  ///< 90 for sm_90
  int sm_count;
  int max_threads_per_sm;
  int max_blocks_per_sm;
  std::size_t shared_bytes_per_sm;
  std::size_t shared_bytes_per_block;    ///< static and dynamic together, after opting in
  std::size_t reserved_bytes_per_block;  ///< what CUDA reserves for each block in addition

  [[nodiscard]] static device query(int ordinal) {
    const auto get = [ordinal](cudaDeviceAttr which) {
      return detail::attribute_of(ordinal, which);
    };
    return {get(cudaDevAttrComputeCapabilityMajor) * 10 + get(cudaDevAttrComputeCapabilityMinor),
            get(cudaDevAttrMultiProcessorCount),
            get(cudaDevAttrMaxThreadsPerMultiProcessor),
            get(cudaDevAttrMaxBlocksPerMultiprocessor),
            static_cast<std::size_t>(get(cudaDevAttrMaxSharedMemoryPerMultiprocessor)),
            static_cast<std::size_t>(get(cudaDevAttrMaxSharedMemoryPerBlockOptin)),
            static_cast<std::size_t>(get(cudaDevAttrReservedSharedMemoryPerBlock))};
  }

  [[nodiscard]] static device current() { return query(detail::current_ordinal()); }

  /// The current device, but `sm_count` counts only the SMs that `stream` can use.
  [[nodiscard]] static device of(stream_ref stream) {
    device limits = current();
    limits.sm_count = static_cast<int>(detail::sm_count_of(stream));
    return limits;
  }
};

}  // namespace onchip
