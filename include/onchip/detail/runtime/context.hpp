// The CUDA context that an owner was made in.
#pragma once

#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// The context that is current when it is constructed, so make it after the first call to CUDA.
class context {
 public:
  [[nodiscard]] CUcontext handle() const { return handle_; }

  /// False after `cudaDeviceReset`, which has freed all that the context had. Its addresses and
  /// handles may by now belong to someone else.
  [[nodiscard]] bool is_alive() const { return id_ != 0 && context_id(handle_) == id_; }

 private:
  CUcontext handle_ = current_context();
  unsigned long long id_ = context_id(handle_);
};

/// Makes a context current for a while. Going back with `cudaSetDevice` would create a context on
/// device 0 for a thread that had none.
class context_scope {
 public:
  explicit context_scope(CUcontext wanted) noexcept : switches_(wanted != before_) {
    if (switches_) set_context(wanted);
  }
  explicit context_scope(const context& wanted) noexcept : context_scope(wanted.handle()) {}
  context_scope(const context_scope&) = delete;
  context_scope& operator=(const context_scope&) = delete;
  ~context_scope() {
    if (switches_) set_context(before_);
  }

 private:
  CUcontext before_ = current_context();
  bool switches_;
};

}  // namespace onchip::detail
