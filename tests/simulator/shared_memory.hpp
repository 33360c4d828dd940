// One block's dynamic shared memory, with the weakest guarantees that CUDA gives.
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
  shared_memory(std::size_t bytes, unsigned skew)
      : storage_(bytes + 2 * guard_bytes + 256, poison) {
    const auto address = reinterpret_cast<std::uintptr_t>(&storage_[guard_bytes]);
    bytes_ = std::span(storage_).subspan(guard_bytes + (skew * 32 + 16 - address) % 256, bytes);
    ASAN_POISON_MEMORY_REGION(storage_.data(), storage_.size());
    ASAN_UNPOISON_MEMORY_REGION(bytes_.data(), bytes_.size());
  }

  [[nodiscard]] std::span<unsigned char> bytes() const { return bytes_; }

  /// Call this once the block has ended. AddressSanitizer, if linked, also catches reads, at once.
  [[nodiscard]] bool guards_are_intact() {
    ASAN_UNPOISON_MEMORY_REGION(storage_.data(), storage_.size());
    const auto intact = [](const unsigned char* guard) {
      return std::all_of(guard, guard + guard_bytes, [](auto byte) { return byte == poison; });
    };
    return intact(bytes_.data() - guard_bytes) && intact(bytes_.data() + bytes_.size());
  }

 private:
  static constexpr std::size_t guard_bytes = 1024;

  std::vector<unsigned char> storage_;
  std::span<unsigned char> bytes_;
};

}  // namespace simulator
