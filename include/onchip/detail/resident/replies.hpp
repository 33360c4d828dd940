// Reads the replies to a command from the outbox, on the host.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <onchip/detail/resident/protocol.cuh>
#include <onchip/detail/runtime/driver.hpp>
#include <utility>

namespace onchip::detail {

/// Where the replies to a command go: `bytes` from each of `blocks`, contiguously.
struct destination {
  void* data = nullptr;
  unsigned bytes = 0;
  unsigned blocks = 1;
  std::shared_ptr<void> owner = {};  // keeps `data` alive if the caller does not wait
};

class pending_replies {
 public:
  pending_replies() = default;
  explicit pending_replies(destination to) : to_(std::move(to)) {}

  /// Called before the caller's memory is freed. The replies are still awaited, and then dropped.
  void discard() {
    if (to_.owner == nullptr) to_.data = nullptr;
  }

  /// Moves the lines that the replies will overwrite out of this core's cache, but only as many as
  /// take less time than a round trip.
  void demote_lines(const flagged_word* outbox) const {
    const std::size_t words = total_words() < demoted_words ? total_words() : demoted_words;
    demote(outbox, words * sizeof(flagged_word));
  }

  /// Copies the replies that have arrived, and returns whether all have.
  ///
  /// Every cache line that the GPU has written misses on the host. Prefetching overlaps the misses,
  /// which saves 0.1 to 1.4 us, depending on the host, on 128 replies of 64 bytes from an H100.
  bool take(const flagged_word* outbox, unsigned sequence) {
    const std::size_t end = total_words();
    const auto batch_size = [&] { return end - taken_ < batch_words ? end - taken_ : batch_words; };
    if (sequence_of(load_mapped(outbox + taken_ + batch_size() - 1)) != sequence) return false;

    const bool in_words = to_.data != nullptr && to_.bytes != 0 && to_.bytes % 4 == 0;
    unsigned dropped[batch_words];
    for (auto k = taken_; k < end && k < taken_ + prefetch_words; k += words_per_line)
      prefetch(outbox + k);
    for (; taken_ < end; taken_ += batch_size()) {
      void* const words = in_words ? static_cast<void*>(bytes_at(4 * taken_)) : dropped;
      if (!unpack(outbox + taken_, batch_size(), sequence, static_cast<char*>(words))) return false;
    }
    if (to_.data != nullptr && !in_words) copy_partial_words(outbox);
    return true;
  }

 private:
  static constexpr std::size_t batch_words = 64;
  static constexpr std::size_t words_per_line = 8;
  static constexpr std::size_t prefetch_words = 2048;  // half of a small L1
  static constexpr std::size_t demoted_words = 2048;

  [[nodiscard]] std::size_t total_words() const {
    return std::size_t{to_.blocks} * words_for(to_.bytes);
  }

  /// Copies the data, and returns whether all words have this `sequence`. A stale word has a lower
  /// number, which lacks one of this number's bits, so one AND over all words detects it.
  static bool unpack(const flagged_word* from, std::size_t words, unsigned sequence, char* to) {
    return sequence_of(copy_low_halves(from, words, to)) == sequence;
  }

  /// Copies replies whose size is not a multiple of four bytes.
  void copy_partial_words(const flagged_word* from) const {
    for (std::size_t block = 0; block < to_.blocks; ++block) {
      for (unsigned at = 0; at < to_.bytes; at += 4) {
        const unsigned data = data_of(load_mapped(from++));
        std::memcpy(bytes_at(block * to_.bytes + at), &data,
                    to_.bytes - at < 4 ? to_.bytes - at : 4);
      }
    }
  }

  [[nodiscard]] char* bytes_at(std::size_t offset) const {
    return static_cast<char*>(to_.data) + offset;
  }

  destination to_;
  std::size_t taken_ = 0;  // in words
};

}  // namespace onchip::detail
