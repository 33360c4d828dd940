// How long a resident kernel stays, and how the host waits for it.
#pragma once

namespace onchip {

enum class waiting : unsigned char {
  spin,   ///< the fastest; it keeps a core busy while a command is under way
  yield,  ///< lets other threads run between looks
};

/// Times are above 0 and at most 3600.
struct resident_options {
  /// The kernel leaves when no command has come for this long.
  double idle_seconds = 2e-3;

  /// It also leaves, between two commands, once it has run for this long. That is about the longest
  /// that `cudaFree` or another kernel waits for it.
  double lease_seconds = 20e-3;

  /// A wait for a command throws after this long.
  double timeout_seconds = 10;

  waiting wait = waiting::spin;

  /// A command waits for all that the state's stream was given before it. Turning that off saves a
  /// query of the stream; call `park()` before enqueueing work that a command depends on.
  bool stream_ordered = true;
};

}  // namespace onchip
