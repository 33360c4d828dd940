// Device checks for shared memory that is overwritten, or read before it was loaded.
#pragma once

#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/runtime/assert.cuh>
#include <onchip/detail/runtime/hardware.cuh>

namespace onchip::detail {

/// Records that the object with the id `owner` starts at offset 0 of dynamic shared memory, and
/// fails if this block has put another object there. The record carries a nonce, to tell it from
/// stale data of an earlier block. It takes 16 bytes of static shared memory.
__device__ __forceinline__ void claim_offset_zero(unsigned long long owner) {
  __shared__ volatile unsigned long long last[2];
  const unsigned long long nonce = block_nonce();
  if (thread_index() != 0) return;
  if (last[0] == nonce && last[1] != owner) {
    fail(
        "a second load() or carve() with no offset would overwrite the first. Use onchip::load(a, "
        "b) for both, or write load(0) to reuse the room");
  }
  last[0] = nonce;
  last[1] = owner;
}

/// A known word in dynamic shared memory that detects writes through an `extern __shared__` array.
struct canary {
  static constexpr unsigned bytes = 16;
  static constexpr unsigned word = 0x9e3779b9;

  __device__ static void set(unsigned offset) { *at(offset) = word; }
  __device__ static bool is_intact(unsigned offset) { return *at(offset) == word; }

 private:
  __device__ static volatile unsigned* at(unsigned offset) {
    return reinterpret_cast<volatile unsigned*>(dynamic_shared() + offset);
  }
};

/// A base class for tables in static shared memory, which records which block loaded the table. It
/// is empty unless ONCHIP_CHECK_BOUNDS is defined and the table leaves room for the record.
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
