// The state behind the simulated runtime: devices, their contexts, streams and memory.
#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <simulator.hpp>
#include <span>
#include <string>
#include <thread>
#include <vector>

/// A stream runs its work as late as CUDA allows: only when something waits for it. Code that
/// relies on an ordering which it never requested therefore fails.
struct CUstream_st {
  using work = std::function<void()>;

  struct capture {
    unsigned long long id;
    std::vector<work> recorded;
    bool valid = true;
  };

  unsigned long long id = next_id();
  bool blocking = true;  ///< ordered with the default stream
  bool destroyed = false;
  std::deque<work> pending;
  std::size_t finished = 0;
  std::size_t flushed =
      0;  ///< this many items were queried, and may run concurrently with the host
  std::optional<capture> capturing;

  [[nodiscard]] std::size_t submitted() const { return finished + pending.size(); }
  void run_until(std::size_t count);
  void run_flushed(std::mt19937& random);
  static unsigned long long next_id();
};

struct CUevent_st {
  using time = std::chrono::steady_clock::time_point;

  CUstream_st* stream = nullptr;  // where it was last recorded
  std::size_t position = 0;
  std::shared_ptr<time> reached = std::make_shared<time>();

  void wait() const {
    if (stream != nullptr) stream->run_until(position);
  }
};

namespace simulator {

struct model {
  int compute_capability;
  int max_threads_per_sm;
  int max_blocks_per_sm;
  int shared_bytes_per_sm;
  int reserved_bytes_per_block;

  /// Small, so that a full wave runs quickly, and odd, so that it divides no size by chance.
  static constexpr int sm_count = 3;

  /// Far below any GPU's, so that a test can exceed it.
  static constexpr int max_texels = 1 << 16;
  static constexpr int texture_alignment = 512;

  [[nodiscard]] int shared_bytes_per_block() const {
    return shared_bytes_per_sm - reserved_bytes_per_block;
  }
};

struct allocation {
  std::size_t bytes;
  cudaMemoryType type;
  std::shared_ptr<void> memory;
  bool captured = false;
};

/// All that `cudaDeviceReset` discards.
struct context {
  model gpu;
  unsigned long long id;
  std::string fault{};
  bool has_memory_pools = true;
  std::map<const void*, std::span<std::byte>> symbols{};  ///< keyed by host shadow
  std::map<const void*, std::optional<int>> functions{};  ///< each kernel's opt-in, in bytes
  std::map<const void*, allocation> allocations{};
  std::map<cudaTextureObject_t, std::unique_ptr<cudaResourceDesc>> textures{};
  std::map<cudaEvent_t, std::unique_ptr<CUevent_st>> events{};
  std::deque<CUstream_st> streams{};
  std::map<std::thread::id, CUstream_st*> per_thread_streams{};
  CUstream_st default_stream{};
};

struct machine {
  std::vector<std::unique_ptr<context>> devices;
  std::map<const void*, std::optional<kernel_traits>> kernels;
  std::mt19937 random;
  unsigned long long last_id = 0;  ///< of contexts and captures
};

/// What a runtime call throws to return `code`.
struct failure {
  cudaError_t code;
};

inline void require(bool holds, cudaError_t otherwise = cudaErrorInvalidValue) {
  if (!holds) throw failure{otherwise};
}

/// Does one runtime call under the machine's lock, and keeps its failure for `cudaGetLastError`.
cudaError_t call(const std::function<void(machine&, context&)>& body);

// The caller of the following functions must hold the machine's lock.

CUstream_st& find_stream(context& here, cudaStream_t handle);
void submit(context& here, cudaStream_t handle, CUstream_st::work work);

/// Fails, and invalidates the capture, if any stream is being captured.
void forbid_during_capture(context& here);

/// Like `forbid_during_capture`, unless this thread is in `cudaStreamCaptureModeRelaxed`.
void forbid_unless_relaxed(context& here);

/// Runs all streams to their ends, in random order.
void finish_all(machine& all, context& here);

inline void report_fault(const context& here) {
  require(here.fault.empty(), cudaErrorLaunchFailure);
}

}  // namespace simulator
