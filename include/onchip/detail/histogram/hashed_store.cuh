// The store (counters/stores.cuh) for far more bins than shared memory holds.
#pragma once

#include <onchip/detail/counters/stores.cuh>

namespace onchip::detail {

/// A direct-mapped cache in front of the totals. The first bin to reach a slot keeps it, and other
/// bins of that slot go to global memory. A frequent bin, which global atomics would be slowest
/// for, is likely to come first.
template <class Sum>
struct hashed_store {
  using sum = Sum;
  using word = typename Sum::word;
  static constexpr bool on_chip = true;
  static constexpr bool merges_increments = false;

  global_store<Sum> global;
  unsigned slot_count;

  [[nodiscard]] __host__ __device__ constexpr unsigned slots() const { return slot_count; }

  /// Each slot has a counter and a tag, which is its bin plus 1, or 0 while the slot is free.
  [[nodiscard]] __host__ __device__ constexpr size_t bytes() const {
    return slot_count * (Sum::words * sizeof(word) + sizeof(unsigned));
  }

  __device__ static unsigned column() { return 0; }

  __device__ __forceinline__ void add(term<typename Sum::value> added,
                                      unsigned char* memory) const {
    // Fibonacci hashing spreads neighbouring bins evenly over the slots.
    const unsigned slot = __umulhi(added.bin * 0x9e3779b9, slot_count);
    const unsigned tag = atomicCAS(tags(memory) + slot, 0U, added.bin + 1);
    if (tag == 0 || tag == added.bin + 1) {
      Sum::add(reinterpret_cast<word*>(memory) + slot, slot_count, added);
    } else {
      global.add(added);
    }
  }

  __device__ __forceinline__ void flush(unsigned slot, unsigned char* memory) const {
    const unsigned tag = atomicExch(tags(memory) + slot, 0U);
    if (tag == 0) return;
    detail::flush_counter(reinterpret_cast<word*>(memory) + slot, slot_count, 1, global, tag - 1);
  }

 private:
  __device__ unsigned* tags(unsigned char* memory) const {
    return reinterpret_cast<unsigned*>(reinterpret_cast<word*>(memory) + Sum::words * slot_count);
  }
};

}  // namespace onchip::detail
