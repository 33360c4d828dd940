// The stores: where a block keeps its counters. A store is a kernel parameter, and provides:
//
//   sum                  the representation of a counter (sums.cuh)
//   merges_increments    whether the hardware merges a warp's additions of 1 to the same counter
//   column()             the byte offset of this thread's copy
//   add(term, memory)    adds atomically; `memory` is the store's shared memory plus the column
//   on_chip              whether it uses shared memory; only then does it need these:
//   bytes()              the size of that memory, which starts as zeros
//   flush(slot, memory)  adds one of its `slots()` to the totals, and leaves zeros
#pragma once

#include <cuda/std/type_traits>
#include <onchip/detail/core/limits.cuh>
#include <onchip/detail/core/math.cuh>
#include <onchip/detail/core/thread_index.cuh>
#include <onchip/detail/counters/sums.cuh>

namespace onchip::detail {

/// Adds straight to the totals in global memory.
template <class Sum>
struct global_store {
  using sum = Sum;
  static constexpr bool on_chip = false;
  static constexpr bool merges_increments = false;

  typename Sum::total* totals;
  unsigned bins;

  __device__ static unsigned column() { return 0; }

  __device__ __forceinline__ void add(term<typename Sum::value> added,
                                      unsigned char* /*memory*/ = nullptr) const {
    Sum::add_to_totals(totals, bins, added);
  }
};

/// Flushes one counter, whose `copies` are adjacent in each plane, to the totals' `bin`.
template <class Sum>
__device__ __forceinline__ void flush_counter(typename Sum::word* counter, unsigned plane,
                                              unsigned copies, global_store<Sum> global,
                                              unsigned bin) {
  using value = typename Sum::value;
  value sums[Sum::words] = {};
  for (unsigned k = 0; k < copies; ++k) {
    // Neighbouring bins start at different copies, so that a warp's lanes use different banks.
    typename Sum::word* const copy = counter + ((k + bin) & (copies - 1));
#pragma unroll
    for (unsigned limb = 0; limb < Sum::words; ++limb) sums[limb] += Sum::take(copy + limb * plane);
  }
#pragma unroll
  for (unsigned limb = 0; limb < Sum::words; ++limb) {
    if (sums[limb] != value{}) global.add({bin, limb, sums[limb]});
  }
}

/// Private counters in shared memory. The copies of a counter are adjacent, and a thread always
/// uses the same one, so with 32 copies of a 32-bit word no addition has a bank conflict.
///
/// `Padded` leaves a gap after every 32 bins. Without it, bins that are multiples of 16 or 64, as
/// in a 12-bit or 10-bit image that is stored in 16 bits, would share one or two banks.
template <class Sum, bool Padded = false>
struct shared_store {
  using sum = Sum;
  using word = typename Sum::word;
  static constexpr bool on_chip = true;
  static constexpr bool merges_increments = Sum::words == 1 && cuda::std::is_integral_v<word>;

  global_store<Sum> global;
  unsigned bins;       // of one block
  unsigned copies;     // a power of two
  unsigned part_bins;  // a block's first bin is this times `blockIdx.x`; 0 if it has all bins

  /// One more counter follows the block's bins. It takes the increments that do not count, which is
  /// faster than a branch around them.
  unsigned rows = row_of(bins) + (merges_increments ? 1 : 0);

  // As kernel parameters, these take neither a register nor an instruction.
  unsigned row_bytes = copies * sizeof(word);
  unsigned plane = rows * copies;

  __host__ __device__ static constexpr unsigned row_of(unsigned bin) {
    return Padded ? bin + bin / bank_count : bin;
  }
  [[nodiscard]] __host__ __device__ constexpr size_t bytes() const {
    return size_t{rows} * row_bytes * Sum::words;
  }
  [[nodiscard]] __device__ unsigned slots() const {
    return min_of(bins, global.bins - blockIdx.x * part_bins);
  }
  [[nodiscard]] __device__ unsigned column() const {
    return (thread_index() & (copies - 1)) * unsigned{sizeof(word)};
  }

  __device__ __forceinline__ void add(term<typename Sum::value> added,
                                      unsigned char* memory) const {
    Sum::add(reinterpret_cast<word*>(memory + row_of(added.bin) * row_bytes), plane, added);
  }

  __device__ __forceinline__ void flush(unsigned slot, unsigned char* memory) const {
    detail::flush_counter(reinterpret_cast<word*>(memory) + row_of(slot) * copies, plane, copies,
                          global, blockIdx.x * part_bins + slot);
  }
};

}  // namespace onchip::detail
