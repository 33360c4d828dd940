// The CUDA resources that all launches of one resident kernel share: a stream and the buffers.
#pragma once

#include <cstring>
#include <functional>
#include <onchip/detail/chain/state_storage.hpp>
#include <onchip/detail/grid/message_memory.hpp>
#include <onchip/detail/resident/protocol.cuh>
#include <onchip/detail/runtime/mapped_memory.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/shared/table_sync.hpp>
#include <vector>

namespace onchip::detail {

/// The most bytes that one read or write command moves; a write is also limited by the payload
/// buffer. Longer ranges are split into several commands.
inline constexpr unsigned max_copy_bytes = 8192;

/// The type-erased description of a resident kernel's launch.
struct resident_plan {
  command_channel channel;  // `launch_resources` fills in the addresses
  unsigned blocks;

  const sync_header* header;  // in device memory; the kernel records a failure there
  std::function<cudaError_t(const command_channel&, cudaStream_t)> enqueue;
  cudaStream_t stream_of_state;
  std::vector<const table_sync*> tables;
};

/// Any thread may call the members, whatever its current device is.
class launch_resources {
 public:
  launch_resources(resident_plan plan, state_storage& state)
      : plan_(std::move(plan)),
        stream_(plan_.stream_of_state),
        device_bytes_(lay_out_device(nullptr)) {
    require_no_capture();
    if (state.command_buffers.bytes() < device_bytes_) {
      state.command_buffers =
          buffer(device_bytes_, plan_.stream_of_state, state.memory.allocator());
    }
    on_device_ = state.command_buffers.data();
    lay_out_device(on_device_);
    acquire_state();
    on_host_ = mapped_memory::acquire(lay_out_host(nullptr));
    lay_out_host(on_host_.data);
    clear();
  }

  launch_resources(const launch_resources&) = delete;
  launch_resources& operator=(const launch_resources&) = delete;

  /// Leaks the pinned memory if the kernel is stuck in a stage, since it may still write there.
  ~launch_resources() {
    if (is_alive() && abandoned_stream() == nullptr) on_host_.release();
  }

  /// Returns the stream if its kernel is still running, and otherwise null. Such a stream is
  /// leaked: destroying it would wait for another thread's `cudaFree`, which waits for the kernel.
  cudaStream_t abandoned_stream() {
    const call_scope scope(context_);
    if (cudaStreamQuery(stream_.get()) != cudaErrorNotReady) return nullptr;
    stream_.disown();
    return stream_.get();
  }

  /// False after `cudaDeviceReset`, which has freed the memory.
  [[nodiscard]] bool is_alive() const { return context_.is_alive(); }

  [[nodiscard]] const context& owning_context() const { return context_; }
  [[nodiscard]] const command_channel& channel() const { return plan_.channel; }

  /// Zeroes all buffers. No launch may be running.
  void clear() {
    const call_scope scope(context_);
    std::memset(on_host_.data, 0, on_host_.bytes);
    check(cudaMemsetAsync(on_device_, 0, device_bytes_, stream_.get()),
          "clear the command buffers");
  }

  void set_state_stream(cudaStream_t stream) { plan_.stream_of_state = stream; }

  /// Orders later launches after the work on the state's stream and after the tables' uploads.
  void acquire_state() {
    make_stream_wait(stream_.get(), plan_.stream_of_state);
    const call_scope scope(context_);
    for (const table_sync* table : plan_.tables) table->wait_for_fill(stream_.get());
    fills_seen_ = fills();
  }

  /// Whether a table has been updated since `acquire_state`, so the kernel may hold old values.
  [[nodiscard]] bool has_stale_tables() const { return fills() != fills_seen_; }

  /// Whether the state's stream has unfinished work, or a graph may have updated a table.
  [[nodiscard]] bool is_behind_stream() const {
    const call_scope scope(context_);
    require_no_capture();
    for (const table_sync* table : plan_.tables) {
      if (table->capture() != 0) return true;
    }
    const cudaError_t status = cudaStreamQuery(plan_.stream_of_state);
    if (status != cudaErrorNotReady) check(status, "query the state's stream");
    return status != cudaSuccess;
  }

