// A resident kernel is a persistent kernel that serves commands from the host, one at a time. It
// keeps a `state`, a set of arrays for each block, in shared memory. A command reads or writes one
// of those arrays, or calls a stage, which is one of the user's functors.
//
// The host writes a command to an inbox in pinned memory. Block 0 polls the inbox and forwards the
// command to the other blocks, and each block that takes part writes a reply to the outbox. As in
// NCCL's LL protocol, messages are flagged words, with the command's sequence number in the high 32
// bits and data in the low 32, so data and flag cross PCIe together. A read-modify-write is not
// atomic over PCIe, so each word in host memory has one writer and gets only aligned loads and
// stores.
//
// Block 0 decides for all blocks. With n the last sequence number it accepted, its phases are:
//
//   start       Load the state and the tables. Take n from the previous launch or the launch's
//               parameters, whichever is later. Go to poll.
//   poll        On command n + 1, go to serve. On `stop` or a number out of order, go to exit. When
//               the idle time or the lease (the time limit of one launch) ends, write the exit
//               message, fence, and go to final poll.
//   serve       Forward the command, run it and reply. Go to poll.
//   final poll  Serve command n + 1 if it is there. Go to exit.
//   exit        Set the exit flag in each block's inbox, pass a grid barrier and save the state.
//
// A command's global writes are visible to later commands through release/acquire pairs. After a
// stage that may write global memory, a block fences at system scope before its reply, which the
// host acquires. The host releases the next command; block 0 acquires it, and fences at GPU scope
// before it writes the inboxes of the other blocks, which acquire it in turn.
//
//   command_intake.cuh    the state machine above; kernel.cuh runs the commands and replies
//   client.hpp            the host's side, and why no command is lost or run twice
//   replies.hpp           reads the outbox; ticket.hpp is the future for a reply
//   plan.hpp              checks the stages, and lays out shared memory
//   request_reply.cuh     passes a request and a reply to a stage
//   launch_resources.hpp  the stream, the buffers and the launch; options.hpp has the time limits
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

/// One thread loads a pair of words with a single instruction. Both words carry the sequence
/// number, since only 64-bit loads are guaranteed to be atomic.
struct alignas(16) flagged_pair {
  flagged_word first;
  flagged_word second;

  [[nodiscard]] __host__ __device__ bool has_sequence(unsigned sequence) const {
    return sequence_of(first) == sequence && sequence_of(second) == sequence;
  }
};

__host__ __device__ constexpr unsigned pairs_for(unsigned bytes) { return (bytes + 7) / 8; }

/// The words in a reply. Even an empty reply has one, which signals completion.
__host__ __device__ constexpr unsigned words_for(unsigned bytes) {
  return bytes == 0 ? 1 : (bytes + 3) / 4;
}

/// These four fill the two bits that `command::what` decodes. A new opcode also needs its sizes in
/// `command`, a branch in `server::serve`, and a member of `onchip::resident` that sends it.
enum class opcode : unsigned char { call, write, read, stop };

/// The data of the inbox's first pair. The payload follows in the other pairs.
struct alignas(8) command {
  static constexpr unsigned all_blocks = 0xffff;
  static constexpr unsigned max_targets = 256;

  /// A longer payload is a bulk payload: plain bytes, fetched once the command has been seen. That
  /// adds a round trip but halves the traffic: 8 KB reach an H100 in 5.3 us instead of 8.1.
  static constexpr unsigned max_inbox_pairs = 256;

  /// Set in `head` in a block's inbox: the block must exit once it has served the command.
  static constexpr unsigned exit_flag = 1U << 31;

  /// `target` is the index of a stage or an array, and `offset` is in bytes within that array.
  __host__ __device__ static constexpr command to(opcode what, unsigned target = 0,
                                                  unsigned block = 0, unsigned bytes = 0,
                                                  unsigned offset = 0) {
    return {static_cast<unsigned>(what) << 24 | target << 16 | block,
            what == opcode::call ? bytes : offset << 14 | bytes};
  }

  [[nodiscard]] __host__ __device__ opcode what() const {
    return static_cast<opcode>(head >> 24 & 3);
  }
  [[nodiscard]] __host__ __device__ unsigned target() const { return head >> 16 & 0xff; }
  [[nodiscard]] __host__ __device__ unsigned block() const { return head & 0xffff; }
  [[nodiscard]] __host__ __device__ unsigned offset() const { return extent >> 14; }
  [[nodiscard]] __host__ __device__ unsigned bytes() const {
    return what() == opcode::call ? extent : extent & 0x3fff;
  }
  [[nodiscard]] __host__ __device__ unsigned payload_bytes() const {
    return what() == opcode::read ? 0 : bytes();
  }

  /// The number of pairs that the command and its payload take as flagged words.
  [[nodiscard]] __host__ __device__ unsigned pairs() const {
    return 1 + pairs_for(payload_bytes());
  }

  [[nodiscard]] __host__ __device__ bool is_bulk() const { return pairs() > max_inbox_pairs; }

  unsigned head;    // bits 24-25: opcode; 16-23: target; 0-15: block
  unsigned extent;  // a call's request size, or a copy's offset << 14 | bytes
};

/// The addresses of the protocol's buffers, and the parameters of one launch.
struct command_channel {
  static constexpr unsigned block_inbox_pitch = 8;  // a cache line for each block

  /// Commands alternate between two buffers; see `client::prepare_caches`.
  [[nodiscard]] __host__ __device__ flagged_pair* bulk_payload(unsigned sequence) const {
    return bulk_payloads + sequence % 2 * (payload_bytes / sizeof(flagged_pair));
  }

  // In pinned host memory. The host writes the first two, and the kernel the others.
  flagged_pair* inbox;
  flagged_pair* bulk_payloads;  // plain bytes, without sequence numbers
  flagged_word* outbox;
  flagged_word* exit_message;  // the launch's number as flag, its last accepted command as data

  // In device memory. Block 0's own inbox keeps the last accepted number for the next launch.
  flagged_pair* block_inboxes;  // each block's copy of a command
  flagged_pair* relay;          // the payload, for the other blocks

  unsigned launch;          // counts the launches, from 1
  unsigned first_sequence;  // this launch ignores earlier commands
  unsigned first_pairs;     // the size of that first command, in pairs
  unsigned idle_ticks;      // a tick is 1,024 ns
  unsigned lease_ticks;

  // Offsets into dynamic shared memory. The 16 bytes before the payload hold a `shared_command`.
  unsigned payload;
  unsigned reply;

  unsigned payload_bytes;  // the largest payload of any command
  unsigned reply_words;    // the largest reply of any stage
};

/// A command in shared memory, through which the polling thread passes it to its block.
struct alignas(16) shared_command {
  unsigned sequence;
  unsigned closing;  // nonzero if the block must exit, after serving `cmd` if that is new
  command cmd;
};

}  // namespace onchip::detail
