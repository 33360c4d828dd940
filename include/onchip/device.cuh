// A GPU's limits as plain data.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/error.cuh>

namespace onchip {
/// Fill one in by hand to plan for a GPU that is not there.
struct device {
  int compute_capability;  ///< 90 for sm_90
  int sm_count;
  int max_threads_per_sm;
  int max_blocks_per_sm;
  std::size_t shared_bytes_per_sm;
  std::size_t shared_bytes_per_block;    ///< static and dynamic together, after opting in
  std::size_t reserved_bytes_per_block;  ///< what the system takes on top of that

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

  /// The current device, with as many SMs as run the kernels of `stream`.
  [[nodiscard]] static device of(cudaStream_t stream) {
    device limits = current();
    limits.sm_count = static_cast<int>(detail::sm_count_of(stream));
    return limits;
  }
};

}  // namespace onchip
