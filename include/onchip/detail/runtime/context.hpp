// Tracks the CUDA context that a resource was created in, and queries the current device.
#pragma once

#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>

namespace onchip::detail {

/// Records the current context. Construct it after a CUDA call, which ensures that there is one.
class context {
 public:
  [[nodiscard]] CUcontext handle() const { return handle_; }

  /// False after `cudaDeviceReset`, which frees all of the context's resources. Their addresses and
  /// handles may since have been reused, and must not be freed again.
  [[nodiscard]] bool is_alive() const { return id_ != 0 && context_id(handle_) == id_; }

 private:
  CUcontext handle_ = current_context();
  unsigned long long id_ = context_id(handle_);
};

/// Makes a context current for a scope. Restoring the previous one with `cudaSetDevice` would
/// create a context on device 0 for a thread that had none.
class context_scope {
 public:
  explicit context_scope(CUcontext wanted) noexcept : switches_(wanted != previous_) {
    if (switches_) set_context(wanted);
  }
  explicit context_scope(const context& wanted) noexcept : context_scope(wanted.handle()) {}
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope() {
    if (switches_) set_context(previous_);
  }

 private:
  CUcontext previous_ = current_context();
  bool switches_;
};

inline int current_ordinal() {
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "find the current device");
  return ordinal;
}

/// Reads one attribute. `cudaGetDeviceProperties` would also read slow ones, such as clock rates.
inline int attribute_of(int ordinal, cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, ordinal), "query the device");
  return value;
}

/// The SMs that run a stream's kernels, which under a green context are fewer than the device has.
/// The query takes half a microsecond, so each thread caches the last result.
inline unsigned sm_count_of(cudaStream_t stream) {
  static thread_local unsigned long long cached_context = 0;
  static thread_local unsigned cached_count = 0;
  CUcontext context = context_of(stream);
  const unsigned long long id = context_id(context);
  if (id == 0 || id != cached_context) {
    const auto all =
        static_cast<unsigned>(attribute_of(current_ordinal(), cudaDevAttrMultiProcessorCount));
    const unsigned own = sms_in(context);
    cached_count = own != 0 && own < all ? own : all;
    cached_context = id;
  }
  return cached_count;
}

}  // namespace onchip::detail
