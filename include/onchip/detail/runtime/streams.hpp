// Orders streams, and tells whether their work runs now or goes into a graph.
#pragma once

#include <onchip/detail/runtime/context.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/error.cuh>
#include <utility>

namespace onchip::detail {

class event {
 public:
  explicit event(unsigned flags = cudaEventDisableTiming) : handle_(create(flags)) {}
  event(event&& other) noexcept
      : handle_(std::exchange(other.handle_, nullptr)), home_(other.home_) {}
  event& operator=(event&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(home_, other.home_);
    return *this;
  }
  ~event() {
    if (handle_ == nullptr || !home_.is_alive()) return;
    const context_scope there(home_);
    (void)cudaEventDestroy(handle_);
  }

  [[nodiscard]] cudaEvent_t get() const { return handle_; }

 private:
  static cudaEvent_t create(unsigned flags) {
    cudaEvent_t made = nullptr;
    check(cudaEventCreateWithFlags(&made, flags), "create an event");
    return made;
  }

  cudaEvent_t handle_;
  context home_;
};

/// One that the legacy default stream does not wait for.
class private_stream {
 public:
  private_stream() : handle_(create()) {}

  /// On the same SMs as `other`, which may be a stream of a green context.
  explicit private_stream(cudaStream_t other) {
    const context_scope there(context_of(other));
    handle_ = create();
  }

  private_stream(const private_stream&) = delete;
  private_stream& operator=(const private_stream&) = delete;
  ~private_stream() {
    if (!owned_ || !home_.is_alive()) return;
    const context_scope there(home_);
    (void)cudaStreamDestroy(handle_);
  }

  [[nodiscard]] cudaStream_t get() const { return handle_; }

  /// It then lasts as long as its context.
  void disown() { owned_ = false; }

 private:
  static cudaStream_t create() {
    cudaStream_t made = nullptr;
    check(cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking), "create a stream");
    return made;
  }

  cudaStream_t handle_ = nullptr;
  context home_;
  bool owned_ = true;
};

/// What `waiting` is given from now on runs after all that `awaited` has been given so far.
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

/// Identifies a stream, or is 0 while it is being captured, when CUDA forbids the question. A
/// handle would not do: a new stream may get that of a destroyed one, and `cudaStreamPerThread`
/// names another stream in each thread.
inline unsigned long long stream_id(cudaStream_t stream) {
  if (capture_id(stream) != 0) return 0;
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id), "identify the stream");
  return id + 1;
}

/// CUDA forbids some calls while any stream is being captured, in case they were meant for the
/// graph, and spoils the capture. This lets the thread make those that were not.
class relaxed_capture {
 public:
  relaxed_capture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }
  relaxed_capture(const relaxed_capture&) = delete;
  relaxed_capture& operator=(const relaxed_capture&) = delete;
  ~relaxed_capture() { (void)cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// Blocks until all streams of the current context are idle. This is how an owner waits for a
/// stream that it was given in an earlier call, and that may have been destroyed since.
///
/// `cudaDeviceSynchronize` would invalidate a capture on any stream, in any thread. `cudaFree`
/// waits for the same work and leaves captures alone. A failure stays for cudaGetLastError.
inline void wait_for_device() noexcept {
  const relaxed_capture allowed;
  void* memory = nullptr;
  if (cudaMalloc(&memory, 1) == cudaSuccess) {
    (void)cudaFree(memory);
  } else if (cudaGetLastError() == cudaErrorMemoryAllocation) {
    (void)cudaDeviceSynchronize();
  }
}

}  // namespace onchip::detail
