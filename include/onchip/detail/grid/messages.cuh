// Communication between the co-resident blocks of a cooperative kernel: a grid barrier, an
// all-reduce and a halo exchange. The last two send flagged words, as NCCL's LL protocol does. Such
// a word has 64 bits: a tag (16 bits of epoch, 16 of the message's size) and 32 bits of data. The
// reader polls until the tag matches, so the data needs no fence and may hold any bit pattern.
//
// An epoch is the sequence number of a message. Each slot has one writer and is double-buffered by
// the epoch's parity. A writer receives from its readers in epoch e + 1 before it starts e + 2, so
// it never overwrites an unread word. A one-way operation, such as a broadcast, would therefore
// need a word back from each reader. Epochs persist in global memory between launches, so a
// replayed graph never accepts a stale word.
//
//   messages.cuh        tags, buffers, and the spin wait that detects timeouts and deadlocks
//   message_memory.hpp  the host's side: the layout of the buffers, and the error messages
//   barrier.cuh         the grid barrier
//   all_reduce.cuh      the all-reduce and the grid-wide vote; block_reduce.cuh reduces one block
//   exchange.cuh        the halo exchange; trade.cuh has its public argument types
//   stage_end.cuh       the checked block barrier that follows each stage
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

using flagged_word = unsigned long long;

/// The upper half of every word of one message.
class message_tag {
 public:
  __device__ message_tag(unsigned epoch, unsigned bytes) : bits_(epoch << 16 | (bytes & 0xffff)) {}

  [[nodiscard]] __device__ flagged_word attach(unsigned data) const {
    return flagged_word{bits_} << 32 | data;
  }
  [[nodiscard]] __device__ bool matches(flagged_word got) const { return difference(got) == 0; }

  /// Whether `got` has this epoch, but belongs to a message of another size.
  [[nodiscard]] __device__ bool differs_in_size(flagged_word got) const {
    return difference(got) != 0 && difference(got) <= 0xffff;
  }

  /// The 16-bit epoch wraps, so a slot that short messages never touch could still hold a matching
  /// tag. Every 32,768 epochs the writer therefore overwrites all slots, in both buffers.
  [[nodiscard]] __device__ bool clears_unused_slots() const { return (bits_ & 0x7ffe0000) == 0; }

 private:
  [[nodiscard]] __device__ unsigned difference(flagged_word got) const {
    return static_cast<unsigned>(got >> 32) ^ bits_;
  }

  unsigned bits_;
};

/// `vote` ends a pass of `repeat_until`, `commit` is the grid barrier before the state is saved,
/// and `command` is a resident kernel's wait for its next command from the host.
enum class wait_kind : unsigned char { barrier, reduce, exchange, vote, commit, command };

enum class cause : unsigned char {
  timeout,
  deadlock,
  sizes_differ,
  early_return,   // some threads left a stage while others were at a barrier in it
  overwritten,    // a stage overwrote the canary in dynamic shared memory
  outside_shape,  // a stencil's update read outside its declared shape
};

/// Why a launch was aborted. It is stored as one 64-bit word, which is zero if nothing failed.
struct failure {
  unsigned block;
  wait_kind where;
  cause why;
  unsigned short state_id;  // 1 on the device, the state's id in the host's copy; 0 if no failure
};

/// The grid's shared counters. Like all the buffers, they are zero at first and after a failure has
/// been reported.
struct sync_header {
  unsigned long long arrivals;  // the counter of the grid barrier
  unsigned long long commits;   // the counter of the barrier that precedes saving the state
  unsigned long long failure_bits;
  unsigned long long continuing_vote;  // see `split_position`
  unsigned reduce_epoch;
  unsigned stalled_blocks;  // the blocks in which a thread has waited `polls_until_stalled` polls
};

/// The global memory through which the blocks of one state communicate.
struct message_buffers {
  static constexpr unsigned sides = 8;  // a block's neighbours in a 2D grid
  static constexpr unsigned max_reduce_words = 16;

  /// The all-reduce slots are replicated, so that fewer blocks poll each copy. A sum takes an H100
  /// 0.98 us with one or eight copies, and 0.95 us with four.
  static constexpr unsigned max_slot_copies = 4;

