// The host's side of the protocol in protocol.cuh. If the state's stream is busy or a table has
// been updated, the host first stops the kernel. It then posts the command, and launches the kernel
// if there is none or if the current launch has announced its exit before this command. It polls
// the outbox and the exit message until all replies have arrived.
//
// No command is lost. The kernel writes the exit message, fences, and reads the inbox. The host
// writes the command and then reads the exit message, after a fence or for as long as it waits. So
// the kernel's final poll finds the command, or the host sees the exit and launches again, or both.
//
// No command runs twice. If both happen, there is one launch too many. All launches are on one
// stream, so the new one finds the command's number in block 0's inbox and skips the command.
//
// `stop` is itself a command, so it reaches the kernel with no CUDA call that another thread could
// block. A launch may block, as with CUDA_LAUNCH_BLOCKING=1, since its command is posted first.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <onchip/detail/chain/state_storage.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/resident/launch_resources.hpp>
#include <onchip/detail/resident/options.hpp>
#include <onchip/detail/resident/replies.hpp>
#include <onchip/detail/runtime/input_values.hpp>
#include <onchip/detail/runtime/symbols.hpp>
#include <string>
#include <thread>

namespace onchip::detail {

class client final : public state_holder {
 public:
  /// Excludes other host threads for one command or a series of them.
  class command_lock {
   public:
    command_lock() = default;

    /// A waiting thread holds `turnstile_`, so a thread that unlocks and locks again queues behind
    /// it, and none starves.
    explicit command_lock(client& of) {
      const std::scoped_lock queue(of.turnstile_);
      lock_ = std::unique_lock<std::mutex>(of.mutex_);
    }

   private:
    std::unique_lock<std::mutex> lock_;
  };

  client(resident_plan plan, const resident_options& options, state_storage& storage)
      : options_(options), resources_(std::move(plan), storage), storage_(&storage) {
    storage_->holder = this;
  }

  /// Sends a command without waiting for its reply. Returns its number for `await` and `has_reply`,
  /// which counts commands and is not the protocol's sequence number.
  unsigned long long submit(const command_lock& /*held*/, command cmd, const void* payload,
                            destination replies) {
    send(cmd, payload, std::move(replies));
    std::atomic_thread_fence(std::memory_order_seq_cst);  // see `announce_exit`
    launch_if_exited();
    return replied_ + 1;
  }

  void run(const command_lock& /*held*/, command cmd, const void* payload, destination replies) {
    try {
      send(cmd, payload, std::move(replies));
      if (cmd.is_bulk() && !advance()) prepare_caches(cmd.payload_bytes());
      wait_for_pending();
    } catch (...) {
      replies_.discard();
      throw;
    }
  }

  /// Waits for the reply to a submitted command. It skips `turnstile_`, since any thread that holds
  /// the lock collects this reply first.
  void await(unsigned long long number) {
    while (replied_ < number) {
      const std::unique_lock<std::mutex> held(mutex_, std::try_to_lock);
      if (!held.owns_lock()) {
        std::this_thread::yield();
      } else if (replied_ < number) {
        wait_for_pending();
      }
    }
  }

  bool has_reply(unsigned long long number) {
    if (replied_ >= number) return true;
    const std::unique_lock<std::mutex> held(mutex_, std::try_to_lock);
    if (held.owns_lock() && replied_ < number && !advance()) query_kernel(clock::now());
    return replied_ >= number;
  }

  /// Waits for the last reply, and tells the kernel to save the state and exit.
  void park() {
    const command_lock held(*this);
    wait_for_pending();
    stop_kernel();
  }

  /// Stops the kernel and blocks commands until `resume`, so that other work can use the state.
  /// Does not throw a failure of the kernel, which the state's own check reports.
  void pause(cudaStream_t stream) override {
    command_lock held(*this);
    try {
      wait_for_pending();
    } catch (const error&) {
      if (failure_ == nullptr) throw;
    }
    resources_.set_state_stream(stream);
    stop_kernel();
    paused_lock_ = std::move(held);
  }

  /// Orders the streams now, since `cudaStreamPerThread` would mean another stream if the next
  /// command came from another thread.
  void resume() noexcept override {
    const command_lock held = std::move(paused_lock_);
    ignoring_errors([&] { resources_.acquire_state(); });
  }

  void on_state_destroyed() noexcept override {
    close("the state of this resident kernel was destroyed");
  }

  [[nodiscard]] bool has_failed() override {
    const command_lock held(*this);
    return failure_ != nullptr;
  }

