// Orders the fills of a table (writes of its entries) with kernels that read it on other streams.
#pragma once

#include <atomic>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>

namespace onchip::detail {

/// Counts the updates of all `constant_table`s, whose symbols a resident kernel may read by name.
inline std::atomic<unsigned long long> symbol_fills{0};

/// Each table owns one `table_sync` on the heap. Its views and the results of `in<Place>()` point
/// to it.
///
/// A launch on the stream of the last fill needs no synchronisation. A launch on another stream
/// waits for the fill's event, and makes the next fill wait for the whole device. Recording an
/// event after each launch would avoid that wait, but would slow every launch.
class table_sync {
 public:
  explicit table_sync(cudaStream_t stream) : stream_(stream), stream_id_(stream_id(stream)) {}

  /// Call this before enqueueing a kernel that reads the table. Concurrent calls are safe.
  void before_read(cudaStream_t stream) const {
    const unsigned long long id = stream_id(stream);
    if (id == 0) {
      // The stream is being captured. A graph cannot wait for an event from outside its capture, so
      // the host waits.
      const relaxed_capture relaxed;
      if (stream != stream_) check(cudaEventSynchronize(filled_.get()), "wait for a table");
    } else if (id != stream_id_) {
      wait_for_fill(stream);
      read_on_other_stream_ = true;
    }
  }

  void wait_for_fill(cudaStream_t stream) const {
    check(cudaStreamWaitEvent(stream, filled_.get(), 0), "wait for a table");
  }

  /// Call this before enqueueing a fill. It blocks until no other stream can be reading the table.
  /// During stream capture, when `stream_id` is 0, it records the capture and does not wait.
  void begin_fill(cudaStream_t stream) {
    const unsigned long long id = stream_id(stream);
    ++fills_;
    if (id == 0) {
      capture_ = capture_id(stream);
      return;
    }
    if (read_on_other_stream_.exchange(false) || id != stream_id_) wait_for_device();
    stream_ = stream;
    stream_id_ = id;
  }

  void end_fill(cudaStream_t stream) {
    if (capture_id(stream) != 0) return;
    check(cudaEventRecord(filled_.get(), stream), "mark a table as filled");
  }

  [[nodiscard]] unsigned long long fills() const { return fills_; }

  /// The id of the last stream capture that recorded a fill, or 0. Launches of that graph change
  /// the table, and `fills` does not count them.
  [[nodiscard]] unsigned long long capture() const { return capture_; }

 private:
  cudaStream_t stream_;  // only compared, since the stream may have been destroyed
  unsigned long long stream_id_;
  event filled_;
  unsigned long long capture_ = 0;
  std::atomic<unsigned long long> fills_{0};
  mutable std::atomic<bool> read_on_other_stream_{false};
};

}  // namespace onchip::detail
