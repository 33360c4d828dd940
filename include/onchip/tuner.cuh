// Learns a table's best placement from the program's own calls, and runs each of them once.
#pragma once

#include <cstddef>
#include <mutex>
#include <onchip/budget.cuh>
#include <onchip/detail/core/owning_ptr.hpp>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/stream_ref.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/table/candidates.hpp>
#include <onchip/detail/tune/report.hpp>
#include <onchip/detail/tune/size_class.hpp>
#include <onchip/load.cuh>
#include <onchip/table.cuh>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace onchip {

/// A thread-safe online autotuner. Keep one for each kernel, for as long as that work recurs.
///
/// Early calls try each candidate between two events, which later calls poll, so nothing blocks. It
/// keeps one choice for each power of two of `n`, and for each device.
class tuner {
 public:
  /// Calls `run(table.in<Place>())` exactly once; `run` must enqueue its work on `stream`. The
  /// table may also be the result of `among` or `together`. `n` is the size of this call's work, in
  /// any unit. During capture the call gets the current choice, and is not timed.
  ///
  /// A candidate that does not fit is skipped before `run` is called. A `refusal` from within `run`
  /// propagates, since `run` may have enqueued work; that candidate is not used again.
  template <class Table, class Size, class Run>
  void operator()(const Table& table, Size n, stream_ref stream, Run&& run) {
    const auto choices = detail::candidates_of(table);
    const double size = checked(n);
    const bool captured = detail::capture_id(stream) != 0;
    for (bool started = false; !started;) {
      const planned_call next = plan(choices, size, captured);
      try {
        choices.call(next.candidate, [&](const auto&... placed) {
          const std::size_t bytes = onchip::shared_bytes(placed...);
          require_room(bytes, next);
          started = true;
          execute(next, bytes, stream, [&] { run(placed...); });
        });
      } catch (const refusal& refused) {
        record_failure(next, refused.what());
        if (started) throw;
      } catch (...) {
        record_failure(next, nullptr);
        throw;
      }
    }
  }

  /// What is known so far for calls of about this size on the current device. Its `best()` is the
  /// current choice, to store and to give to `visit`. Throws if there has been no such call.
  template <class Size>
  [[nodiscard]] tune_report report(Size n) const {
    const std::scoped_lock guard(checked_state().lock);
    detail::size_class* const found = find(checked(n));
    if (found == nullptr) {
      throw error(cudaErrorInvalidValue,
                  detail::text("the tuner has had no call of a size near ", n, " on this device"));
    }
    found->poll();
    return found->schedule.report(checked(n));
  }

  /// Whether the trials are over for calls of about this size.
  template <class Size>
  [[nodiscard]] bool is_settled(Size n) const {
    const std::scoped_lock guard(checked_state().lock);
    detail::size_class* const found = find(checked(n));
    if (found != nullptr) found->poll();
    return n == 0 || (found != nullptr && found->schedule.is_settled());
  }

 private:
  struct shared_state {
    std::mutex lock;
    std::vector<std::string> names;   // of the candidates
    const void* last_type = nullptr;  // identifies the last candidate type checked against `names`
    std::vector<detail::size_class> classes;
  };

  struct planned_call {
    std::size_t candidate;
    double size;
    bool is_trial;
    bool is_timed;
    std::size_t available_shared_bytes;
  };

  template <class Size>
  static double checked(Size n) {
    static_assert(std::is_integral_v<Size>, "onchip: a size or a count must be an integer");
    if constexpr (std::is_signed_v<Size>) {
      if (n < 0) throw error(cudaErrorInvalidValue, detail::text("the size of a call is ", n));
    }
    return static_cast<double>(n);
  }

  static unsigned bit_width_of(double size) {
    unsigned bits = 0;
    for (auto half = static_cast<unsigned long long>(size / 2); half != 0; half /= 2) ++bits;
    return size == 0 ? 0 : bits + 1;
  }

  [[nodiscard]] shared_state& checked_state() const {
    if (state_.get() == nullptr) throw error(cudaErrorInvalidValue, "the tuner was moved from");
    return *state_.get();
  }

  // Hold the lock to call `find` or `require_same_candidates`.

  [[nodiscard]] detail::size_class* find(double size) const {
    const unsigned bits = bit_width_of(size);
    const unsigned long long context = detail::context_id();
    for (detail::size_class& one : state_->classes) {
      if (one.bits == bits && one.context == context) return &one;
    }
    return nullptr;
  }

  template <class Choices>
  void require_same_candidates() {
    static constexpr char type = 0;
    if (state_->last_type == &type) return;
    std::vector<std::string> names(Choices::count);
    for (std::size_t i = 0; i < Choices::count; ++i) names[i] = Choices::name(i);
    if (!state_->names.empty() && names != state_->names) {
      throw error(cudaErrorInvalidValue,
                  "this tuner has had other candidates before. Give each kernel its own tuner");
    }
    state_->names = std::move(names);
    state_->last_type = &type;
  }

