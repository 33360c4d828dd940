// What the functions of the Python package's library share. Each has C linkage, takes one struct of
// 64-bit members, which Python packs in one step, and returns a `cudaError_t`. Python has checked
// the arguments, made the arrays dense, and converted them to the types that are listed here.
#pragma once

#include <cstddef>
#include <cuda/std/span>
#include <exception>
#include <new>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/runtime/context.hpp>
#include <onchip/table_view.cuh>
#include <string>
#include <type_traits>

#define ONCHIP_EXPORT extern "C" __attribute__((visibility("default")))

namespace onchip::python {

/// The start of every call's struct.
struct queue {
  long long device;
  cudaStream_t stream;
};

/// The base of whatever Python holds a pointer to, and frees with `onchip_destroy`.
struct owned {
  virtual ~owned() = default;
};

/// The letter of NumPy's kind, times 256, plus the size in bytes.
template <class T>
inline constexpr long long type_code = (std::is_floating_point_v<T> ? 'f'
                                        : std::is_signed_v<T>       ? 'i'
                                                                    : 'u') *
                                           256LL +
                                       static_cast<long long>(sizeof(T));

struct dense_array {
  void* data;
  std::size_t size;
  long long type;  // a `type_code`, or 0 for an array that was not given

  template <class T>
  [[nodiscard]] cuda::std::span<T> as() const {
    return {static_cast<T*>(data), size};
  }

  /// Unlike a view's constructor, this does not ask the driver about the address, which is slow.
  template <class T>
  [[nodiscard]] table_view<T> as_table() const {
    const unsigned entries = detail::checked_size(size, 0, detail::max_entries, "a table's size");
    return detail::view_access::make<T, dynamic_extent>(data, entries, nullptr);
  }
};

/// Calls `action(T{})` with the one of `Ts` that has that code.
template <class... Ts, class Action>
void with_type(long long code, const Action& action) {
  if (!((code == type_code<Ts> && (action(Ts{}), true)) || ...)) {
    throw error(cudaErrorNotSupported, detail::text("no kernel takes the type ", code));
  }
}

/// The message of this thread's last failure.
inline thread_local std::string error_text;

/// Makes a device current for a scope, and then restores the thread's context, if it had one.
class device_scope {
 public:
  explicit device_scope(int ordinal) {
    CUcontext before = detail::current_context();
    if (before != nullptr && detail::current_ordinal() == ordinal) return;
    detail::check(cudaSetDevice(ordinal), "select the device");
    restored_ = before;
  }
  device_scope(const device_scope&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  ~device_scope() {
    if (restored_ != nullptr) detail::set_context(restored_);
  }

 private:
  CUcontext restored_ = nullptr;
};

/// Calls `work()` on the queue's device, and turns an exception into a code and `error_text`.
template <class Work>
cudaError_t guarded(const queue& on, const Work& work) noexcept {
  try {
    const device_scope scope(static_cast<int>(on.device));
    work();
    return cudaSuccess;
  } catch (const error& problem) {
    error_text = problem.what();
    (void)cudaGetLastError();  // it has been reported
    return problem.code();
  } catch (const std::bad_alloc&) {
    error_text = "the host has no more memory";
    return cudaErrorMemoryAllocation;
  } catch (const std::exception& problem) {
    error_text = problem.what();
    return cudaErrorUnknown;
  }
}

}  // namespace onchip::python
