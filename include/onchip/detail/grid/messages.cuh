// How resident blocks write to each other, and wait without hanging.
//
// A letter is one 64-bit word: 16 bits of round, 16 of the message's size and 32 of data. So data
// arrives with its own flag, needs no fence, and may hold any bits. Each slot has one writer and is
// there twice, for even and odd rounds. A writer has heard from its readers in round r + 1 before
// it starts r + 2, so it never overwrites an unread letter. Rounds are kept in device memory from
// one launch to the next, so a replayed graph never takes an old letter for a new one.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

using flagged_word = unsigned long long;

/// What the letters of one message have in common.
class message_tag {
 public:
  __device__ message_tag(unsigned epoch, unsigned bytes) : bits_(epoch << 16 | (bytes & 0xffff)) {}

  [[nodiscard]] __device__ flagged_word attach(unsigned data) const {
    return flagged_word{bits_} << 32 | data;
  }
  [[nodiscard]] __device__ bool matches(flagged_word got) const { return difference(got) == 0; }

  /// Whether `got` is of this round, but its writer had another size in mind.
  [[nodiscard]] __device__ bool differs_in_size(flagged_word got) const {
    return difference(got) != 0 && difference(got) <= 0xffff;
  }

  /// Rounds wrap, and a slot that only long messages reach could keep a letter until its round
  /// comes again. So in two rounds of every half turn a writer fills all of its slots.
  [[nodiscard]] __device__ bool clears_unused_slots() const { return (bits_ & 0x7ffe0000) == 0; }

 private:
  [[nodiscard]] __device__ unsigned difference(flagged_word got) const {
    return static_cast<unsigned>(got >> 32) ^ bits_;
  }

  unsigned bits_;
};

enum class wait_kind : unsigned char { barrier, reduce, exchange, vote, commit, command };

enum class cause : unsigned char {
  timeout,
  deadlock,
  sizes_differ,
  early_return,   // some threads left a stage while others were at a barrier in it
  overwritten,    // the start of dynamic shared memory
  outside_shape,  // a stencil's read
};

/// Why a launch gave up.
struct failure {
  unsigned block;
  wait_kind where;
  cause why;
  unsigned short tag;  // 1, or in the host's copy that of the state; so no failure is all zeros
};

/// All zeros at the start and after a failure has been reported, like the rest of the mail.
struct sync_header {
  unsigned long long arrivals;  // at the barrier
  unsigned long long commits;
  unsigned long long failure_bits;
  unsigned long long last_ticket;  // of a split loop that goes on
  unsigned reduce_epoch;
  unsigned stalled_blocks;
};

/// Where a state's blocks leave their letters.
struct message_buffers {
  static constexpr unsigned sides = 8;
  static constexpr unsigned max_reduce_words = 16;

  /// Copies of each round's letters to all. An H100 sums in 0.98 us with one or eight, and in 0.95
  /// with four.
  static constexpr unsigned max_slot_copies = 4;

  sync_header* header;
  unsigned* stalled_threads;     // [block]
  unsigned* exchange_epochs;     // [block][side]
  flagged_word* reduce_slots;    // [board][round % 2][board_words][board_pitch]
  flagged_word* exchange_slots;  // [reader][side][round % 2][link_words]
  unsigned copy_mask;            // the boards in use, less one
  unsigned slot_pitch;
  unsigned exchange_words;
  unsigned timeout_ticks;  // all ones for no limit
  unsigned short tag;
  unsigned long long* failure_for_host;  // a copy of `failure_bits` in the host's memory

  /// The kernel sets it to a constant. A builtin stage neither skips a wait nor returns early, and
  /// a stencil has no registers to spare for those checks.
  bool is_builtin;

  /// The first report stands.
  __device__ void report(wait_kind where, cause why) const {
    const failure found{block_index(), where, why, 1};
    unsigned long long bits = 0;
    memcpy(&bits, &found, sizeof bits);
    const unsigned long long earlier = atomicCAS(&header->failure_bits, 0, bits);
    // With the tag in `found`, the optimiser would keep each possible report in registers.
    const unsigned long long untagged = (earlier != 0 ? earlier : bits) << 16 >> 16;
    store_to_host(failure_for_host, untagged | static_cast<unsigned long long>(tag) << 48);
  }

  [[nodiscard]] __device__ bool has_failed() const {
    return load_relaxed(&header->failure_bits) != 0;
  }

  /// Polls until `arrived()`. False if this thread or any other has given up. `clashed()` tells
  /// whether the last poll found a letter of the wrong size.
  ///
  /// A slow block is no failure unless there is a timeout. But if every block has a thread that is
  /// stalled, then none can ever send what another waits for.
  ///
  /// With `WholeWarp` all lanes call it, and leave together. Lanes that leave a spin one by one
  /// stay apart, and the shuffles of a sum then take an H100 0.7 us longer.
  template <bool WholeWarp = false, class Poll, class Clash>
  [[nodiscard]] __device__ __forceinline__ bool spin_until(wait_kind where, Poll arrived,
                                                           Clash clashed) const {
    constexpr unsigned between_looks = 64;  // so a wait of a few microseconds never reads the clock
    bool hopeful = true;
    unsigned start = 0;
    const auto finished = [&] {
      const bool mine = arrived() || !hopeful;
      return WholeWarp ? __all_sync(~0U, mine ? 1 : 0) != 0 : mine;
    };
    unsigned polls = 1;
#pragma unroll 1
    for (; !finished(); ++polls) {
      if (polls % between_looks != 0) continue;
      const unsigned now = ticks();
      if (polls == between_looks) start = now;
      polls = is_builtin ? between_looks : note_stall(polls);
      if (where != wait_kind::commit && where != wait_kind::command) {
        report_if_hopeless(where, clashed(), now - start, polls == polls_until_stalled);
      }
      hopeful = !has_failed();
    }
    if (!is_builtin && polls > polls_until_stalled) count_as_stalled(~0U);
    return hopeful;
  }

 private:
  /// Counts this thread as stalled once, and then keeps `polls` from growing.
  [[nodiscard]] __device__ __forceinline__ unsigned note_stall(unsigned polls) const {
    if (polls == polls_until_stalled) count_as_stalled(1);
    return polls < polls_until_stalled ? polls : polls_until_stalled;
  }

  __device__ __forceinline__ void report_if_hopeless(wait_kind where, bool clashed, unsigned waited,
                                                     bool stalled) const {
    const bool late = waited > timeout_ticks;
    if (clashed || late || (stalled && all_are_stalled())) {
      report(where, clashed ? cause::sizes_differ : late ? cause::timeout : cause::deadlock);
    }
  }

  /// `change` is 1, or all ones to take that back.
  __device__ void count_as_stalled(unsigned change) const {
    const unsigned before = atomicAdd(stalled_threads + block_index(), change);
    if (before == 0 || before + change == 0) atomicAdd(&header->stalled_blocks, change);
  }

  [[nodiscard]] __device__ bool all_are_stalled() const {
    return *static_cast<const volatile unsigned*>(&header->stalled_blocks) == block_count();
  }
};

}  // namespace onchip::detail
