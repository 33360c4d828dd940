// One block's dynamic shared memory, as hostile as CUDA allows.
#pragma once

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <builtins.hpp>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace simulator {

/// Starts poisoned, is aligned to 16 bytes and no more, and has guard bytes on both sides.
class shared_memory {
 public:
  /// The start lies an odd multiple of 16 bytes past a multiple of 256; `skew` says which.
  shared_memory(std::size_t bytes, unsigned skew) : room_(bytes + 2 * guard_bytes + 256, poison) {
    const auto address = reinterpret_cast<std::uintptr_t>(&room_[guard_bytes]);
    bytes_ = std::span(room_).subspan(guard_bytes + (skew * 32 + 16 - address) % 256, bytes);
    ASAN_POISON_MEMORY_REGION(room_.data(), room_.size());
    ASAN_UNPOISON_MEMORY_REGION(bytes_.data(), bytes_.size());
  }

  [[nodiscard]] std::span<unsigned char> bytes() const { return bytes_; }

  /// For when the block has ended. AddressSanitizer also catches reads, and at once.
  [[nodiscard]] bool guards_are_whole() {
    ASAN_UNPOISON_MEMORY_REGION(room_.data(), room_.size());
    const auto whole = [](const unsigned char* guard) {
      return std::all_of(guard, guard + guard_bytes, [](auto byte) { return byte == poison; });
    };
    return whole(bytes_.data() - guard_bytes) && whole(bytes_.data() + bytes_.size());
  }

 private:
  static constexpr std::size_t guard_bytes = 1024;

  std::vector<unsigned char> room_;
  std::span<unsigned char> bytes_;
};

}  // namespace simulator
