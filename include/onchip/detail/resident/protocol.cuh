// What the host and a resident kernel write to each other. docs/resident-protocol.md has the rules.
//
// Every word is a letter: a command's sequence number above 32 bits of data. So data arrives with
// its own flag, in one trip over PCIe. Each word has one writer, and gets plain loads and stores.
#pragma once

#include <onchip/detail/grid/messages.cuh>

namespace onchip::detail {

__host__ __device__ constexpr flagged_word make_flagged(unsigned sequence, unsigned data) {
  return flagged_word{sequence} << 32 | data;
}

__host__ __device__ constexpr unsigned sequence_of(flagged_word got) {
  return static_cast<unsigned>(got >> 32);
}

__host__ __device__ constexpr unsigned data_of(flagged_word got) {
  return static_cast<unsigned>(got);
}

/// Letters go to the kernel in pairs, each of which one thread loads. Both have the number, since
/// only a load of 64 bits is sure to be whole.
struct alignas(16) flagged_pair {
  flagged_word first;
  flagged_word second;

  [[nodiscard]] __host__ __device__ bool is_of(unsigned sequence) const {
    return sequence_of(first) == sequence && sequence_of(second) == sequence;
  }
};

__host__ __device__ constexpr unsigned pairs_for(unsigned bytes) { return (bytes + 7) / 8; }

/// Every block that takes part answers with one at least.
__host__ __device__ constexpr unsigned words_for(unsigned bytes) {
  return bytes == 0 ? 1 : (bytes + 3) / 4;
}

enum class opcode : unsigned char { call, write, read, leave };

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
  __host__ __device__ static constexpr command to(opcode what, unsigned subject = 0,
                                                  unsigned block = 0, unsigned bytes = 0,
                                                  unsigned offset = 0) {
    return {static_cast<unsigned>(what) << 24 | subject << 16 | block,
            what == opcode::call ? bytes : offset << 14 | bytes};
  }

  [[nodiscard]] __host__ __device__ opcode what() const {
    return static_cast<opcode>(head >> 24 & 3);
  }
  [[nodiscard]] __host__ __device__ unsigned subject() const { return head >> 16 & 0xff; }
  [[nodiscard]] __host__ __device__ unsigned block() const { return head & 0xffff; }
  [[nodiscard]] __host__ __device__ unsigned offset() const { return extent >> 14; }
  [[nodiscard]] __host__ __device__ unsigned bytes() const {
    return what() == opcode::call ? extent : extent & 0x3fff;
  }
  [[nodiscard]] __host__ __device__ unsigned payload_bytes() const {
    return what() == opcode::read ? 0 : bytes();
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
struct command_channel {
  static constexpr unsigned block_inbox_pitch = 8;  // a cache line for each block

  // In the host's memory.
  flagged_pair* inbox;
  flagged_pair* bulk_payload;  // a bulky payload, with no sequence numbers
  flagged_word* outbox;
  flagged_word*
      exit_message;  // the launch that is leaving, and the last command that it had accepted

  // In the device's.
  flagged_pair*
      block_inboxes;    // each block's copy of a command; block 0's holds the last one accepted
  flagged_pair* relay;  // the payload, for the other blocks

  unsigned launch;
  unsigned first_sequence;  // commands before this one are not for this launch
  unsigned first_pairs;     // of that command
  unsigned idle_ticks;
  unsigned lease_ticks;

  // Offsets into dynamic shared memory. The 16 bytes before the payload hold a `shared_command`.
  unsigned payload;
  unsigned reply;

  unsigned payload_bytes;  // the most that a command carries
  unsigned reply_words;    // the most of any stage
};

/// A command, as the thread that saw it tells the others of its block.
struct alignas(16) shared_command {
  unsigned sequence;
  unsigned closing;
  command cmd;
};

}  // namespace onchip::detail
