// The halo exchange between neighbouring blocks.
//
// Each channel between two blocks counts its own epochs, and in each epoch both ends send at least
// one word. A block thus waits only for its partners, which may differ between exchanges.
#pragma once

#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/grid/barrier.cuh>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/grid/trade.cuh>

namespace onchip::detail {

/// How many words of one channel a thread polls at once. On an H100 the second load costs a short
/// exchange 0.04 us, and saves 0.2 us when each thread receives two words.
inline constexpr unsigned poll_batch = 2;

/// The send to one neighbour and the receive from it, like `MPI_Sendrecv`. It takes an epoch for
/// each `exchange_words` of the longer span.
template <side Side, class T>
class exchange_channel {
 public:
  /// `epochs` points to this block's epoch counters, one for each side.
  __device__ __forceinline__ exchange_channel(const message_buffers& buffers, unsigned* epochs,
                                              edges kind, const trade_spans<Side, T>& trade)
      : buffers_(buffers),
        stored_epoch_(epochs + own_side),
        epoch_(*stored_epoch_),
        from_(reinterpret_cast<const piece*>(trade.send.data())),
        to_(reinterpret_cast<piece*>(trade.receive.data())),
        sent_bytes_(static_cast<unsigned>(trade.send.size_bytes())),
        expected_bytes_(static_cast<unsigned>(trade.receive.size_bytes())) {
    const unsigned x = blockIdx.x + dx;
    const unsigned y = blockIdx.y + dy;
    partner_ = wrapped(x, gridDim.x) + gridDim.x * (wrapped(y, gridDim.y) + gridDim.y * blockIdx.z);
    const bool linked = kind == edges::periodic || (x < gridDim.x && y < gridDim.y);
    longest_ = linked ? max_of(1, max_of(words_of(sent_bytes_), words_of(expected_bytes_))) : 0;
  }

  /// Whether either span has words from `first` on, so that the channel needs another epoch.
  [[nodiscard]] __device__ bool reaches(int first) const { return first < longest_; }

  __device__ __forceinline__ void start_epoch(int first) {
    const int capacity = reaches(first) ? static_cast<int>(buffers_.exchange_words) : 0;
    const auto words = [=](unsigned bytes) {
      const int left = max_of(1, words_of(bytes) - first);
      return static_cast<unsigned>(left < capacity ? left : capacity);
    };
    first_ = static_cast<unsigned>(first);
    epoch_ += reaches(first) ? 1 : 0;
    const unsigned needed = words(sent_bytes_);
    to_send_ = sent_tag().clears_unused_slots() ? static_cast<unsigned>(capacity) : needed;
    to_receive_ = words(expected_bytes_);
  }

  [[nodiscard]] __device__ bool sends(unsigned k) const { return k < to_send_; }
  [[nodiscard]] __device__ bool expects(unsigned k) const { return k < to_receive_; }

  /// Uses plain stores: with a kilobyte for each neighbour, atomics take an H100 0.2 us longer.
  __device__ __forceinline__ void send(unsigned k) const {
    const flagged_word next = sent_tag().attach(word_at(first_ + k));
    flagged_word* const to = slot(partner_, opposite_side, k);
    if (sends(k)) store_relaxed(to, next);
  }

  // The next four functions work on a thread's batch of words: `k`, `k + threads` and so on.

  __device__ __forceinline__ void poll(unsigned k) {
#pragma unroll
    for (flagged_word& got : got_) {
      got = expects(k) ? load_relaxed(slot(block_index(), own_side, k)) : expected_tag().attach(0);
      k += thread_count();
    }
  }

  [[nodiscard]] __device__ __forceinline__ bool arrived() const {
    bool all = true;
#pragma unroll
    for (const flagged_word got : got_) all &= expected_tag().matches(got);
    return all;
  }

  [[nodiscard]] __device__ bool size_mismatch() const {
    return expected_tag().differs_in_size(got_[0]);
  }