  /// Waits for the last command and for the kernel, and limits every thread's wait to one timeout
  /// from now. Ordering the streams with an event could block behind a stuck kernel, so the state
  /// is told to free its memory after such a kernel's stream instead.
  void close(const char* why) noexcept {
    closing_since_ = clock::now();
    const command_lock held(*this);
    if (storage_ == nullptr) return;
    if (resources_.is_alive()) end_kernel();
    std::exchange(storage_, nullptr)->holder = nullptr;
    if (failure_ == nullptr) failure_ = std::make_exception_ptr(error(cudaErrorInvalidValue, why));
  }

  [[nodiscard]] unsigned max_bytes_of(opcode copy) const {
    return copy == opcode::write && payload_bytes_ < max_copy_bytes ? payload_bytes_
                                                                    : max_copy_bytes;
  }

  /// The CPU copies values into the inbox, so it fetches those in device memory into `copy`. That
  /// waits for the device, and so for the kernel to stop.
  template <class T>
  const char* host_bytes_of(const input_values<T>& values, std::string& copy) {
    const context_scope scope(resources_.owning_context());
    const T* const on_device = values.device_address();
    if (on_device == nullptr) return reinterpret_cast<const char*>(values.data());
    park();
    copy.resize(values.size_bytes());
    fetch(copy.data(), on_device, copy.size());
    return copy.data();
  }

  [[nodiscard]] unsigned long long launches() const { return launches_; }

  /// For tests: advances the sequence number as if that many commands had run.
  void skip_to(unsigned sequence) {
    park();
    sequence_ = sequence;
  }

 private:
  using clock = std::chrono::steady_clock;

  template <class Action>
  static void ignoring_errors(Action action) {
    try {
      action();
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): the callers must not throw
    }
  }

  void end_kernel() noexcept {
    ignoring_errors([&] { wait_for_pending(); });
    pending_ = false;  // prevents any further launch
    if (holds_state_) post_stop();
    ignoring_errors([&] { wait_until([&] { return resources_.is_idle(); }); });
    if (std::exchange(holds_state_, false)) {
      if (cudaStream_t stuck = resources_.abandoned_stream()) storage_->free_after_stream(stuck);
    }
  }

  /// A running kernel cannot wait for a stream or reload its tables, so either needs a new launch.
  [[nodiscard]] bool is_out_of_date() const {
    return resources_.has_stale_tables() ||
           (options_.stream_ordered && resources_.is_behind_stream());
  }

  void send(command cmd, const void* payload, destination replies) {
    finish_previous();
    if (holds_state_ && is_out_of_date()) stop_kernel();
    if (sequence_ >= ~0U - 3) reset_sequence();
    if (!holds_state_) resources_.acquire_state();
    holds_state_ = true;
    const unsigned sequence = ++sequence_;
    flagged_pair* const inbox = resources_.channel().inbox;
    const auto post = [&](unsigned k, unsigned size) {
      unsigned data[2] = {};
      std::memcpy(data, static_cast<const char*>(payload) + std::size_t{8} * k, size);
      store_mapped(&inbox[1 + k].first, make_flagged(sequence, data[0]));
      store_mapped(&inbox[1 + k].second, make_flagged(sequence, data[1]));
    };
    if (cmd.is_bulk())
      std::memcpy(resources_.channel().bulk_payload(sequence), payload, cmd.payload_bytes());
    const unsigned bytes = cmd.is_bulk() ? 0 : cmd.payload_bytes();
    for (unsigned k = 0; k < bytes / 8; ++k) post(k, 8);
    if (bytes % 8 != 0) post(bytes / 8, bytes % 8);
    post_command(cmd);
    pairs_sent_ = cmd.pairs();
    replies_ = pending_replies(std::move(replies));
    pending_ = true;
  }

  /// The command is written after its payload, so a kernel that sees it never waits for the host.
  void post_command(command cmd) {
    store_mapped(&resources_.channel().inbox->second, make_flagged(sequence_, cmd.extent));
    std::atomic_thread_fence(std::memory_order_release);
    store_mapped(&resources_.channel().inbox->first, make_flagged(sequence_, cmd.head));
  }

  /// Uses the wait for a bulk command's reply to put cache lines where they are needed next. The
  /// savings are for 8 KB each way, on an H200 with an Emerald Rapids host.
  void prepare_caches(unsigned payload_bytes) const {
    const command_channel& channel = resources_.channel();
    // The GPU reads the payload 0.5 us sooner from the last-level cache than from this core's.
    demote(channel.bulk_payload(sequence_), payload_bytes);
    // A core must own a line to write it, and loses that to the GPU's read. Writing the free buffer
    // now saves the next command 0.3 us.
    std::memset(channel.bulk_payload(sequence_ + 1), 0, payload_bytes);
    // The replies are collected 0.5 us sooner if the GPU's writes find no copy in this core.
    replies_.demote_lines(channel.outbox);
  }

