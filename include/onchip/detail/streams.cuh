// Orders streams, and tells whether their work runs now or goes into a graph.
#pragma once

#include <onchip/error.cuh>

namespace onchip::detail {

class event {
 public:
  event() { check(cudaEventCreate(&handle_), "create an event"); }
  event(const event&) = delete;
  event& operator=(const event&) = delete;
  ~event() { (void)cudaEventDestroy(handle_); }

  [[nodiscard]] cudaEvent_t get() const { return handle_; }

 private:
  cudaEvent_t handle_ = nullptr;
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

}  // namespace onchip::detail