  __device__ __forceinline__ void deliver(unsigned k) const {
#pragma unroll
    for (const flagged_word got : got_) {
#pragma unroll
      for (unsigned p = 0; p < pieces; ++p) {
        const unsigned at = (first_ + k) * pieces + p;
        if (expects(k) && at < expected_bytes_ / sizeof(piece))
          to_[at] = static_cast<piece>(got >> p * piece_bits);
      }
      k += thread_count();
    }
  }

  /// One thread calls this, after a block barrier that follows every read of the stored epoch.
  __device__ __forceinline__ void store_epoch() const {
    if (reaches(0)) *stored_epoch_ = epoch_;
  }

 private:
  using piece = word<(alignof(T) < 4 ? alignof(T) : 4)>;
  static constexpr unsigned pieces = 4 / sizeof(piece);
  static constexpr unsigned piece_bits = 32 / pieces;

  // The sides number a 3 x 3 square without its centre. `dx` and `dy` hold -1 as unsigned.
  static constexpr unsigned own_side = static_cast<unsigned>(Side);
  static constexpr unsigned opposite_side = message_buffers::sides - 1 - own_side;
  static constexpr unsigned cell = own_side < 4 ? own_side : own_side + 1;
  static constexpr unsigned dx = cell % 3 - 1U;
  static constexpr unsigned dy = cell / 3 - 1U;

  __device__ static int words_of(unsigned bytes) { return static_cast<int>((bytes + 3) / 4); }

  __device__ static unsigned wrapped(unsigned at, unsigned size) {
    return at == size ? 0 : at > size ? size - 1 : at;
  }

  [[nodiscard]] __device__ message_tag sent_tag() const { return {epoch_, sent_bytes_}; }
  [[nodiscard]] __device__ message_tag expected_tag() const { return {epoch_, expected_bytes_}; }

  [[nodiscard]] __device__ flagged_word* slot(unsigned reader, unsigned from, unsigned k) const {
    return buffers_.exchange_slots +
           (((reader * message_buffers::sides + from) * 2 + epoch_ % 2) * buffers_.exchange_words +
            k);
  }

  [[nodiscard]] __device__ __forceinline__ unsigned word_at(unsigned k) const {
    unsigned data = 0;
#pragma unroll
    for (unsigned p = 0; p < pieces; ++p) {
      const unsigned at = k * pieces + p;
      if (at < sent_bytes_ / sizeof(piece)) data |= unsigned{from_[at]} << p * piece_bits;
    }
    return data;
  }

  const message_buffers& buffers_;
  unsigned* stored_epoch_;
  unsigned epoch_;
  const piece* from_;
  piece* to_;
  unsigned sent_bytes_;
  unsigned expected_bytes_;
  unsigned partner_ = 0;
  int longest_ = 0;  // in words; 0 past an open edge
  unsigned first_ = 0;
  unsigned to_send_ = 0;  // words in this epoch
  unsigned to_receive_ = 0;
  flagged_word got_[poll_batch] = {};
};

/// Each thread loads from all channels before it tests any tag, so that the L2 latencies overlap.
template <class... Channels>
__device__ __forceinline__ void exchange_all(const message_buffers& buffers, Channels... channels) {
#pragma unroll 1
  for (int first = 0; (channels.reaches(first) || ...);
       first += static_cast<int>(buffers.exchange_words)) {
    (channels.start_epoch(first), ...);
#pragma unroll 1
    for (unsigned k = thread_index(); (channels.sends(k) || ...); k += thread_count())
      (channels.send(k), ...);
    bool succeeded = true;
#pragma unroll 1
    for (unsigned k = thread_index(); succeeded && (channels.expects(k) || ...);
         k += poll_batch * thread_count()) {
      const auto arrived = [&] {
        (channels.poll(k), ...);
        return (channels.arrived() && ...);
      };
      succeeded = buffers.spin_until(wait_kind::exchange, arrived,
                                     [&] { return (channels.size_mismatch() || ...); });
      if (succeeded) (channels.deliver(k), ...);
    }
    sync_or_exit(buffers, succeeded);
  }
  if (thread_index() == 0) (channels.store_epoch(), ...);
}

}  // namespace onchip::detail
