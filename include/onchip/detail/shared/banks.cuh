// The shared memory layout of a replicated table. This is plain C++, so that the command-line tool
// can use the same arithmetic without CUDA.
#pragma once

#include <onchip/detail/core/limits.cuh>
#ifdef __CUDACC__
#define ONCHIP_HOST_DEVICE __host__ __device__
#else
#define ONCHIP_HOST_DEVICE
#endif

namespace onchip::detail {

/// A replicated table interleaves its copies in rows. A row holds one slot for each copy, and a
/// lane reads only its own column, so with the default number of copies no pattern of indices
/// causes a bank conflict.
///
/// A slot is one entry, padded to 4, 8 or 16 bytes. The hardware serves 8-byte loads by half warps
/// and 16-byte loads by quarter warps, so 16 and 8 copies are enough for those. A longer entry
/// takes several rows, and entries of 1 or 2 bytes share a slot when the table is `packed`.
class replicas {
 public:
  /// A `copies` of 0 selects the fewest copies that rule out bank conflicts.
  ONCHIP_HOST_DEVICE constexpr replicas(unsigned entry_bytes, unsigned entries, unsigned copies = 0)
      : entry_bytes_(entry_bytes), entries_(entries), wanted_copies_(copies) {}

  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned slot_bytes() const {
    if (entry_bytes_ <= 4) return 4;
    return entry_bytes_ <= 8 ? 8 : widest_load;
  }
  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned copies() const {
    return wanted_copies_ != 0 ? wanted_copies_ : bank_count * bank_bytes / slot_bytes();
  }
  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned row_bytes() const {
    return copies() * slot_bytes();
  }
  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned rows_per_entry() const {
    return (entry_bytes_ + slot_bytes() - 1) / slot_bytes();
  }

  /// Packing costs an instruction on each read, so it starts only where the table would outgrow
  /// the 48 KB that every GPU grants without an opt-in.
  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr bool packed() const {
    return entry_bytes_ <= 2 && copies() >= 4 && entries_ > max_static_bytes / row_bytes();
  }

  /// Entry `i` of the first copy starts at byte `i * stride() & mask()`.
  ///
  /// In a packed table, the product's two low bits select the byte within the slot and its high
  /// bits the row. Entries with equal low bits are over a row apart, so none collide. With 32
  /// copies this takes 3% more space than dense packing, but two instructions for an address
  /// instead of four.
  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned stride() const {
    return packed() ? entry_bytes_ * (copies() + 1) : rows_per_entry() * row_bytes();
  }
  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned mask() const {
    return packed() ? ~(row_bytes() - bank_bytes) : ~0U;
  }

  /// The byte offset of a thread's copy from the first copy.
  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned column(unsigned thread) const {
    return thread % copies() * slot_bytes();
  }

  [[nodiscard]] ONCHIP_HOST_DEVICE constexpr unsigned long long bytes() const {
    const unsigned long long last_row = (entries_ - 1ULL) * stride() / row_bytes();
    return (last_row + rows_per_entry()) * row_bytes();
  }

 private:
  unsigned entry_bytes_;
  unsigned entries_;
  unsigned wanted_copies_;
};

}  // namespace onchip::detail