  /// Orders the candidates by shared bytes, so that the first trial measures the room for the
  /// others. Those with `param` come last: they can be very slow, and would delay the times queued
  /// after them.
  template <class Choices>
  static std::vector<std::size_t> trial_order(const Choices& choices) {
    std::vector<std::size_t> cost(Choices::count, ~std::size_t{0});
    std::vector<std::size_t> order;
    for (std::size_t i = 0; i < Choices::count; ++i) {
      try {
        if (Choices::without_param(i) == i) {
          choices.call(i,
                       [&](const auto&... placed) { cost[i] = onchip::shared_bytes(placed...); });
        }
      } catch (const refusal&) {  // NOLINT(bugprone-empty-catch): its trial records the refusal
      }
      auto at = order.begin();
      while (at != order.end() && cost[*at] <= cost[i]) ++at;
      order.insert(at, i);
    }
    return order;
  }

  template <class Choices>
  planned_call plan(const Choices& choices, double size, bool captured) {
    const std::scoped_lock guard(checked_state().lock);
    require_same_candidates<Choices>();
    detail::size_class* found = find(size);
    if (found == nullptr) {
      state_->classes.push_back({bit_width_of(size),
                                 detail::context_id(),
                                 {detail::untimed_results<Choices>(), trial_order(choices)}});
      found = &state_->classes.back();
    }
    detail::trials& schedule = found->schedule;
    if (!schedule.is_settled()) {
      found->poll();
      const std::size_t due = schedule.next_candidate();
      if (!captured && size != 0 && due != schedule.none() && !found->measuring_room) {
        found->measuring_room = !found->knows_room;
        return {due, size, true, schedule.begin(due), found->available_shared_bytes};
      }
    }
    // A graph would keep the values of `param` and miss later updates, so capture excludes it.
    const std::size_t leader =
        schedule.leader([=](std::size_t i) { return !captured || Choices::without_param(i) == i; });
    if (leader != schedule.none()) return {leader, size, false, false, ~std::size_t{0}};

    // No candidate can run. Forget the size class, since the next call may need less memory.
    const detail::trials refused = std::move(schedule);
    state_->classes.erase(state_->classes.begin() + (found - state_->classes.data()));
    (void)refused.report(size);  // throws with each reason, unless only `param` is left
    throw refusal(cudaErrorStreamCaptureUnsupported,
                  "only place::param can run, and a graph would miss the table's updates");
  }

  static void require_room(std::size_t bytes, const planned_call& next) {
    if (bytes > detail::max_static_bytes) {
      const auto most = static_cast<std::size_t>(
          detail::attribute_of(detail::current_ordinal(), cudaDevAttrMaxSharedMemoryPerBlockOptin));
      if (bytes > most) budget(device::current(), 0).require(bytes);
    }
    if (bytes == 0 || bytes + detail::widest_load <= next.available_shared_bytes) return;
    throw refusal(cudaErrorInvalidValue,
                  detail::text(bytes, " bytes of shared memory do not fit; the launches leave ",
                               next.available_shared_bytes, " for tables"));
  }

  template <class Work>
  void execute(const planned_call& next, std::size_t bytes, cudaStream_t stream, const Work& work) {
    if (!next.is_trial) {
      work();
      return;
    }
    detail::timed_call events{next.candidate, next.size};
    const detail::unused_bytes_meter meter;
    // A failed <<<>>> only sets this error, so clear an earlier one that would mask it.
    if (cudaPeekAtLastError() == cudaErrorInvalidValue) (void)cudaGetLastError();
    const cudaError_t earlier = cudaPeekAtLastError();
    if (next.is_timed) detail::check(cudaEventRecord(events.start.get(), stream), "start a timing");
    work();
    if (const cudaError_t now = detail::error_since(earlier); now != cudaSuccess) {
      (void)cudaGetLastError();
      throw refusal(now, detail::text("a launch with a table in ", bytes,
                                      " bytes of shared memory failed: ", cudaGetErrorString(now),
                                      ". A kernel of your own needs onchip::allow_shared"));
    }
    if (next.is_timed) detail::check(cudaEventRecord(events.stop.get(), stream), "end a timing");

    const std::scoped_lock guard(state_->lock);
    if (detail::size_class* const found = find(next.size)) {
      found->available_shared_bytes = detail::unused_bytes_meter::room(bytes);
      found->knows_room = true;
      found->measuring_room = false;
      if (next.is_timed) found->pending.push_back(std::move(events));
    }
  }

  /// Records a failed call. With a reason the candidate is eliminated; with null it stays active.
  void record_failure(const planned_call& next, const char* why) {
    const std::scoped_lock guard(state_->lock);
    detail::size_class* const found = find(next.size);
    if (found == nullptr) return;
    if (next.is_trial) found->measuring_room = false;
    if (next.is_timed) found->schedule.end_timing();
    if (why != nullptr) found->schedule.refuse(next.candidate, why);
  }

  detail::owning_ptr<shared_state> state_{new shared_state};
};

}  // namespace onchip
