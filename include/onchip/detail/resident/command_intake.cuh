// Brings each command and its payload into the blocks' shared memory. Only block 0 polls the host
// and decides when the kernel exits; it forwards commands to the other blocks' inboxes.
#pragma once

#include <onchip/detail/grid/barrier.cuh>
#include <onchip/detail/resident/protocol.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>

namespace onchip::detail {

/// All threads of a block make the same calls.
class command_intake {
 public:
  __device__ __forceinline__ command_intake(const command_channel& channel,
                                            const message_buffers& buffers)
      : channel_(channel), buffers_(buffers) {
    if (!is_leader()) return;
    // The previous launch may have served the first command while this launch was queued.
    const unsigned accepted = sequence_of(block_inbox(0)->first);
    sequence_ = accepted >= channel.first_sequence ? accepted : channel.first_sequence - 1;
    started_ = ticks();
    expect_pairs(channel.first_pairs);
  }

  [[nodiscard]] __device__ unsigned sequence() const { return sequence_; }

  /// Waits until a command for this block is in shared memory. Returns false when it must exit.
  __device__ __forceinline__ bool next(command& cmd) {
    while (!closing_) {
      const unsigned arrived = is_leader() ? poll_host() : poll_block_inbox();
      const shared_command seen = *command_in_shared();
      closing_ = seen.closing != 0;
      cmd = seen.cmd;
      if (seen.sequence == sequence_ || cmd.what() == opcode::stop) {
        __syncthreads();  // all threads have read the command before it is overwritten
        continue;
      }
      sequence_ = seen.sequence;
      const bool forwards = is_leader() && cmd.block() != 0 && block_count() > 1;

      if (forwards) forward_command(cmd);
      if (arrived != cmd.pairs() || closing_) fetch_payload(cmd, forwards);
      expect_pairs(cmd.pairs());
      if (!forwards) return true;
      if (!cmd.is_bulk()) relay_from_shared(cmd.pairs() - 1);

      if (cmd.block() == command::all_blocks) return true;
      __syncthreads();
    }
    broadcast_exit();
    return false;
  }

 private:
  /// A poll right after a reply comes before the host can react, and delays the next poll by a
  /// round trip. With this pause, back-to-back calls on an H100 take 2.3 us each instead of 3.05.
  static constexpr unsigned reaction_cycles = 800;

  [[nodiscard]] __device__ static bool is_leader() { return block_index() == 0; }

  [[nodiscard]] __device__ flagged_pair* block_inbox(unsigned block) const {
    return channel_.block_inboxes + size_t{block} * command_channel::block_inbox_pitch;
  }

  [[nodiscard]] __device__ shared_command* command_in_shared() const {
    return shared_at<shared_command>(channel_.payload - unsigned{sizeof(shared_command)});
  }

  /// Where the data of pair `k` goes. Pair 0 is `shared_command::cmd`, and the payload follows.
  [[nodiscard]] __device__ uint2& pair_in_shared(unsigned k) const {
    return shared_at<uint2>(channel_.payload - 8)[k];
  }

  /// The next command usually resembles the last, so each poll of the inbox loads as many pairs as
  /// the last had. A small payload then needs no round trip of its own.
  __device__ __forceinline__ void expect_pairs(unsigned pairs) {
    constexpr unsigned min_pairs = 4;  // one line of the host's cache
    polls_inbox_ =
        thread_index() < min_pairs || (thread_index() < pairs && pairs <= command::max_inbox_pairs);
  }

  /// Polls until part of the next command arrives, or the kernel must exit. Returns how many pairs
  /// arrived; on exit, pair 0 counts as one.
  __device__ __forceinline__ unsigned poll_host() {
    const unsigned thread = thread_index();
    const unsigned waiting_since = ticks();
    pause_for(reaction_cycles);
    for (;;) {
      const bool final_poll = expired_;
      if (final_poll) announce_exit();
      bool received = false;
      if (polls_inbox_) {
        const flagged_pair got = load_pair(channel_.inbox + thread);
        const unsigned now = ticks();
        expired_ = thread == 0 && (now - waiting_since >= channel_.idle_ticks ||
                                   now - started_ >= channel_.lease_ticks);
        pair_in_shared(thread) = {data_of(got.first), data_of(got.second)};
        received = got.has_sequence(sequence_ + 1);
        if (thread == 0) received = share_command(got.first, received, final_poll);
      }
      if (const int arrived = __syncthreads_count(received ? 1 : 0); arrived != 0)
        return static_cast<unsigned>(arrived);
    }
  }

  /// Passes what thread 0 found to its block. Returns whether polling ends, for a command or an
  /// exit.
  [[nodiscard]] __device__ __forceinline__ bool share_command(flagged_word head, bool is_new,
                                                              bool final_poll) const {
    // A sequence number out of order means that this launch has missed a `stop`.
    const bool closing = final_poll || sequence_of(head) - sequence_ > 1 ||
                         (is_new && command{data_of(head), 0}.what() == opcode::stop);
    *reinterpret_cast<uint2*>(command_in_shared()) = {sequence_ + (is_new ? 1 : 0),
                                                      closing ? 1U : 0U};
    if (is_new || closing) upgrade_to_acquire(&channel_.inbox->first);
    return is_new || closing;
  }

  /// The host writes a command and then reads the exit message; the kernel does the reverse. So
  /// either the final poll finds the command, or the host sees that it must launch again.
  __device__ __forceinline__ void announce_exit() const {
    store_to_host(channel_.exit_message, make_flagged(channel_.launch, sequence_));
    fence_for_host();
  }

