// The host's side of the protocol: one command at a time, and a kernel to serve it.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <onchip/detail/chain/state_lock.hpp>
#include <onchip/detail/core/text.hpp>
#include <onchip/detail/resident/launch_resources.hpp>
#include <onchip/detail/resident/options.hpp>
#include <onchip/detail/resident/replies.hpp>
#include <onchip/detail/runtime/host_values.hpp>
#include <onchip/detail/runtime/symbols.hpp>
#include <thread>

namespace onchip::detail {

class client final : public state_holder {
 public:
  /// Held for one command or a series of them.
  class command_lock {
   public:
    command_lock() = default;

    /// A thread that lets go must queue behind one that waits, so none is starved.
    explicit command_lock(client& of) {
      const std::scoped_lock queue(of.turnstile_);
      lock_ = std::unique_lock<std::mutex>(of.mutex_);
    }

   private:
    std::unique_lock<std::mutex> lock_;
  };

  client(resident_plan plan, const resident_options& options, state_storage& lease)
      : options_(options), resources_(std::move(plan), lease), storage_(&lease) {
    storage_->holder = this;
  }

  /// Returns the command's number for `await` and `has_reply`.
  unsigned long long submit(const command_lock& /*held*/, command cmd, const void* payload,
                            destination replies) {
    send(cmd, payload, std::move(replies));
    std::atomic_thread_fence(std::memory_order_seq_cst);  // see `announce_exit`
    wake_if_gone();
    return replied_ + 1;
  }

  void run(const command_lock& /*held*/, command cmd, const void* payload, destination replies) {
    try {
      send(cmd, payload, std::move(replies));
      settle();
    } catch (...) {
      replies_.lose_caller();
      throw;
    }
  }

  /// It does not queue, since whoever holds the turn takes this answer before anything else.
  void await(unsigned long long number) {
    while (replied_ < number) {
      const std::unique_lock<std::mutex> held(mutex_, std::try_to_lock);
      if (!held.owns_lock()) {
        std::this_thread::yield();
      } else if (replied_ < number) {
        settle();
      }
    }
  }

  bool has_reply(unsigned long long number) {
    if (replied_ >= number) return true;
    const std::unique_lock<std::mutex> held(mutex_, std::try_to_lock);
    if (held.owns_lock() && replied_ < number && !advance()) check_on_kernel(clock::now());
    return replied_ >= number;
  }

  void park() {
    const command_lock held(*this);
    settle();
    dismiss();
  }

  /// A failure is left for the state's own check to report.
  void pause(cudaStream_t stream) override {
    command_lock held(*this);
    try {
      settle();
    } catch (const error&) {
      if (failure_ == nullptr) throw;
    }
    resources_.follow_state_to(stream);
    dismiss();
    paused_lock_ = std::move(held);
  }

  /// The order is fixed here too, since `cudaStreamPerThread` means this thread's stream only here.
  void resume() noexcept override {
    const command_lock held = std::move(paused_lock_);
    ignoring_errors([&] { resources_.take_state(); });
  }

  void on_state_moved(state_storage& moved) noexcept override {
    const command_lock held(*this);
    storage_ = &moved;
  }

  void on_state_destroyed() noexcept override {
    close("the state of this resident kernel was destroyed");
  }

  [[nodiscard]] bool has_failed() override {
    const command_lock held(*this);
    return failure_ != nullptr;
  }

  /// Waits for the last command and the kernel. No thread's wait goes on for longer than one
  /// timeout from now. An event could block behind a stuck kernel, so the state takes over the
  /// stream of one instead of waiting for it.
  void close(const char* why) noexcept {
    closing_since_ = clock::now();
    const command_lock held(*this);
    if (storage_ == nullptr) return;
    if (resources_.is_alive()) end_kernel();
    std::exchange(storage_, nullptr)->holder = nullptr;
    if (failure_ == nullptr) failure_ = std::make_exception_ptr(error(cudaErrorInvalidValue, why));
  }

  [[nodiscard]] unsigned most_bytes_of(opcode copy) const {
    return copy == opcode::write && payload_bytes_ < max_read_bytes ? payload_bytes_
                                                                    : max_read_bytes;
  }

  /// The host is about to read `values` itself.
  template <class T>
  void require_host_memory(host_values<T> values) const {
    const context_scope there(resources_.home());
    if (values.size() == 0) return;
    if (memory_type_of(values.data()) == cudaMemoryTypeDevice || values.symbol() != nullptr) {
      throw error(cudaErrorInvalidValue,
                  "the values are in device memory, and a resident kernel is written from the "
                  "host's. Use the state's own write");
    }
  }

  [[nodiscard]] unsigned long long launches() const { return launches_; }

