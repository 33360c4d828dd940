// The host's side of the protocol: one command at a time, and a kernel to serve it.
#pragma once

#include <atomic>
#include <chrono>
#include <exception>
#include <memory>
#include <mutex>
#include <onchip/detail/resident/replies.hpp>
#include <onchip/detail/runtime/host_values.hpp>
#include <onchip/detail/resident/launch_resources.hpp>
#include <onchip/detail/runtime/symbols.hpp>
#include <onchip/detail/chain/state_lock.hpp>
#include <onchip/detail/resident/options.hpp>
#include <thread>

namespace onchip::detail {

class client final : public tenant {
 public:
  /// Held for one command or a series of them.
  class turn {
   public:
    turn() = default;

    /// A thread that lets go must queue behind one that waits, so none is starved.
    explicit turn(client& of) {
      const std::scoped_lock queue(of.turnstile_);
      lock_ = std::unique_lock<std::mutex>(of.mutex_);
    }

   private:
    std::unique_lock<std::mutex> lock_;
  };

  client(resident_plan plan, const resident_options& options, tenancy& lease)
      : options_(options), lodging_(std::move(plan), lease), tenancy_(&lease) {
    tenancy_->holder = this;
  }

  /// Returns the command's number for `await` and `has_answer`.
  unsigned long long submit(const turn& /*held*/, command order, const void* payload,
                            destination answers) {
    send(order, payload, std::move(answers));
    std::atomic_thread_fence(std::memory_order_seq_cst);  // see `say_farewell`
    wake_if_gone();
    return answered_ + 1;
  }

  void run(const turn& /*held*/, command order, const void* payload, destination answers) {
    try {
      send(order, payload, std::move(answers));
      settle();
    } catch (...) {
      answers_.lose_caller();
      throw;
    }
  }

  /// It does not queue, since whoever holds the turn takes this answer before anything else.
  void await(unsigned long long number) {
    while (answered_ < number) {
      const std::unique_lock<std::mutex> held(mutex_, std::try_to_lock);
      if (!held.owns_lock()) {
        std::this_thread::yield();
      } else if (answered_ < number) {
        settle();
      }
    }
  }

  bool has_answer(unsigned long long number) {
    if (answered_ >= number) return true;
    const std::unique_lock<std::mutex> held(mutex_, std::try_to_lock);
    if (held.owns_lock() && answered_ < number && !advance()) check_on_kernel(clock::now());
    return answered_ >= number;
  }

  void park() {
    const turn held(*this);
    settle();
    dismiss();
  }

  /// A failure is left for the state's own check to report.
  void make_way(cudaStream_t stream) override {
    turn held(*this);
    try {
      settle();
    } catch (const error&) {
      if (failure_ == nullptr) throw;
    }
    lodging_.follow_state_to(stream);
    dismiss();
    lent_turn_ = std::move(held);
  }

  /// The order is fixed here too, since `cudaStreamPerThread` means this thread's stream only here.
  void come_back() noexcept override {
    const turn held = std::move(lent_turn_);
    ignoring_errors([&] { lodging_.take_state(); });
  }

  void follow(tenancy& moved) noexcept override {
    const turn held(*this);
    tenancy_ = &moved;
  }

  void lose_state() noexcept override { close("the state of this resident kernel was destroyed"); }

  [[nodiscard]] bool has_failed() override {
    const turn held(*this);
    return failure_ != nullptr;
  }

  /// Waits for the last command and the kernel. No thread's wait goes on for longer than one
  /// timeout from now. An event could block behind a stuck kernel, so the state takes over the
  /// stream of one instead of waiting for it.
  void close(const char* why) noexcept {
    closing_since_ = clock::now();
    const turn held(*this);
    if (tenancy_ == nullptr) return;
    if (lodging_.is_alive()) end_kernel();
    std::exchange(tenancy_, nullptr)->holder = nullptr;
    if (failure_ == nullptr) failure_ = std::make_exception_ptr(error(cudaErrorInvalidValue, why));
  }

  [[nodiscard]] unsigned most_bytes_of(verb copy) const {
    return copy == verb::write && payload_bytes_ < max_read_bytes ? payload_bytes_ : max_read_bytes;
  }

  /// The host is about to read `values` itself.
  template <class T>
  void require_host_memory(host_values<T> values) const {
    const context_scope there(lodging_.home());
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
    ignoring_errors([&] { wait_until([&] { return lodging_.is_vacant(); }); });
    if (std::exchange(holds_state_, false)) {
      if (cudaStream_t stuck = lodging_.abandoned_stream()) tenancy_->stay_behind(stuck);
    }
  }

