// How a command and its payload reach the shared memory of a resident kernel's blocks. Block 0
// alone listens to the host and decides when all leave. It passes commands on to the doors of the
// others.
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
    if (!leads()) return;
    // The launch before may have served the first command while this one was queued.
    const unsigned accepted = sequence_of(block_inbox(0)->first);
    sequence_ = accepted >= channel.first_sequence ? accepted : channel.first_sequence - 1;
    started_ = ticks();
    expect_pairs(channel.first_pairs);
  }

  [[nodiscard]] __device__ unsigned sequence() const { return sequence_; }

  /// Waits until a command for this block is in shared memory, or until it is time to leave.
  __device__ __forceinline__ bool next(command& cmd) {
    while (!closing_) {
      const unsigned arrived = leads() ? poll_host() : poll_block_inbox();
      const shared_command seen = *command_in_shared();
      closing_ = seen.closing != 0;
      cmd = seen.cmd;
      if (seen.sequence == sequence_ || cmd.what() == opcode::leave) {
        __syncthreads();  // before the notice is written again
        continue;
      }
      sequence_ = seen.sequence;
      const bool passes_on = leads() && cmd.block() != 0 && block_count() > 1;

      if (passes_on) tell_others(cmd);
      if (arrived != cmd.pairs() || closing_) fetch_payload(cmd, passes_on);
      expect_pairs(cmd.pairs());
      if (!passes_on) return true;
      if (!cmd.is_bulky()) relay_from_shared(cmd.pairs() - 1);

      if (cmd.block() == command::all_blocks) return true;
      __syncthreads();
    }
    leave();
    return false;
  }

 private:
  /// A look that follows an answer at once comes before the host can have reacted, and the next
  /// must wait for it. With this pause, calls in a row take an H100 2.3 us instead of 3.05.
  static constexpr unsigned reaction_cycles = 800;

  [[nodiscard]] __device__ static bool leads() { return block_index() == 0; }

  [[nodiscard]] __device__ flagged_pair* block_inbox(unsigned block) const {
    return channel_.block_inboxes + size_t{block} * command_channel::block_inbox_pitch;
  }

  [[nodiscard]] __device__ shared_command* command_in_shared() const {
    return shared_at<shared_command>(channel_.payload - unsigned{sizeof(shared_command)});
  }

  /// The data of pair `k`. Pair 0 is the notice's command, and the payload follows.
  [[nodiscard]] __device__ uint2& landing(unsigned k) const {
    return shared_at<uint2>(channel_.payload - 8)[k];
  }

  /// The next command is most often like the last, so each look at the inbox takes as many pairs as
  /// that had. A small payload then needs no trip of its own.
  __device__ __forceinline__ void expect_pairs(unsigned pairs) {
    constexpr unsigned least = 4;  // one line of the host's cache
    looks_ =
        thread_index() < least || (thread_index() < pairs && pairs <= command::max_inbox_pairs);
  }

  /// Returns once a letter of the next command has come, with the number of its pairs that have.
  __device__ __forceinline__ unsigned poll_host() {
    const unsigned rank = thread_index();
    const unsigned waiting_since = ticks();
    pause_for(reaction_cycles);
    for (;;) {
      const bool last_look = overdue_;
      if (last_look) announce_exit();
      bool news = false;
      if (looks_) {
        const flagged_pair got = load_pair(channel_.inbox + rank);
        const unsigned now = ticks();
        overdue_ = rank == 0 && (now - waiting_since >= channel_.idle_ticks ||
                                 now - started_ >= channel_.lease_ticks);
        landing(rank) = {data_of(got.first), data_of(got.second)};
        news = got.is_of(sequence_ + 1);
        if (rank == 0) news = share_command(got.first, news, last_look);
      }
      if (const int arrived = __syncthreads_count(news ? 1 : 0); arrived != 0)
        return static_cast<unsigned>(arrived);
    }
  }

  /// Tells whether the wait is over, for a new command or in order to leave.
  [[nodiscard]] __device__ __forceinline__ bool share_command(flagged_word head, bool is_new,
                                                              bool last_look) const {
    // A number that is out of turn means that the host has sent this launch away.
    const bool closing = last_look || sequence_of(head) - sequence_ > 1 ||
                         (is_new && command{data_of(head), 0}.what() == opcode::leave);
    *reinterpret_cast<uint2*>(command_in_shared()) = {sequence_ + (is_new ? 1 : 0),
                                                      closing ? 1U : 0U};
    if (is_new || closing) acquire_again(&channel_.inbox->first);
    return is_new || closing;
  }

  /// The host publishes a command and then reads the farewell; here it is the other way round. So
  /// either the last look finds the command, or the host knows at once to launch again.
  __device__ __forceinline__ void announce_exit() const {
    store_to_host(channel_.exit_message, make_flagged(channel_.launch, sequence_));
    fence_for_host();
  }

  __device__ __forceinline__ unsigned poll_block_inbox() const {
    bool heard = true;
    if (thread_index() == 0) {
      const flagged_pair* const own = block_inbox(block_index());
      flagged_pair got{};
      const auto arrived = [&] {
        got = load_pair(own);
        return got.is_of(sequence_of(got.first)) &&
               (sequence_of(got.first) != sequence_ || (got.first & command::then_leave) != 0);
      };
      heard = buffers_.spin_until(wait_kind::command, arrived, [] { return false; });
      *command_in_shared() = {sequence_of(got.first),
                              data_of(got.first) & command::then_leave,
                              {data_of(got.first), data_of(got.second)}};
      acquire_again(&own->first);
    }
    sync_or_exit(buffers_, heard);
    return 1;
  }

  /// The fence passes on what this block acquired from the host, such as an earlier command's
  /// writes. It releases to `acquire_again` at the door.
  __device__ __forceinline__ void tell_others(command cmd) const {
    const bool to_all = cmd.block() == command::all_blocks;
    if (thread_index() < block_count()) fence_for_device();
#pragma unroll 1
    for (unsigned block = thread_index(); block < block_count(); block += thread_count()) {
      if (block == 0 || (!to_all && block != cmd.block())) continue;
      store_pair(block_inbox(block),
                 {make_flagged(sequence_, cmd.head), make_flagged(sequence_, cmd.extent)});
    }
  }

  /// The host writes a payload before its command, and block 0 relays all of it, so this ends.
  /// Warps start at whole lines, as two that share one of the host's take turns, a trip each.
  __device__ __forceinline__ void fetch_payload(command cmd, bool passes_on) const {
    const auto land = [&](unsigned k, flagged_pair got) {
      landing(k) = {data_of(got.first), data_of(got.second)};
      return got.is_of(sequence_);
    };
    if (!leads()) {
      fetch(channel_.relay, cmd.pairs() - 1,
            [&](unsigned k, flagged_pair got) { return land(k + 1, got); });
    } else if (!cmd.is_bulky()) {
      fetch(channel_.inbox, cmd.pairs(),
            [&](unsigned k, flagged_pair got) { return k == 0 || land(k, got); });
    } else {
      fetch(channel_.bulk_payload, (cmd.payload_bytes() + 15) / 16,
            [&](unsigned k, flagged_pair got) {
              shared_at<flagged_pair>(channel_.payload)[k] = got;
              if (passes_on) {
                relay(2 * k, got.first);
                relay(2 * k + 1, got.second);
              }
              return true;
            });
    }
    __syncthreads();
  }

  /// Loads each pair until `accept` takes it, two at a time.
  template <class Accept>
  __device__ __forceinline__ static void fetch(const flagged_pair* from, unsigned pairs,
                                               Accept accept) {
#pragma unroll 1
    for (unsigned k = thread_index(); k < pairs;) {
      const unsigned next = k + thread_count();
      if (next < pairs) {  // a branch of its own, or ptxas lets the second load wait for the first
        const flagged_pair got = load_pair(from + k);
        const flagged_pair more = load_pair(from + next);
        const bool whole = accept(k, got);
        if (accept(next, more) && whole) k = next + thread_count();
      } else if (accept(k, load_pair(from + k))) {
        return;
      }
    }
  }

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

  /// A door may hold a command that its block has yet to see, so the mark is added to it.
  __device__ __forceinline__ void leave() const {
#pragma unroll 1
    for (unsigned block = thread_index(); leads() && block < block_count();
         block += thread_count()) {
      if (block != 0) atomicOr(&block_inbox(block)->first, flagged_word{command::then_leave});
    }
    if (thread_index() == 0)
      store_pair(block_inbox(block_index()), {leads() ? make_flagged(sequence_, 0) : 0, 0});
  }

  const command_channel& channel_;
  const message_buffers& buffers_;
  unsigned sequence_ = 0;  // of the last command taken
  unsigned started_ = 0;
  bool looks_ = false;
  bool overdue_ = false;
  bool closing_ = false;
};

}  // namespace onchip::detail
