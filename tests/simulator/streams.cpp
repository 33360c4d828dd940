// The simulated runtime's stream, event and graph functions.
#include <algorithm>

#include "kernel_run.hpp"
#include "machine.hpp"

struct CUgraph_st {
  std::vector<CUstream_st::work> recorded;
};

struct CUgraphExec_st : CUgraph_st {};

unsigned long long CUstream_st::next_id() {
  static unsigned long long last = 0;
  return ++last;
}

void CUstream_st::run_until(std::size_t count) {
  for (; finished < count; ++finished) {
    pending.front()();
    pending.pop_front();
  }
}

// A kernel usually advances by a few turns, and occasionally by many, as if the host had stalled.
void CUstream_st::run_flushed(std::mt19937& random) {
  while (finished < flushed) {
    auto* const kernel = pending.front().target<simulator::kernel_run>();
    if (kernel != nullptr && !kernel->advance(random() % (random() % 64 == 0 ? 256 : 4))) return;
    run_until(finished + 1);
  }
}

namespace simulator {

void interleave_with_kernels(const std::function<void()>& access) {
  call([&](machine& all, context&) {
    for (const auto& device : all.devices) {
      for (CUstream_st& stream : device->streams) stream.run_flushed(all.random);
    }
    access();
  });
}

CUstream_st& find_stream(context& here, cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return here.default_stream;
  if (handle == cudaStreamPerThread) {
    CUstream_st*& own = here.per_thread_streams[std::this_thread::get_id()];
    return *(own != nullptr ? own : own = &here.streams.emplace_back());
  }
  require(std::ranges::any_of(here.streams, [&](auto& one) { return &one == handle; }) &&
              !handle->destroyed,
          cudaErrorInvalidResourceHandle);
  return *handle;
}

void submit(context& here, cudaStream_t handle, CUstream_st::work work) {
  CUstream_st& stream = find_stream(here, handle);
  if (stream.capturing) {
    stream.capturing->recorded.push_back(std::move(work));
    return;
  }
  // The default stream and the blocking streams each wait for the other's earlier work.
  if (&stream == &here.default_stream) {
    for (CUstream_st& other : here.streams) {
      if (other.blocking) other.run_until(other.submitted());
    }
  } else if (stream.blocking) {
    here.default_stream.run_until(here.default_stream.submitted());
  }
  stream.pending.push_back(std::move(work));
}

static thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

void forbid_unless_relaxed(context& here) {
  if (capture_mode != cudaStreamCaptureModeRelaxed) forbid_during_capture(here);
}

void forbid_during_capture(context& here) {
  bool capturing = false;
  for (CUstream_st& stream : here.streams) {
    if (!stream.capturing) continue;
    stream.capturing->valid = false;
    capturing = true;
  }
  require(!capturing, cudaErrorStreamCaptureUnsupported);
}

void finish_all(machine& all, context& here) {
  std::vector<CUstream_st*> order{&here.default_stream};
  for (CUstream_st& stream : here.streams) order.push_back(&stream);
  std::shuffle(order.begin(), order.end(), all.random);
  for (CUstream_st* stream : order) stream->run_until(stream->submitted());
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaDeviceSynchronize() {
  return call([](machine& all, context& here) {
    forbid_during_capture(here);
    finish_all(all, here);
    report_fault(here);
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* pStream, unsigned flags) {
  return call([&](machine&, context& here) {
    *pStream = &here.streams.emplace_back();
    (*pStream)->blocking = flags != cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* pStream) {
  return cudaStreamCreateWithFlags(pStream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([&](machine&, context& here) { find_stream(here, stream).destroyed = true; });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return call([&](machine&, context& here) {
    CUstream_st& found = find_stream(here, stream);
    if (found.capturing) forbid_during_capture(here);
    submit(here, stream, [] {});
    found.run_until(found.submitted());
    report_fault(here);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t stream) {
  bool busy = false;
  const cudaError_t status = call([&](machine& all, context& here) {
    forbid_unless_relaxed(here);
    CUstream_st& found = find_stream(here, stream);
    found.flushed = found.submitted();
    found.run_flushed(all.random);
    report_fault(here);
    busy = !found.pending.empty();
  });
  return busy ? cudaErrorNotReady : status;
}

cudaError_t cudaStreamGetId(cudaStream_t hStream, unsigned long long* streamId) {
  return call([&](machine&, context& here) {
    const CUstream_st& found = find_stream(here, hStream);
    if (found.capturing) forbid_during_capture(here);
    *streamId = found.id;
  });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return call([&](machine&, context& here) {
    auto made = std::make_unique<CUevent_st>();
    *event = made.get();
    here.events[*event] = std::move(made);
  });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([&](machine& all, context&) {
    const auto erases = [&](const auto& device) { return device->events.erase(event) == 1; };
    require(std::ranges::any_of(all.devices, erases), cudaErrorInvalidResourceHandle);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return call([&](machine&, context& here) {
    CUstream_st& found = find_stream(here, stream);
    require(!found.capturing, cudaErrorNotSupported);  // simulated graphs are linear, with no forks
    submit(here, stream,
           [reached = event->reached] { *reached = std::chrono::steady_clock::now(); });
    event->stream = &found;
    event->position = found.submitted();
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return call([&](machine&, context& here) {
    submit(here, stream, [snapshot = *event] { snapshot.wait(); });
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  return call([&](machine&, context& here) {
    event->wait();
    report_fault(here);
  });
}

// One query in four, at random, runs the work that precedes the event.
cudaError_t cudaEventQuery(cudaEvent_t event) {
  bool reached = true;
  const cudaError_t status = call([&](machine& all, context& here) {
    forbid_unless_relaxed(here);
    if (all.random() % 4 == 0) event->wait();
    report_fault(here);
    reached = event->stream == nullptr || event->stream->finished >= event->position;
  });
  return reached ? status : cudaErrorNotReady;
}

cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t start, cudaEvent_t end) {
  *ms = std::chrono::duration<float, std::milli>(*end->reached - *start->reached).count();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return call([&](machine& all, context& here) {
    CUstream_st& found = find_stream(here, stream);
    require(&found != &here.default_stream, cudaErrorStreamCaptureUnsupported);
    found.capturing = CUstream_st::capture{++all.last_id, {}};
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* pGraph) {
  return call([&](machine&, context& here) {
    const auto ended = std::exchange(find_stream(here, stream).capturing, std::nullopt);
    if (!ended || !ended->valid) throw failure{cudaErrorStreamCaptureInvalidated};
    *pGraph = new CUgraph_st{ended->recorded};
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream,
                                     cudaStreamCaptureStatus* captureStatus_out,
                                     unsigned long long* id_out, cudaGraph_t* /*graph*/,
                                     const cudaGraphNode_t** /*nodes*/,
#if CUDART_VERSION >= 13000
                                     const cudaGraphEdgeData** /*edges*/,
#endif
                                     size_t* /*count*/) {
  return call([&](machine&, context& here) {
    const auto& capture = find_stream(here, stream).capturing;
    *captureStatus_out = capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
    if (capture) *id_out = capture->id;
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* pCaptureStatus) {
  unsigned long long id = 0;
  return cudaStreamGetCaptureInfo(stream, pCaptureStatus, &id);
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* pGraphExec, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *pGraphExec = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
  return call([&](machine&, context& here) {
    for (const CUstream_st::work& work : graphExec->recorded) submit(here, stream, work);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
  delete graphExec;
  return cudaSuccess;
}
