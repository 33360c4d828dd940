// A GPU's limits as plain data.
#pragma once

#include <cstddef>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/error.cuh>

namespace onchip {
namespace detail {

inline int current_ordinal() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find the current device");
  return ordinal;
}

/// One at a time: cudaGetDeviceProperties also reads slow ones, such as clock rates.
inline int attribute_of(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "query the device");
  return value;
}

/// The SMs that run a stream's kernels, which under a green context are fewer than the device has.
/// Asking takes half a microsecond, so each thread remembers the last answer.
inline unsigned sm_count_of(cudaStream_t stream) {
  static thread_local unsigned long long known_context = 0;
  static thread_local unsigned known_count = 0;
  CUcontext context = context_of(stream);
  const unsigned long long id = context_id(context);
  if (id == 0 || id != known_context) {
    const auto all =
        static_cast<unsigned>(attribute_of(current_ordinal(), cudaDevAttrMultiProcessorCount));
    const unsigned own = sms_in(context);
    known_count = own != 0 && own < all ? own : all;
    known_context = id;
  }
  return known_count;
}

}  // namespace detail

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