  sync_header* header;
  unsigned* stalled_threads;     // [block]
  unsigned* exchange_epochs;     // [block][side]
  flagged_word* reduce_slots;    // [copy][epoch % 2][max_reduce_words][slot_pitch]
  flagged_word* exchange_slots;  // [reader][side][epoch % 2][exchange_words]
  unsigned copy_mask;            // the number of copies in use, minus one
  unsigned slot_pitch;
  unsigned exchange_words;
  unsigned timeout_ticks;                // all ones for no limit
  unsigned short state_id;               // tells apart the states that share `failure_for_host`
  unsigned long long* failure_for_host;  // a copy of `failure_bits` in the host's memory

  /// Whether only the library's own code waits, as in a stencil. The kernel sets it to a constant,
  /// so that the deadlock and early-return checks compile away: a stencil has no registers to
  /// spare.
  bool is_trusted;

  /// Records a failure, unless one is recorded already, and copies the recorded one to the host.
  __device__ void report(wait_kind where, cause why) const {
    const failure found{block_index(), where, why, 1};
    unsigned long long bits = 0;
    memcpy(&bits, &found, sizeof bits);
    const unsigned long long earlier = atomicCAS(&header->failure_bits, 0, bits);
    // The id is added late, or the optimiser would keep each possible report in registers.
    const unsigned long long without_id = (earlier != 0 ? earlier : bits) << 16 >> 16;
    store_to_host(failure_for_host, without_id | static_cast<unsigned long long>(state_id) << 48);
  }

  [[nodiscard]] __device__ bool has_failed() const {
    return load_relaxed(&header->failure_bits) != 0;
  }

  /// Polls until `arrived()`. Returns false if any thread of the grid has reported a failure.
  /// `size_mismatch()` tells whether the last poll found a message of the wrong size.
  ///
  /// A slow block is a failure only if a timeout is set. A thread is stalled once it has polled
  /// `polls_until_stalled` times. If every block has a stalled thread, no block can send what
  /// another waits for, and that is reported as a deadlock. A `commit` or `command` wait reports
  /// neither failure, but ends if another thread reports one.
  ///
  /// With `WholeWarp`, all lanes call this function and return together. Lanes that leave a spin
  /// loop one by one stay diverged, and the shuffles of a sum then take an H100 0.7 us longer.
  template <bool WholeWarp = false, class Poll, class Mismatch>
  [[nodiscard]] __device__ __forceinline__ bool spin_until(wait_kind where, Poll arrived,
                                                           Mismatch size_mismatch) const {
    constexpr unsigned polls_per_check = 64;  // a wait of a few microseconds never reads the clock
    bool healthy = true;
    unsigned start = 0;
    const auto finished = [&] {
      const bool mine = arrived() || !healthy;
      return WholeWarp ? __all_sync(~0U, mine ? 1 : 0) != 0 : mine;
    };
    unsigned polls = 1;
#pragma unroll 1
    for (; !finished(); ++polls) {
      if (polls % polls_per_check != 0) continue;
      const unsigned now = ticks();
      if (polls == polls_per_check) start = now;
      polls = is_trusted ? polls_per_check : note_stall(polls);
      if (where != wait_kind::commit && where != wait_kind::command) {
        report_if_failed(where, size_mismatch(), now - start, polls == polls_until_stalled);
      }
      healthy = !has_failed();
    }
    if (!is_trusted && polls > polls_until_stalled) count_as_stalled(~0U);
    return healthy;
  }

 private:
  /// Counts this thread as stalled once, and then keeps `polls` from growing.
  [[nodiscard]] __device__ __forceinline__ unsigned note_stall(unsigned polls) const {
    if (polls == polls_until_stalled) count_as_stalled(1);
    return polls < polls_until_stalled ? polls : polls_until_stalled;
  }

  __device__ __forceinline__ void report_if_failed(wait_kind where, bool size_mismatch,
                                                   unsigned waited, bool stalled) const {
    const bool late = waited > timeout_ticks;
    if (size_mismatch || late || (stalled && all_are_stalled())) {
      report(where, size_mismatch ? cause::sizes_differ : late ? cause::timeout : cause::deadlock);
    }
  }

  /// `change` is 1 when this thread stalls, and all ones (that is, -1) when its wait ends.
  __device__ void count_as_stalled(unsigned change) const {
    const unsigned before = atomicAdd(stalled_threads + block_index(), change);
    if (before == 0 || before + change == 0) atomicAdd(&header->stalled_blocks, change);
  }

  [[nodiscard]] __device__ bool all_are_stalled() const {
    return *static_cast<const volatile unsigned*>(&header->stalled_blocks) == block_count();
  }
};

}  // namespace onchip::detail
