// Tells whether work given to a stream runs now or goes into a graph.
#pragma once

#include <onchip/error.cuh>

namespace onchip::detail {

/// Identifies the capture that `stream` is part of, or is 0 if there is none.
inline unsigned long long capture_id(cudaStream_t stream) {
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long id = 0;
  check(cudaStreamGetCaptureInfo(stream, &status, &id), "query the stream");
  return status == cudaStreamCaptureStatusNone ? 0 : id + 1;
}

}  // namespace onchip::detail
