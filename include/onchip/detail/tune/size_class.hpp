// What a tuner knows about the calls of one power of two in size, on one device.
#pragma once

#include <cstddef>
#include <onchip/budget.cuh>
#include <onchip/detail/runtime/status.hpp>
#include <onchip/detail/runtime/stopwatch.hpp>
#include <onchip/detail/runtime/streams.hpp>
#include <onchip/detail/tune/trials.hpp>
#include <onchip/error.cuh>
#include <utility>
#include <vector>

namespace onchip::detail {

/// A call between two events.
struct timing {
  std::size_t candidate;
  double size;
  event start{cudaEventDefault};
  event stop{cudaEventDefault};
};

struct size_class {
  unsigned bits;  // of the sizes
  unsigned long long context;
  trials record;
  std::vector<timing> under_way{};

  /// The shared memory that the launches of the last trial had for tables, used or not.
  std::size_t table_room = ~std::size_t{0};
  bool knows_room = false;
  bool measuring_room = false;  // in the first trial, and other threads' trials wait for that

  /// Takes the times that have arrived. It never waits.
  void poll() {
    const relaxed_capture allowed;
    while (!under_way.empty()) {
      const timing& first = under_way.front();
      const cudaError_t status = cudaEventQuery(first.stop.get());
      if (status == cudaErrorNotReady) break;
      check(status, "run the timed work");
      record.add_time(first.candidate, seconds_between(first.start, first.stop), first.size);
      under_way.erase(under_way.begin());
    }
    record.advance();
  }
};

/// Tells how much shared memory the launches within its lifetime left unused. It may be nested.
class spare_bytes_meter {
 public:
  spare_bytes_meter() = default;
  spare_bytes_meter(const spare_bytes_meter&) = delete;
  spare_bytes_meter& operator=(const spare_bytes_meter&) = delete;
  ~spare_bytes_meter() { note_spare_bytes(outer_); }

  /// The room that tables had, if they took `used` bytes. No limit is known if nothing asked for
  /// one.
  [[nodiscard]] static std::size_t room(std::size_t used) {
    return least_spare_bytes == unknown ? unknown : least_spare_bytes + used;
  }

 private:
  static constexpr std::size_t unknown = ~std::size_t{0};

  std::size_t outer_ = std::exchange(least_spare_bytes, unknown);
};

}  // namespace onchip::detail