  __device__ __forceinline__ unsigned poll_block_inbox() const {
    bool succeeded = true;
    if (thread_index() == 0) {
      const flagged_pair* const own = block_inbox(block_index());
      flagged_pair got{};
      const auto arrived = [&] {
        got = load_pair(own);
        return got.has_sequence(sequence_of(got.first)) &&
               (sequence_of(got.first) != sequence_ || (got.first & command::exit_flag) != 0);
      };
      succeeded = buffers_.spin_until(wait_kind::command, arrived, [] { return false; });
      *command_in_shared() = {sequence_of(got.first),
                              data_of(got.first) & command::exit_flag,
                              {data_of(got.first), data_of(got.second)}};
      upgrade_to_acquire(&own->first);
    }
    sync_or_exit(buffers_, succeeded);
    return 1;
  }

  /// The fence releases what this block acquired from the host, such as an earlier command's
  /// writes. It pairs with `upgrade_to_acquire` in `poll_block_inbox`.
  __device__ __forceinline__ void forward_command(command cmd) const {
    const bool to_all = cmd.block() == command::all_blocks;
    if (thread_index() < block_count()) fence_for_device();
#pragma unroll 1
    for (unsigned block = thread_index(); block < block_count(); block += thread_count()) {
      if (block == 0 || (!to_all && block != cmd.block())) continue;
      store_pair(block_inbox(block),
                 {make_flagged(sequence_, cmd.head), make_flagged(sequence_, cmd.extent)});
    }
  }

  /// Copies the payload to shared memory. The wait ends, since the host writes a payload before its
  /// command and block 0 relays all of it. The inbox is read from pair 0 so that each warp starts
  /// on a cache line: two warps that share a line of host memory take a round trip each, in turn.
  ///
  /// Letting 64 blocks each poll for and fetch a part of an 8 KB request would save 0.7 us on an
  /// H100 but add 0.5 us on its host. Non-temporal stores of the request would save 0.15 us.
  __device__ __forceinline__ void fetch_payload(command cmd, bool forwards) const {
    const auto store_in_shared = [&](unsigned k, flagged_pair got) {
      pair_in_shared(k) = {data_of(got.first), data_of(got.second)};
      return got.has_sequence(sequence_);
    };
    if (!is_leader()) {
      fetch(channel_.relay, cmd.pairs() - 1,
            [&](unsigned k, flagged_pair got) { return store_in_shared(k + 1, got); });
    } else if (!cmd.is_bulk()) {
      fetch(channel_.inbox, cmd.pairs(),
            [&](unsigned k, flagged_pair got) { return k == 0 || store_in_shared(k, got); });
    } else {
      fetch(channel_.bulk_payload(sequence_), (cmd.payload_bytes() + 15) / 16,
            [&](unsigned k, flagged_pair got) {
              shared_at<flagged_pair>(channel_.payload)[k] = got;
              if (forwards) {
                relay(2 * k, got.first);
                relay(2 * k + 1, got.second);
              }
              return true;
            });
    }
    __syncthreads();
  }

  /// Reloads each pair until `accept` returns true for it. A thread keeps two loads in flight.
  template <class Accept>
  __device__ __forceinline__ static void fetch(const flagged_pair* from, unsigned pairs,
                                               Accept accept) {
#pragma unroll 1
    for (unsigned k = thread_index(); k < pairs;) {
      const unsigned next = k + thread_count();
      if (next < pairs) {  // without this branch, ptxas serialises the two loads
        const flagged_pair got = load_pair(from + k);
        const flagged_pair more = load_pair(from + next);
        const bool accepted = accept(k, got);
        if (accept(next, more) && accepted) k = next + thread_count();
      } else if (accept(k, load_pair(from + k))) {
        return;
      }
    }
  }

  /// Publishes 8 bytes of the payload in device memory, for the other blocks.
  __device__ __forceinline__ void relay(unsigned k, unsigned long long data) const {
    store_pair(channel_.relay + k, {make_flagged(sequence_, static_cast<unsigned>(data)),
                                    make_flagged(sequence_, static_cast<unsigned>(data >> 32))});
  }

  __device__ __forceinline__ void relay_from_shared(unsigned pairs) const {
#pragma unroll 1
    for (unsigned k = thread_index(); k < pairs; k += thread_count()) {
      relay(k, shared_at<unsigned long long>(channel_.payload)[k]);
    }
  }

  /// An inbox may hold a command that its block has not yet seen, so the exit flag is ORed into it.
  /// Each block resets its own inbox. Block 0 stores the last sequence number for the next launch.
  __device__ __forceinline__ void broadcast_exit() const {
#pragma unroll 1
    for (unsigned block = thread_index(); is_leader() && block < block_count();
         block += thread_count()) {
      if (block != 0) atomicOr(&block_inbox(block)->first, flagged_word{command::exit_flag});
    }
    if (thread_index() == 0)
      store_pair(block_inbox(block_index()), {is_leader() ? make_flagged(sequence_, 0) : 0, 0});
  }

  const command_channel& channel_;
  const message_buffers& buffers_;
  unsigned sequence_ = 0;  // of the last command taken
  unsigned started_ = 0;
  bool polls_inbox_ = false;
  bool expired_ = false;
  bool closing_ = false;
};

}  // namespace onchip::detail
