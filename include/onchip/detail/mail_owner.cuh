// The host's side of a mailroom: its memory, and its failures in words.
#pragma once

#include <cstddef>
#include <cstdint>
#include <onchip/allocator.cuh>
#include <onchip/detail/mail.cuh>
#include <onchip/device.cuh>
#include <onchip/error.cuh>
#include <string>

namespace onchip::detail {

/// Hands out aligned pieces of one allocation. Without memory it only counts the bytes to allocate.
class carver {
 public:
  explicit carver(void* memory = nullptr) : memory_(static_cast<char*>(memory)) {}

  template <class T>
  T* take(std::size_t count) {
    constexpr std::size_t line = 128;
    constexpr std::size_t alignment = alignof(T) > line ? alignof(T) : line;
    const std::size_t start = used_;
    used_ += alignment + count * sizeof(T);
    if (memory_ == nullptr) return nullptr;
    const std::size_t gap = (0 - reinterpret_cast<std::uintptr_t>(memory_ + start)) % alignment;
    return reinterpret_cast<T*>(memory_ + start + gap);
  }

  [[nodiscard]] std::size_t bytes() const { return used_; }

 private:
  char* memory_;
  std::size_t used_ = 0;
};

/// Blocks that can never all be resident never write to each other, so they get a header alone.
inline mailroom carve_mailroom(carver& memory, const device& gpu, unsigned blocks, unsigned threads,
                               unsigned exchange_bytes) {
  const auto sms = static_cast<unsigned>(gpu.sm_count);
  const bool may_fit = blocks <= sms * static_cast<unsigned>(gpu.max_blocks_per_sm) &&
                       blocks <= sms * (static_cast<unsigned>(gpu.max_threads_per_sm) / threads);
  const std::size_t writers = may_fit ? blocks : 0;
  const unsigned boards = threads < mailroom::most_boards ? 1 : mailroom::most_boards;
  mailroom mail{};
  mail.board_mask = boards - 1;
  mail.board_pitch = static_cast<unsigned>((writers + 15) / 16 * 16);          // whole cache lines
  mail.link_words = exchange_bytes == 0 ? 1 : (exchange_bytes + 15) / 16 * 4;  // whole sectors
  mail.header = memory.take<mail_header>(1);
  mail.link_rounds = memory.take<unsigned>(writers * mailroom::sides);
  mail.boards =
      memory.take<letter>(std::size_t{boards} * 2 * mailroom::board_words * mail.board_pitch);
  mail.links = memory.take<letter>(writers * mailroom::sides * 2 * mail.link_words);
  return mail;
}

inline unsigned checked_ticks(double seconds, const char* what) {
  const bool within = seconds > 0 && seconds <= 3600;  // false for a NaN too
  if (!within) {
    throw error(cudaErrorInvalidValue, text(what, " is ", std::to_string(seconds),
                                            " s, but must be above 0 and at most 3600"));
  }
  return static_cast<unsigned>(seconds * 1e9 / 1024);
}

inline constexpr const char* nothing_saved =
    ". That launch saved nothing, and later ones did not run";

inline error error_of(failure why, const char* outcome = nothing_saved) {
  const char* const where = why.where == wait::barrier    ? "a grid barrier"
                            : why.where == wait::reduce   ? "a reduction"
                            : why.where == wait::exchange ? "an exchange"
                                                          : "the end of a pass of repeat_until";
  if (why.sizes_differ) {
    return {cudaErrorInvalidValue,
            text("in ", where, ", block ", why.block,
                 " was sent another number of bytes than it expected. Blocks must make the same "
                 "calls with the same types, and receive as many elements as are sent",
                 outcome)};
  }
  return {cudaErrorTimeout,
          text("block ", why.block, " timed out in ", where,
               ". Another block skipped that call, or needs more time than set_timeout allows",
               outcome)};
}

}  // namespace onchip::detail
