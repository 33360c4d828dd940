// Orders the fills of a table with the kernels that read it on other streams.
#pragma once

#include <atomic>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/error.cuh>

namespace onchip::detail {

/// The fills of all `constant_table`s, whose symbols a resident kernel may read by name.
inline std::atomic<unsigned long long> symbol_fills{0};

/// A table has one on the heap, and its views and placed tables point to it.
///
/// A launch on the stream of the last fill does nothing here. One on another stream waits for an
/// event, and makes the next fill wait for the device. Recording an event after each launch would
/// spare that wait, but at a cost to every launch.
class table_sync {
 public:
  explicit table_sync(cudaStream_t stream) : stream_(stream), stream_id_(stream_id(stream)) {}

  /// Before a kernel that reads the table is enqueued on `stream`. Any threads may call it at once.
  void before_read(cudaStream_t stream) const {
    const unsigned long long id = stream_id(stream);
    if (id == 0) {
      // A graph cannot wait for an event from outside its capture, so the host waits.
      const relaxed_capture allowed;
      if (stream != stream_) check(cudaEventSynchronize(filled_.get()), "wait for a table");
    } else if (id != stream_id_) {
      wait_for_fill(stream);
      read_elsewhere_ = true;
    }
  }

  void wait_for_fill(cudaStream_t stream) const {
    check(cudaStreamWaitEvent(stream, filled_.get(), 0), "wait for a table");
  }

  /// Before a fill is enqueued on `stream`. Returns once no other stream can be reading the table.
  void begin_fill(cudaStream_t stream) {
    const unsigned long long id = stream_id(stream);
    ++fills_;
    if (id == 0) {
      capture_ = capture_id(stream);
      return;
    }
    if (read_elsewhere_.exchange(false) || id != stream_id_) wait_for_device();
    stream_ = stream;
    stream_id_ = id;
  }

  void end_fill(cudaStream_t stream) {
    if (capture_id(stream) != 0) return;
    check(cudaEventRecord(filled_.get(), stream), "mark a table as filled");
  }

  [[nodiscard]] unsigned long long fills() const { return fills_; }

  /// The last capture that holds a fill, or 0. Its replays change the table unseen.
  [[nodiscard]] unsigned long long capture() const { return capture_; }

 private:
  cudaStream_t stream_;  // only for comparing, since it may have been destroyed
  unsigned long long stream_id_;
  event filled_;
  unsigned long long capture_ = 0;
  std::atomic<unsigned long long> fills_{0};
  mutable std::atomic<bool> read_elsewhere_{false};
};

}  // namespace onchip::detail
