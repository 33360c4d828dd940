// What the host and a resident kernel write to each other. docs/resident-protocol.md has the rules.
//
// Every word is a letter: a command's sequence number above 32 bits of data. So data arrives with
// its own flag, in one trip over PCIe. Each word has one writer, and gets plain loads and stores.
#pragma once

#include <onchip/detail/grid/messages.cuh>

namespace onchip::detail {

__host__ __device__ constexpr letter letter_of(unsigned sequence, unsigned data) {
  return letter{sequence} << 32 | data;
}

__host__ __device__ constexpr unsigned sequence_on(letter got) {
  return static_cast<unsigned>(got >> 32);
}

__host__ __device__ constexpr unsigned data_on(letter got) { return static_cast<unsigned>(got); }

/// Letters go to the kernel in pairs, each of which one thread loads. Both have the number, since
/// only a load of 64 bits is sure to be whole.
struct alignas(16) letter_pair {
  letter first;
  letter second;

  [[nodiscard]] __host__ __device__ bool is_of(unsigned sequence) const {
    return sequence_on(first) == sequence && sequence_on(second) == sequence;
  }
};

__host__ __device__ constexpr unsigned pairs_for(unsigned bytes) { return (bytes + 7) / 8; }

/// Every block that takes part answers with one at least.
__host__ __device__ constexpr unsigned letters_for(unsigned bytes) {
  return bytes == 0 ? 1 : (bytes + 3) / 4;
}

enum class verb : unsigned char { call, write, read, leave };

/// The data of the inbox's first pair. The payload follows in the other pairs.
struct alignas(8) command {
  static constexpr unsigned all_blocks = 0xffff;
  static constexpr unsigned max_subjects = 256;

  /// A longer payload goes as plain bytes, after the command has been seen. That takes one more
  /// trip, but half the bytes: an H100 has 8 KB after 5.3 us, and after 8.1 in letters.
  static constexpr unsigned max_inbox_pairs = 256;

  /// In the head of a block's copy: it is to leave once it has dealt with the command.
  static constexpr unsigned then_leave = 1U << 31;

  /// `subject` is the number of a stage or an array, and `offset` is in bytes within that array.
  __host__ __device__ static constexpr command to(verb what, unsigned subject = 0,
                                                  unsigned block = 0, unsigned bytes = 0,
                                                  unsigned offset = 0) {
    return {static_cast<unsigned>(what) << 24 | subject << 16 | block,
            what == verb::call ? bytes : offset << 14 | bytes};
  }

  [[nodiscard]] __host__ __device__ verb what() const { return static_cast<verb>(head >> 24 & 3); }
  [[nodiscard]] __host__ __device__ unsigned subject() const { return head >> 16 & 0xff; }
  [[nodiscard]] __host__ __device__ unsigned block() const { return head & 0xffff; }
  [[nodiscard]] __host__ __device__ unsigned offset() const { return extent >> 14; }
  [[nodiscard]] __host__ __device__ unsigned bytes() const {
    return what() == verb::call ? extent : extent & 0x3fff;
  }
  [[nodiscard]] __host__ __device__ unsigned payload_bytes() const {
    return what() == verb::read ? 0 : bytes();
  }

  /// Its own and the payload's.
  [[nodiscard]] __host__ __device__ unsigned pairs() const {
    return 1 + pairs_for(payload_bytes());
  }

  [[nodiscard]] __host__ __device__ bool is_bulky() const { return pairs() > max_inbox_pairs; }

  unsigned head;
  unsigned extent;
};

/// Where the letters go, and the terms of one launch.
struct post_office {
  static constexpr unsigned door_pitch = 8;  // a cache line for each block

  // In the host's memory.
  letter_pair* inbox;
  letter_pair* parcel;  // a bulky payload, with no sequence numbers
  letter* outbox;
  letter* farewell;  // the launch that is leaving, and the last command that it had accepted

  // In the device's.
  letter_pair* doors;  // each block's copy of a command; block 0's holds the last one accepted
  letter_pair* relay;  // the payload, for the other blocks

  unsigned launch;
  unsigned first_sequence;  // commands before this one are not for this launch
  unsigned first_pairs;     // of that command
  unsigned idle_ticks;
  unsigned lease_ticks;

  // Offsets into dynamic shared memory. The 16 bytes before the payload hold a `notice`.
  unsigned payload;
  unsigned reply;

  unsigned payload_bytes;  // the most that a command carries
  unsigned reply_letters;  // the most of any stage
};

/// A command, as the thread that saw it tells the others of its block.
struct alignas(16) notice {
  unsigned sequence;
  unsigned closing;
  command order;
};

}  // namespace onchip::detail
