// How long a resident kernel keeps running, and how the host waits for it.
#pragma once

namespace onchip {

enum class waiting : unsigned char {
  spin,   ///< the fastest; it keeps a core busy while a command is under way
  yield,  ///< lets other threads run between polls
};

/// Each time must be above 0 and at most 3600 seconds.
struct resident_options {
  /// The kernel exits when no command has arrived for this long.
  double idle_seconds = 2e-3;

  /// The kernel also exits, between two commands, once it has run for this long. That roughly
  /// bounds how long `cudaFree` or another kernel waits for it.
  double lease_seconds = 20e-3;

  /// A wait for a command throws after this long.
  double timeout_seconds = 10;

  waiting wait = waiting::spin;

  /// Whether a command waits for the work already enqueued on the state's stream. Turning this off
  /// saves a stream query; then call `park()` before enqueueing work that a command depends on.
  bool stream_ordered = true;
};

}  // namespace onchip
