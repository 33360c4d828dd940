// The few services of the CUDA runtime that the package needs beside its kernels.
#include <memory>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/table/upload.hpp>
#include <onchip/device.cuh>

#include "interface.hpp"

namespace onchip::python {

struct query_call : queue {
  long long* result;
};

struct upload_call : queue {
  void* to;  // its size is a multiple of 16 bytes
  const void* from;
  std::size_t bytes;
};

struct marker : owned {
  detail::event reached{cudaEventDisableTiming | cudaEventBlockingSync};
};

struct mark_call : queue {
  owned** result;
};

struct wait_call : queue {
  const marker* mark;
};

ONCHIP_EXPORT const char* onchip_error_text() { return error_text.c_str(); }

ONCHIP_EXPORT void onchip_destroy(owned* object) { delete object; }

ONCHIP_EXPORT cudaError_t onchip_architecture(const query_call* call) {
  return guarded(*call, [&] { *call->result = device::current().compute_capability; });
}

ONCHIP_EXPORT cudaError_t onchip_is_capturing(const query_call* call) {
  return guarded(*call, [&] { *call->result = detail::capture_id(call->stream) != 0 ? 1 : 0; });
}

/// Reads the host's values before it returns, also during capture, and does not wait.
ONCHIP_EXPORT cudaError_t onchip_upload(const upload_call* call) {
  return guarded(*call, [&] {
    detail::upload<dynamic_extent>(call->to, call->from, call->bytes, call->stream);
  });
}

ONCHIP_EXPORT cudaError_t onchip_mark(const mark_call* call) {
  return guarded(*call, [&] {
    auto mark = std::make_unique<marker>();
    detail::check(cudaEventRecord(mark->reached.get(), call->stream), "mark the stream");
    *call->result = mark.release();
  });
}

/// Sleeps until the stream has reached the mark, without invalidating another thread's capture.
ONCHIP_EXPORT cudaError_t onchip_wait(const wait_call* call) {
  return guarded(*call, [&] {
    const detail::relaxed_capture relaxed;
    detail::check(cudaEventSynchronize(call->mark->reached.get()), "wait for the stream");
  });
}

}  // namespace onchip::python
