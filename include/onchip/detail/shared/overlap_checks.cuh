// Catches code that overwrites shared memory, or reads it before it was loaded.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// Notes that `user` lies at the start of dynamic shared memory, and fails if this block has put
/// something else there. Shared memory starts with whatever an earlier block left, so the note
/// holds a nonce. It takes 16 bytes of static shared memory.
__device__ __forceinline__ void claim_offset_zero(unsigned long long user) {
  __shared__ volatile unsigned long long last[2];
  const unsigned long long nonce = block_nonce();
  if (thread_index() != 0) return;
  if (last[0] == nonce && last[1] != user) {
    fail(
        "a second load() or carve() with no offset would overwrite the first. Use onchip::load(a, "
        "b) for both, or write load(0) to reuse the room");
  }
  last[0] = nonce;
  last[1] = user;
}

/// Bytes that lie where an `extern __shared__` array of the user's would start.
struct canary {
  static constexpr unsigned bytes = 16;
  static constexpr unsigned word = 0x9e3779b9;

  __device__ static void set(unsigned offset) { *at(offset) = word; }
  __device__ static bool is_whole(unsigned offset) { return *at(offset) == word; }

 private:
  __device__ static volatile unsigned* at(unsigned offset) {
    return reinterpret_cast<volatile unsigned*>(dynamic_shared() + offset);
  }
};

/// A base for tables in static shared memory. In a checked build it remembers that this block has
/// loaded the table; otherwise, and if the table leaves no room, it is empty.
template <bool Enabled>
struct load_check {
  __device__ void note_load() {}
  __device__ void expect_load() const {}
};

template <>
struct load_check<true> {
  __device__ void note_load() { loaded_by_ = this_block(); }
  __device__ void expect_load() const {
    expect(loaded_by_ == this_block(), "a staged table is read, but this block has not loaded it");
  }

 private:
  __device__ static unsigned long long this_block() { return ~(grid_id() << 32 ^ block_index()); }

  unsigned long long loaded_by_;
};

}  // namespace onchip::detail