  /// A running kernel cannot wait for a stream or stage its tables again, so then it must leave.
  [[nodiscard]] bool is_out_of_date() const {
    return lodging_.has_stale_tables() || (options_.stream_ordered && lodging_.is_behind_stream());
  }

  void send(command order, const void* payload, destination answers) {
    finish_the_last();
    if (holds_state_ && is_out_of_date()) dismiss();
    if (sequence_ >= ~0U - 3) start_over();
    if (!holds_state_) lodging_.take_state();
    holds_state_ = true;
    const unsigned sequence = ++sequence_;
    letter_pair* const inbox = lodging_.office().inbox;
    const auto post = [&](unsigned k, unsigned size) {
      unsigned data[2] = {};
      std::memcpy(data, static_cast<const char*>(payload) + std::size_t{8} * k, size);
      store_mapped(&inbox[1 + k].first, letter_of(sequence, data[0]));
      store_mapped(&inbox[1 + k].second, letter_of(sequence, data[1]));
    };
    if (order.is_bulky()) std::memcpy(lodging_.office().parcel, payload, order.payload_bytes());
    const unsigned bytes = order.is_bulky() ? 0 : order.payload_bytes();
    for (unsigned k = 0; k < bytes / 8; ++k) post(k, 8);
    if (bytes % 8 != 0) post(bytes / 8, bytes % 8);
    post_command(order);
    pairs_sent_ = order.pairs();
    answers_ = awaited_answers(std::move(answers));
    pending_ = true;
  }

  /// Last, so that a kernel which sees a command never waits for its payload.
  void post_command(command order) {
    store_mapped(&lodging_.office().inbox->second, letter_of(sequence_, order.extent));
    std::atomic_thread_fence(std::memory_order_release);
    store_mapped(&lodging_.office().inbox->first, letter_of(sequence_, order.head));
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
    if (!pending_ || take_answers()) return true;
    wake_if_gone();
    return false;
  }

  bool take_answers() {
    if (!answers_.take(lodging_.office().outbox, sequence_)) return false;
    std::atomic_thread_fence(std::memory_order_acquire);
    answers_ = {};
    pending_ = false;
    answered_.store(answered_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
    return true;
  }

  /// A launch too many does no harm: it finds the command served, and leaves when idle.
  bool wake_if_gone() {
    if (launched_) {
      const letter farewell = load_mapped(lodging_.office().farewell);
      if (sequence_on(farewell) != lodging_.office().launch || data_on(farewell) == sequence_)
        return false;
    }
    failing_for_good([&] { lodging_.launch(sequence_, pairs_sent_); });
    launched_ = true;
    ++launches_;
    return true;
  }

  /// Only CUDA can tell of a fault. Asking takes a microsecond and a lock, so it is done seldom.
  void check_on_kernel(clock::time_point now) {
    if (!pending_ || now - checked_ < std::chrono::microseconds(200)) return;
    checked_ = now;
    failing_for_good([&] {
      if (!lodging_.is_vacant() || wake_if_gone() || take_answers()) return;
      tenancy_->flag.note_report();
      throw lodging_.last_failure();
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
    post_command(command::to(verb::leave));
    launched_ = false;
  }

  void dismiss() {
    if (!holds_state_) return;
    post_leave();
    lodging_.return_state();
    holds_state_ = false;
  }

  /// Before the numbers wrap, all old letters go, or one could pass for new.
  void start_over() {
    dismiss();
    wait_until([&] { return lodging_.is_vacant(); });
    lodging_.clear();
    sequence_ = 0;
  }

  resident_options options_;
  lodging lodging_;
  unsigned payload_bytes_ = lodging_.office().payload_bytes;
  tenancy* tenancy_;  // null once closed
  std::mutex turnstile_;
  std::mutex mutex_;
  turn lent_turn_;  // while the state is used without the kernel
  std::atomic<clock::time_point> closing_since_{clock::time_point::max()};

  unsigned sequence_ = 0;
  bool holds_state_ = false;  // from a command until the kernel is dismissed
  bool launched_ = false;     // and not dismissed since
  bool pending_ = false;
  unsigned pairs_sent_ = 0;
  awaited_answers answers_;
  clock::time_point checked_;
  std::exception_ptr failure_;
  std::atomic<unsigned long long> answered_{0};
  std::atomic<unsigned long long> launches_{0};
};

}  // namespace onchip::detail
