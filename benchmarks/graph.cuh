// The baseline of a chain: ordinary kernels in a CUDA graph.
#pragma once

#include <memory>

#include "device_array.cuh"

namespace onchip::benchmarks {

/// Captures what `record` enqueues, and returns a function that replays it.
template <class Record>
auto graph_of(cudaStream_t stream, Record record) {
  cuda_check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  record();
  cudaGraph_t captured = nullptr;
  cuda_check(cudaStreamEndCapture(stream, &captured));
  cudaGraphExec_t made = nullptr;
  cuda_check(cudaGraphInstantiate(&made, captured, 0));
  cuda_check(cudaGraphDestroy(captured));
  return [stream, graph = std::shared_ptr<CUgraphExec_st>(made, cudaGraphExecDestroy)] {
    cuda_check(cudaGraphLaunch(graph.get(), stream));
  };
}

}  // namespace onchip::benchmarks
