// A tuner's state for one size class: the calls in one CUDA context whose sizes have the same bit
// width. A call's size is the amount of work that the user states for it, in any unit.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/tune/trials.hpp>
#include <utility>
#include <vector>

namespace onchip::detail {

/// A timed call, and the events that bracket it.
struct timed_call {
  std::size_t candidate;
  double size;
  event start{cudaEventDefault};
  event stop{cudaEventDefault};
};

struct size_class {
  unsigned bits;               // the bit width of the sizes
  unsigned long long context;  // the id of the CUDA context
  trials schedule;
  std::vector<timed_call> pending{};

  /// The shared bytes that the last trial's launches had available for tables, used or not. The
  /// tuner rejects a candidate that needs more, without running it.
  std::size_t available_shared_bytes = ~std::size_t{0};
  bool knows_room = false;      // whether a trial has set `available_shared_bytes`
  bool measuring_room = false;  // during the first trial; other threads start no trial meanwhile

  /// Records the times of the calls that have finished, and ends the round if it is complete. It
  /// never blocks.
  void poll() {
    const relaxed_capture allowed;
    while (!pending.empty()) {
      const timed_call& first = pending.front();
      const cudaError_t status = cudaEventQuery(first.stop.get());
      if (status == cudaErrorNotReady) break;
      check(status, "run the timed work");
      schedule.add_time(first.candidate, seconds_between(first.start, first.stop), first.size);
      pending.erase(pending.begin());
    }
    schedule.advance();
  }
};

/// While it lives, measures the least shared memory that any launch by this thread leaves unused.
/// Meters may nest.
class unused_bytes_meter {
 public:
  unused_bytes_meter() = default;
  unused_bytes_meter(const unused_bytes_meter&) = delete;
  unused_bytes_meter& operator=(const unused_bytes_meter&) = delete;
  ~unused_bytes_meter() { record_unused_bytes(outer_); }

  /// The bytes that were available for tables, given that they took `used`. The result is the
  /// largest `size_t` if no launch went through the shared memory check of budget.cuh.
  [[nodiscard]] static std::size_t room(std::size_t used) {
    return min_unused_bytes == unknown ? unknown : min_unused_bytes + used;
  }

 private:
  static constexpr std::size_t unknown = ~std::size_t{0};

  std::size_t outer_ = std::exchange(min_unused_bytes, unknown);
};

}  // namespace onchip::detail
