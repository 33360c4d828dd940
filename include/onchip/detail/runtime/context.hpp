// The CUDA context that an owner was made in, and queries of the current device.
#pragma once

#include <onchip/detail/runtime/driver.hpp>
#include <onchip/detail/runtime/status.hpp>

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

}  // namespace onchip::detail
