// The host's side of `message_buffers`: their memory layout, and the error for each `failure`.
#pragma once

#include <cstddef>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/grid/messages.cuh>
#include <onchip/detail/runtime/buffer.hpp>
#include <onchip/device.cuh>
#include <string>

namespace onchip::detail {

/// A grid too large ever to be co-resident sends no messages, so it gets only the header.
inline message_buffers allocate_message_buffers(suballocator& memory, const device& gpu,
                                                unsigned blocks, unsigned threads,
                                                unsigned exchange_bytes) {
  const auto sms = static_cast<unsigned>(gpu.sm_count);
  const bool may_fit = blocks <= sms * static_cast<unsigned>(gpu.max_blocks_per_sm) &&
                       blocks <= sms * (static_cast<unsigned>(gpu.max_threads_per_sm) / threads);
  const std::size_t writers = may_fit ? blocks : 0;
  const unsigned copies =
      threads < message_buffers::max_slot_copies ? 1 : message_buffers::max_slot_copies;
  message_buffers buffers{};
  buffers.timeout_ticks = ~0U;
  buffers.copy_mask = copies - 1;
  buffers.slot_pitch = static_cast<unsigned>((writers + 15) / 16 * 16);  // whole cache lines
  buffers.exchange_words =
      exchange_bytes == 0 ? 1 : (exchange_bytes + 15) / 16 * 4;  // whole sectors
  buffers.header = memory.take<sync_header>(1);
  buffers.stalled_threads = memory.take<unsigned>(writers);
  buffers.exchange_epochs = memory.take<unsigned>(writers * message_buffers::sides);
  buffers.reduce_slots = memory.take<flagged_word>(
      std::size_t{copies} * 2 * message_buffers::max_reduce_words * buffers.slot_pitch);
  buffers.exchange_slots =
      memory.take<flagged_word>(writers * message_buffers::sides * 2 * buffers.exchange_words);
  return buffers;
}

/// Validates a duration, and converts it to the 1,024 ns units of `ticks()`.
inline unsigned checked_ticks(double seconds, const char* what) {
  const bool within = seconds > 0 && seconds <= 3600;  // false for a NaN too
  if (!within) {
    throw error(cudaErrorInvalidValue, text(what, " is ", std::to_string(seconds),
                                            " s, but must be above 0 and at most 3600"));
  }
  return static_cast<unsigned>(seconds * 1e9 / 1024);
}

/// `outcome` is appended to the message, and says what became of the launch's work.
inline error error_of(failure why, const std::string& outcome) {
  const char* const where = why.where == wait_kind::barrier  ? "a grid barrier"
                            : why.where == wait_kind::reduce ? "a reduction"
                            : why.where == wait_kind::exchange
                                ? "an exchange"
                                : "the end of a pass of repeat_until";
  const auto as = [&](cudaError_t code, const auto&... parts) {
    return error(code, text(parts..., outcome));
  };
  switch (why.why) {
    case cause::sizes_differ:
      return as(cudaErrorInvalidValue, "in ", where, ", block ", why.block,
                " was sent another number of bytes than it expected. Blocks must make the same "
                "calls with the same types, and receive as many elements as are sent");
    case cause::deadlock:
      return as(cudaErrorTimeout, "all blocks were waiting for each other, block ", why.block,
                " in ", where, ". Another block skipped that call");
    case cause::early_return:
      return as(cudaErrorInvalidValue, "in block ", why.block,
                ", some threads returned from a stage while others went on to a __syncthreads(), "
                "a shuffle or a call of the grid. All threads must reach those, so put an `if` "
                "around the work in place of the early return");
    case cause::overwritten:
      return as(cudaErrorInvalidValue, "in block ", why.block,
                ", a stage wrote to an extern __shared__ array, which overlaps the state. Give the "
                "stage an onchip::array as an argument instead");
    case cause::outside_shape:
      return as(cudaErrorInvalidValue, "an update or a residual read a cell outside its shape");
    default:
      return as(cudaErrorTimeout, "block ", why.block, " timed out in ", where,
                ". Another block skipped that call, or needs more time than set_timeout allows");
  }
}

struct chain_error {
  error operator()(failure why) const {
    return error_of(
        why,
        ". That block, and any that waits for it, saved nothing, and later launches did not run");
  }
};

}  // namespace onchip::detail
