// How a command and its payload reach the shared memory of a resident kernel's blocks. Block 0
// alone listens to the host and decides when all leave. It passes commands on to the doors of the
// others.
#pragma once

#include <onchip/detail/resident/protocol.cuh>
#include <onchip/detail/shared/bump_allocator.cuh>

namespace onchip::detail {

/// All threads of a block make the same calls.
class reception {
 public:
  __device__ __forceinline__ reception(const post_office& office, const mailroom& mail)
      : office_(office), mail_(mail) {
    if (!leads()) return;
    // The launch before may have served the first command while this one was queued.
    const unsigned accepted = sequence_on(door(0)->first);
    sequence_ = accepted >= office.first_sequence ? accepted : office.first_sequence - 1;
    started_ = ticks();
    expect_pairs(office.first_pairs);
  }

  [[nodiscard]] __device__ unsigned sequence() const { return sequence_; }

  /// Waits until a command for this block is in shared memory, or until it is time to leave.
  __device__ __forceinline__ bool next(command& order) {
    while (!closing_) {
      const unsigned arrived = leads() ? listen_to_host() : listen_at_door();
      const notice seen = *notice_board();
      closing_ = seen.closing != 0;
      order = seen.order;
      if (seen.sequence == sequence_ || order.what() == verb::leave) {
        __syncthreads();  // before the notice is written again
        continue;
      }
      sequence_ = seen.sequence;
      const bool passes_on = leads() && order.block() != 0 && block_count() > 1;

      if (passes_on) tell_others(order);
      if (arrived != order.pairs() || closing_) fetch_payload(order, passes_on);
      expect_pairs(order.pairs());
      if (!passes_on) return true;
      if (!order.is_bulky()) relay_from_shared(order.pairs() - 1);

      if (order.block() == command::all_blocks) return true;
      __syncthreads();
    }
    leave();
    return false;
  }

 private:
  /// A look that follows an answer at once comes before the host can have reacted, and the next
  /// must wait for it. With this pause, calls in a row take an H100 2.3 us instead of 3.05.
  static constexpr unsigned reaction_cycles = 800;

  [[nodiscard]] __device__ static bool leads() { return block_rank() == 0; }

  [[nodiscard]] __device__ letter_pair* door(unsigned block) const {
    return office_.doors + size_t{block} * post_office::door_pitch;
  }

  [[nodiscard]] __device__ notice* notice_board() const {
    return shared_at<notice>(office_.payload - unsigned{sizeof(notice)});
  }

  /// The data of pair `k`. Pair 0 is the notice's command, and the payload follows.
  [[nodiscard]] __device__ uint2& landing(unsigned k) const {
    return shared_at<uint2>(office_.payload - 8)[k];
  }

  /// The next command is most often like the last, so each look at the inbox takes as many pairs as
  /// that had. A small payload then needs no trip of its own.
  __device__ __forceinline__ void expect_pairs(unsigned pairs) {
    constexpr unsigned least = 4;  // one line of the host's cache
    looks_ = thread_rank() < least || (thread_rank() < pairs && pairs <= command::max_inbox_pairs);
  }

  /// Returns once a letter of the next command has come, with the number of its pairs that have.
  __device__ __forceinline__ unsigned listen_to_host() {
    const unsigned rank = thread_rank();
    const unsigned waiting_since = ticks();
    pause_for(reaction_cycles);
    for (;;) {
      const bool last_look = overdue_;
      if (last_look) say_farewell();
      bool news = false;
      if (looks_) {
        const letter_pair got = load_pair(office_.inbox + rank);
        const unsigned now = ticks();
        overdue_ = rank == 0 && (now - waiting_since >= office_.idle_ticks ||
                                 now - started_ >= office_.lease_ticks);
        landing(rank) = {data_on(got.first), data_on(got.second)};
        news = got.is_of(sequence_ + 1);
        if (rank == 0) news = post_notice(got.first, news, last_look);
      }
      if (const int arrived = __syncthreads_count(news ? 1 : 0); arrived != 0)
        return static_cast<unsigned>(arrived);
    }
  }

  /// Tells whether the wait is over, for a new command or in order to leave.
  [[nodiscard]] __device__ __forceinline__ bool post_notice(letter head, bool is_new,
                                                            bool last_look) const {
    // A number that is out of turn means that the host has sent this launch away.
    const bool closing = last_look || sequence_on(head) - sequence_ > 1 ||
                         (is_new && command{data_on(head), 0}.what() == verb::leave);
    *reinterpret_cast<uint2*>(notice_board()) = {sequence_ + (is_new ? 1 : 0), closing ? 1U : 0U};
    if (is_new || closing) acquire_again(&office_.inbox->first);
    return is_new || closing;
  }