  void finish_previous() {
    try {
      wait_for_pending();
    } catch (const error& late) {
      if (failure_ != nullptr) throw;
      throw refusal(
          late.code(),
          "this command was not sent, since the one before it has still not been answered");
    }
  }

  void wait_for_pending() {
    if (failure_ != nullptr) std::rethrow_exception(failure_);
    if (pending_) wait_until([&] { return advance(); });
  }

  /// The clock is first read after some microseconds, so most commands never pay for it.
  template <class Condition>
  void wait_until(Condition holds) {
    constexpr unsigned polls_per_check = 256;
    clock::time_point start{};
    for (unsigned polls = 1; !holds(); ++polls) {
      if (options_.wait == waiting::yield) std::this_thread::yield();
      if (polls % polls_per_check != 0 && (options_.wait == waiting::spin || polls < 16)) continue;
      const clock::time_point now = clock::now();
      if (start == clock::time_point{}) start = checked_ = now;
      if (const clock::time_point closing = closing_since_; closing < start) start = closing;
      if (std::chrono::duration<double>(now - start).count() > options_.timeout_seconds &&
          !holds()) {
        throw error(
            cudaErrorTimeout,
            text("the resident kernel gave no answer in ", std::to_string(options_.timeout_seconds),
                 " s. A stage is slow or stuck, or other work holds the GPU. The command "
                 "was sent and may still run"));
      }
      query_kernel(now);
    }
  }

  /// Collects the replies that have arrived, relaunches if needed, and returns whether all have.
  bool advance() {
    if (failure_ != nullptr) std::rethrow_exception(failure_);
    if (!pending_ || take_replies()) return true;
    launch_if_exited();
    return false;
  }

  bool take_replies() {
    if (!replies_.take(resources_.channel().outbox, sequence_)) return false;
    std::atomic_thread_fence(std::memory_order_acquire);
    replies_ = {};
    pending_ = false;
    replied_.store(replied_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return true;
  }

  /// Launches the kernel unless the current launch will serve the pending command, and returns
  /// whether it did. A redundant launch finds the command served, and exits when idle.
  bool launch_if_exited() {
    if (launched_) {
      const flagged_word exit_message = load_mapped(resources_.channel().exit_message);
      if (sequence_of(exit_message) != resources_.channel().launch ||
          data_of(exit_message) == sequence_)
        return false;
    }
    with_sticky_failure([&] { resources_.launch(sequence_, pairs_sent_); });
    launched_ = true;
    ++launches_;
    return true;
  }

  /// Only CUDA can report a fault. A query takes a microsecond and a lock, so it is rate-limited.
  void query_kernel(clock::time_point now) {
    if (!pending_ || now - checked_ < std::chrono::microseconds(200)) return;
    checked_ = now;
    with_sticky_failure([&] {
      if (!resources_.is_idle() || launch_if_exited() || take_replies()) return;
      storage_->flag.note_report();
      throw resources_.last_failure();
    });
  }

  /// Makes an error permanent. A failed block does not save its arrays, so the effects of commands
  /// that it has answered may be lost.
  template <class Action>
  void with_sticky_failure(Action action) {
    try {
      action();
    } catch (const error&) {
      failure_ = std::current_exception();
      throw;
    }
  }

  /// `stop` takes a sequence number, so a kernel that misses it finds the next one out of order.
  void post_stop() {
    ++sequence_;
    post_command(command::to(opcode::stop));
    launched_ = false;
  }

  void stop_kernel() {
    if (!holds_state_) return;
    post_stop();
    resources_.release_state();
    holds_state_ = false;
  }

  /// Clears all buffers before the sequence number wraps, or a stale word could match a new number.
  void reset_sequence() {
    stop_kernel();
    wait_until([&] { return resources_.is_idle(); });
    resources_.clear();
    sequence_ = 0;
  }

  resident_options options_;
  launch_resources resources_;
  unsigned payload_bytes_ = resources_.channel().payload_bytes;
  state_storage* storage_;  // null once closed
  std::mutex turnstile_;
  std::mutex mutex_;
  command_lock paused_lock_;  // held from `pause` until `resume`
  std::atomic<clock::time_point> closing_since_{clock::time_point::max()};

  unsigned sequence_ = 0;
  bool holds_state_ = false;  // from a command until the kernel is stopped
  bool launched_ = false;     // since the kernel was last stopped
  bool pending_ = false;
  unsigned pairs_sent_ = 0;
  pending_replies replies_;
  clock::time_point checked_;
  std::exception_ptr failure_;
  std::atomic<unsigned long long> replied_{0};
  std::atomic<unsigned long long> launches_{0};
};

}  // namespace onchip::detail