  /// Orders later work on the state's stream after the launches so far.
  void release_state() { make_stream_wait(plan_.stream_of_state, stream_.get()); }

  void launch(unsigned first_sequence, unsigned first_pairs) {
    const call_scope scope(context_);
    command_channel this_launch = plan_.channel;
    ++this_launch.launch;
    this_launch.first_sequence = first_sequence;
    this_launch.first_pairs = first_pairs;
    check(plan_.enqueue(this_launch, stream_.get()), "launch the resident kernel");
    plan_.channel = this_launch;
    (void)cudaStreamQuery(stream_.get());  // some drivers defer a launch until a query
  }

  /// Whether all launches have ended. Throws if one has faulted.
  [[nodiscard]] bool is_idle() const {
    const call_scope scope(context_);
    const cudaError_t status = cudaStreamQuery(stream_.get());
    if (status != cudaErrorNotReady) check(status, "run the resident kernel");
    return status == cudaSuccess;
  }

  /// Returns the error that explains why the kernel ended with a command unanswered.
  [[nodiscard]] error last_failure() const {
    const call_scope scope(context_);
    failure why{};
    check(cudaMemcpyAsync(&why, &plan_.header->failure_bits, sizeof why, cudaMemcpyDefault,
                          stream_.get()),
          "copy the state");
    check(cudaStreamSynchronize(stream_.get()), "wait for the state");
    if (why.state_id != 0)
      return error_of(why, ". Commands since the resident kernel last left are undone");
    return {cudaErrorLaunchFailure, "the resident kernel ended in the middle of a command"};
  }

 private:
  /// Makes the kernel's context current, and avoids invalidating captures on other streams.
  class call_scope {
   public:
    explicit call_scope(const context& owner) : own_(owner) {}

   private:
    context_scope own_;
    relaxed_capture relaxed_;
  };

  void require_no_capture() const {
    if (capture_id(plan_.stream_of_state) == 0) return;
    throw refusal(cudaErrorStreamCaptureUnsupported,
                  "the state's stream is being captured, and a resident kernel cannot be. End the "
                  "capture first");
  }

  void make_stream_wait(cudaStream_t waiting, cudaStream_t awaited) const {
    const call_scope scope(context_);
    require_no_capture();
    make_wait(waiting, awaited);
  }

  [[nodiscard]] unsigned long long fills() const {
    unsigned long long sum = symbol_fills;
    for (const table_sync* table : plan_.tables) sum += table->fills();
    return sum;
  }

  std::size_t lay_out_device(void* memory) {
    suballocator pieces(memory);
    plan_.channel.block_inboxes =
        pieces.take<flagged_pair>(std::size_t{plan_.blocks} * command_channel::block_inbox_pitch);
    plan_.channel.relay = pieces.take<flagged_pair>(pairs_for(plan_.channel.payload_bytes));
    return pieces.bytes();
  }

  std::size_t lay_out_host(void* memory) {
    const std::size_t replies = std::size_t{plan_.blocks} * (plan_.channel.reply_words + 1);
    const std::size_t copy = words_for(max_copy_bytes);
    suballocator pieces(memory);
    plan_.channel.inbox = pieces.take<flagged_pair>(command::max_inbox_pairs);
    plan_.channel.bulk_payloads =
        pieces.take<flagged_pair>(2 * (plan_.channel.payload_bytes / sizeof(flagged_pair)));
    plan_.channel.outbox = pieces.take<flagged_word>(replies > copy ? replies : copy);
    plan_.channel.exit_message = pieces.take<flagged_word>(1);
    return pieces.bytes();
  }

  resident_plan plan_;
  context context_;
  private_stream stream_;  // serialises the launches of all threads
  std::size_t device_bytes_;
  void* on_device_ = nullptr;  // the state owns it
  mapped_memory on_host_;
  unsigned long long fills_seen_ = 0;
};

}  // namespace onchip::detail