  /// The host publishes a command and then reads the farewell; here it is the other way round. So
  /// either the last look finds the command, or the host knows at once to launch again.
  __device__ __forceinline__ void say_farewell() const {
    store_to_host(office_.farewell, letter_of(office_.launch, sequence_));
    fence_for_host();
  }

  __device__ __forceinline__ unsigned listen_at_door() const {
    bool heard = true;
    if (thread_rank() == 0) {
      const letter_pair* const own = door(block_rank());
      letter_pair got{};
      const auto arrived = [&] {
        got = load_pair(own);
        return got.is_of(sequence_on(got.first)) &&
               (sequence_on(got.first) != sequence_ || (got.first & command::then_leave) != 0);
      };
      heard = mail_.await(wait::command, arrived, [] { return false; });
      *notice_board() = {sequence_on(got.first),
                         data_on(got.first) & command::then_leave,
                         {data_on(got.first), data_on(got.second)}};
      acquire_again(&own->first);
    }
    go_on_if(mail_, heard);
    return 1;
  }

  /// The fence passes on what this block acquired from the host, such as an earlier command's
  /// writes. It releases to `acquire_again` at the door.
  __device__ __forceinline__ void tell_others(command order) const {
    const bool to_all = order.block() == command::all_blocks;
    if (thread_rank() < block_count()) fence_for_device();
#pragma unroll 1
    for (unsigned block = thread_rank(); block < block_count(); block += thread_count()) {
      if (block == 0 || (!to_all && block != order.block())) continue;
      store_pair(door(block),
                 {letter_of(sequence_, order.head), letter_of(sequence_, order.extent)});
    }
  }

  /// The host writes a payload before its command, and block 0 relays all of it, so this ends.
  /// Warps start at whole lines, as two that share one of the host's take turns, a trip each.
  __device__ __forceinline__ void fetch_payload(command order, bool passes_on) const {
    const auto land = [&](unsigned k, letter_pair got) {
      landing(k) = {data_on(got.first), data_on(got.second)};
      return got.is_of(sequence_);
    };
    if (!leads()) {
      fetch(office_.relay, order.pairs() - 1,
            [&](unsigned k, letter_pair got) { return land(k + 1, got); });
    } else if (!order.is_bulky()) {
      fetch(office_.inbox, order.pairs(),
            [&](unsigned k, letter_pair got) { return k == 0 || land(k, got); });
    } else {
      fetch(office_.parcel, (order.payload_bytes() + 15) / 16, [&](unsigned k, letter_pair got) {
        shared_at<letter_pair>(office_.payload)[k] = got;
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
  __device__ __forceinline__ static void fetch(const letter_pair* from, unsigned pairs,
                                               Accept accept) {
#pragma unroll 1
    for (unsigned k = thread_rank(); k < pairs;) {
      const unsigned next = k + thread_count();
      if (next < pairs) {  // a branch of its own, or ptxas lets the second load wait for the first
        const letter_pair got = load_pair(from + k);
        const letter_pair more = load_pair(from + next);
        const bool whole = accept(k, got);
        if (accept(next, more) && whole) k = next + thread_count();
      } else if (accept(k, load_pair(from + k))) {
        return;
      }
    }
  }

  __device__ __forceinline__ void relay(unsigned k, unsigned long long data) const {
    store_pair(office_.relay + k, {letter_of(sequence_, static_cast<unsigned>(data)),
                                   letter_of(sequence_, static_cast<unsigned>(data >> 32))});
  }

  __device__ __forceinline__ void relay_from_shared(unsigned pairs) const {
#pragma unroll 1
    for (unsigned k = thread_rank(); k < pairs; k += thread_count()) {
      relay(k, shared_at<unsigned long long>(office_.payload)[k]);
    }
  }

  /// A door may hold a command that its block has yet to see, so the mark is added to it.
  __device__ __forceinline__ void leave() const {
#pragma unroll 1
    for (unsigned block = thread_rank(); leads() && block < block_count();
         block += thread_count()) {
      if (block != 0) atomicOr(&door(block)->first, letter{command::then_leave});
    }
    if (thread_rank() == 0)
      store_pair(door(block_rank()), {leads() ? letter_of(sequence_, 0) : 0, 0});
  }

  const post_office& office_;
  const mailroom& mail_;
  unsigned sequence_ = 0;  // of the last command taken
  unsigned started_ = 0;
  bool looks_ = false;
  bool overdue_ = false;
  bool closing_ = false;
};

}  // namespace onchip::detail