  /// For tests: as if so many commands had gone by.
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
    } catch (const error&) {  // NOLINT(bugprone-empty-catch): a destructor has no one to tell
    }
  }

  void end_kernel() noexcept {
    ignoring_errors([&] { settle(); });
    pending_ = false;  // so that nothing is launched any more
    if (holds_state_) post_leave();
    ignoring_errors([&] { wait_until([&] { return resources_.is_idle(); }); });
    if (std::exchange(holds_state_, false)) {
      if (cudaStream_t stuck = resources_.abandoned_stream()) storage_->free_after_stream(stuck);
    }
  }

  /// A running kernel cannot wait for a stream or stage its tables again, so then it must leave.
  [[nodiscard]] bool is_out_of_date() const {
    return resources_.has_stale_tables() ||
           (options_.stream_ordered && resources_.is_behind_stream());
  }

  void send(command cmd, const void* payload, destination replies) {
    finish_the_last();
    if (holds_state_ && is_out_of_date()) dismiss();
    if (sequence_ >= ~0U - 3) start_over();
    if (!holds_state_) resources_.take_state();
    holds_state_ = true;
    const unsigned sequence = ++sequence_;
    flagged_pair* const inbox = resources_.channel().inbox;
    const auto post = [&](unsigned k, unsigned size) {
      unsigned data[2] = {};
      std::memcpy(data, static_cast<const char*>(payload) + std::size_t{8} * k, size);
      store_mapped(&inbox[1 + k].first, make_flagged(sequence, data[0]));
      store_mapped(&inbox[1 + k].second, make_flagged(sequence, data[1]));
    };
    if (cmd.is_bulky())
      std::memcpy(resources_.channel().bulk_payload, payload, cmd.payload_bytes());
    const unsigned bytes = cmd.is_bulky() ? 0 : cmd.payload_bytes();
    for (unsigned k = 0; k < bytes / 8; ++k) post(k, 8);
    if (bytes % 8 != 0) post(bytes / 8, bytes % 8);
    post_command(cmd);
    pairs_sent_ = cmd.pairs();
    replies_ = pending_replies(std::move(replies));
    pending_ = true;
  }

  /// Last, so that a kernel which sees a command never waits for its payload.
  void post_command(command cmd) {
    store_mapped(&resources_.channel().inbox->second, make_flagged(sequence_, cmd.extent));
    std::atomic_thread_fence(std::memory_order_release);
    store_mapped(&resources_.channel().inbox->first, make_flagged(sequence_, cmd.head));
  }

  void finish_the_last() {
    try {
      settle();
    } catch (const error& late) {
      if (failure_ != nullptr) throw;
      throw refusal(
          late.code(),
          "this command was not sent, since the one before it has still not been answered");
    }
  }

  void settle() {
    if (failure_ != nullptr) std::rethrow_exception(failure_);
    if (pending_) wait_until([&] { return advance(); });
  }

  /// The clock is first read after some microseconds, so most commands never pay for it.
  template <class Condition>
  void wait_until(Condition holds) {
    constexpr unsigned between_clocks = 256;
    clock::time_point start{};
    for (unsigned looks = 1; !holds(); ++looks) {
      if (options_.wait == waiting::yield) std::this_thread::yield();
      if (looks % between_clocks != 0 && (options_.wait == waiting::spin || looks < 16)) continue;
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
      check_on_kernel(now);
    }
  }

  /// Takes what has come of the answers, and tells whether that is all.
  bool advance() {
    if (failure_ != nullptr) std::rethrow_exception(failure_);
    if (!pending_ || take_replies()) return true;
    wake_if_gone();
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

  /// A launch too many does no harm: it finds the command served, and leaves when idle.
  bool wake_if_gone() {
    if (launched_) {
      const flagged_word exit_message = load_mapped(resources_.channel().exit_message);
      if (sequence_of(exit_message) != resources_.channel().launch ||
          data_of(exit_message) == sequence_)
        return false;
    }
    failing_for_good([&] { resources_.launch(sequence_, pairs_sent_); });
    launched_ = true;
    ++launches_;
    return true;
  }

  /// Only CUDA can tell of a fault. Asking takes a microsecond and a lock, so it is done seldom.
  void check_on_kernel(clock::time_point now) {
    if (!pending_ || now - checked_ < std::chrono::microseconds(200)) return;
    checked_ = now;
    failing_for_good([&] {
      if (!resources_.is_idle() || wake_if_gone() || take_replies()) return;
      storage_->flag.note_report();
      throw resources_.last_failure();
    });
  }

  /// A kernel that fails saves nothing, so commands that were answered may be undone.
  template <class Action>
  void failing_for_good(Action action) {
    try {
      action();
    } catch (const error&) {
      failure_ = std::current_exception();
      throw;
    }
  }

  /// This takes a sequence number, so a kernel that misses it finds the next command out of turn.
  void post_leave() {
    ++sequence_;
    post_command(command::to(opcode::leave));
    launched_ = false;
  }

  void dismiss() {
    if (!holds_state_) return;
    post_leave();
    resources_.return_state();
    holds_state_ = false;
  }

  /// Before the numbers wrap, all old letters go, or one could pass for new.
  void start_over() {
    dismiss();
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
  command_lock paused_lock_;  // while the state is used without the kernel
  std::atomic<clock::time_point> closing_since_{clock::time_point::max()};

  unsigned sequence_ = 0;
  bool holds_state_ = false;  // from a command until the kernel is dismissed
  bool launched_ = false;     // and not dismissed since
  bool pending_ = false;
  unsigned pairs_sent_ = 0;
  pending_replies replies_;
  clock::time_point checked_;
  std::exception_ptr failure_;
  std::atomic<unsigned long long> replied_{0};
  std::atomic<unsigned long long> launches_{0};
};

}  // namespace onchip::detail
