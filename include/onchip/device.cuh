// A GPU's limits as plain data.
#pragma once

#include <cstddef>
#include <onchip/error.cuh>

namespace onchip {
namespace detail {

inline int current_ordinal() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find the current device");
  return ordinal;
}

/// Makes a device current for a while. A failure stays for cudaGetLastError.
class on_device {
 public:
  explicit on_device(int ordinal) noexcept : wanted_(ordinal), before_(ordinal) {
    (void)cudaGetDevice(&before_);
    if (before_ != wanted_) (void)cudaSetDevice(wanted_);
  }
  on_device(const on_device&) = delete;
  on_device& operator=(const on_device&) = delete;
  ~on_device() {
    if (before_ != wanted_) (void)cudaSetDevice(before_);
  }

 private:
  int wanted_;
  int before_;
};

/// One at a time: cudaGetDeviceProperties also reads slow ones, such as clock rates.
inline int attribute_of(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "query the device");
  return value;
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
};

}  // namespace onchip
