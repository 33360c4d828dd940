// RAII events and streams, ordering between streams, and helpers for stream capture.
#pragma once

#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <utility>

namespace onchip::detail {

class event {
 public:
  explicit event(unsigned flags = cudaEventDisableTiming) : handle_(create(flags)) {}
  event(event&& other) noexcept
      : handle_(std::exchange(other.handle_, nullptr)), context_(other.context_) {}
  event& operator=(event&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(context_, other.context_);
    return *this;
  }
  ~event() {
    if (handle_ == nullptr || !context_.is_alive()) return;
    const context_scope scope(context_);
    (void)cudaEventDestroy(handle_);
  }

  [[nodiscard]] cudaEvent_t get() const { return handle_; }

 private:
  static cudaEvent_t create(unsigned flags) {
    cudaEvent_t handle = nullptr;
    check(cudaEventCreateWithFlags(&handle, flags), "create an event");
    return handle;
  }

  cudaEvent_t handle_;
  context context_;
};

/// A non-blocking stream: the legacy default stream does not synchronise with it.
class private_stream {
 public:
  private_stream() : handle_(create()) {}

  /// Creates the stream in the context of `other`, so that it uses the same SMs in a green context.
  explicit private_stream(cudaStream_t other) {
    const context_scope scope(context_of(other));
    handle_ = create();
  }

  private_stream(const private_stream&) = delete;
  private_stream& operator=(const private_stream&) = delete;
  ~private_stream() {
    if (!owned_ || !context_.is_alive()) return;
    const context_scope scope(context_);
    (void)cudaStreamDestroy(handle_);
  }

  [[nodiscard]] cudaStream_t get() const { return handle_; }

  /// Leaks the stream, which then lasts as long as its context.
  void disown() { owned_ = false; }

 private:
  static cudaStream_t create() {
    cudaStream_t handle = nullptr;
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream");
    return handle;
  }

  cudaStream_t handle_ = nullptr;
  context context_;
  bool owned_ = true;
};

/// Orders all later work on `waiting` after the work that is already enqueued on `awaited`.
inline void make_wait(cudaStream_t waiting, cudaStream_t awaited) {
  const event done;
  check(cudaEventRecord(done.get(), awaited), "mark a stream");
  check(cudaStreamWaitEvent(waiting, done.get(), 0), "wait for a stream");
}

/// Identifies the capture that `stream` is part of, or is 0 if there is none.
inline unsigned long long capture_id(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  check(cudaStreamGetCaptureInfo(stream, &status, &id), "query the stream");
  return status == cudaStreamCaptureStatusNone ? 0 : id + 1;
}

/// Identifies a stream, or is 0 during its capture, when CUDA forbids the query. A handle cannot
/// identify a stream: a new stream may reuse that of a destroyed one, and `cudaStreamPerThread`
/// names a different stream in each thread.
inline unsigned long long stream_id(cudaStream_t stream) {
  if (capture_id(stream) != 0) return 0;
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id), "identify the stream");
  return id + 1;
}

/// Puts this thread in relaxed capture mode for a scope. Otherwise a call such as `cudaMalloc`,
/// while any stream is being captured, fails and invalidates that capture.
class relaxed_capture {
 public:
  relaxed_capture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Blocks until all streams of the current context are idle. Tables and states use this to wait for
/// a stream from an earlier call, which the user may have destroyed since.
///
/// `cudaDeviceSynchronize` and `cuCtxRecordEvent` would invalidate a capture on any stream, in any
/// thread. `cudaFree` waits for the same work and keeps captures valid. `cudaGetLastError` reports
/// a failure.
inline void wait_for_device() noexcept {
  const relaxed_capture relaxed;
  void* memory = nullptr;
  if (cudaMalloc(&memory, 1) == cudaSuccess) {
    (void)cudaFree(memory);
  } else if (cudaGetLastError() == cudaErrorMemoryAllocation) {
    (void)cudaDeviceSynchronize();
  }
}

}  // namespace onchip::detail
