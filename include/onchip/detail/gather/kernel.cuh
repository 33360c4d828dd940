// The kernel of `gather`, out[i] = table[indices[i]]. It is bound by memory bandwidth, so threads
// load indices and store entries in vectors of up to 16 bytes, called packets, and the unaligned
// head and tail are peeled off. The table is staged (copied to shared memory) if that pays, and
// otherwise read through L1. Entries move as raw bits, so all types of one size and alignment share
// an instantiation. The searches of a sorted table run here too, with another functor in place of
// `read_entry`.
//
// plan.hpp decides on staging and sizes the grid, and launch.hpp checks the arguments and launches.
// A rule for out-of-range indices has a type in table/outside.cuh, an overload of `entry_for` here,
// and a case in `rule_for` in launch.hpp, whose error messages also list the rules.
#pragma once

#include <cuda/std/cstddef>
#include <cuda/std/cstdint>
#include <cuda/std/type_traits>
#include <onchip/detail/core/attributes.cuh>
#include <onchip/detail/core/batch.cuh>
#include <onchip/detail/core/limits.cuh>
#include <onchip/detail/core/words.cuh>
#include <onchip/detail/runtime/hardware.cuh>
#include <onchip/detail/table/outside.cuh>

namespace onchip::detail {

inline constexpr unsigned staged_gather_threads = 1024;
inline constexpr unsigned direct_gather_threads = 256;

template <size_t Bytes>
struct entry_bits {
  word<Bytes> words[Bytes / sizeof(word<Bytes>)];
};

template <class Table, class Index, class Rule>
__device__ __forceinline__ auto entry_for(Table table, Index index, Rule rule) {
  return table[detail::index_within(table.size(), index, rule)];
}

template <class Table, class Index, class Bits>
__device__ __forceinline__ Bits entry_for(Table table, Index index, outside::fill<Bits> rule) {
  const auto wide = detail::unsigned_index(index);
  if (wide < table.size()) rule.value = table[wide];
  return rule.value;
}

template <class Table, class Index>
__device__ __forceinline__ auto entry_for(Table table, Index index, outside::unchecked_t /*rule*/) {
  return table[index];
}

template <class Rule>
struct read_entry {
  static constexpr bool needs_registers = false;

  Rule rule;

  template <class Index, unsigned N, class Table>
  __device__ __forceinline__ auto operator()(batch<Index, N> indices, Table table) const {
    return make_batch<N>([&](unsigned k) { return detail::entry_for(table, indices.at[k], rule); });
  }
};

template <class Word, class Value>
__device__ __forceinline__ void store_as(void* to, const Value& value) {
  Word words[sizeof(Value) / sizeof(Word)];
  memcpy(words, &value, sizeof(Value));
#pragma unroll
  for (unsigned k = 0; k < sizeof(Value) / sizeof(Word); ++k) static_cast<Word*>(to)[k] = words[k];
}

/// The index and output arrays, split into a head, packets and a tail. The head's length is chosen
/// to align the output's packets or, failing that, those of the indices. An array that stays
/// misaligned is accessed in narrower words.
template <class Index, size_t EntryBytes, size_t EntryAlignment>
class gather_arrays {
  static constexpr unsigned length = packet_length(sizeof(Index), EntryBytes);
  using index_word = word<length * sizeof(Index)>;
  using entry_word = word<length * EntryBytes>;

 public:
  __host__ __device__ gather_arrays(const Index* indices, void* out, size_t count)
      : indices_(indices), out_(static_cast<unsigned char*>(out)), count_(count) {
    // An aligned output scores 2, and aligned indices score 1.
    const auto score = [&](unsigned head) {
      return 2 * is_aligned<entry_word>(out_, head * EntryBytes) +
             is_aligned<index_word>(indices_, head * sizeof(Index));
    };
    for (unsigned head = 1; head < length && head <= count; ++head) {
      if (score(head) > score(head_)) head_ = head;
    }
    wide_stores_ = score(head_) / 2 == 1;
    wide_loads_ = score(head_) % 2 == 1;
    packets_ = (count - head_) / length;
    // `load_unaligned` reads beyond both ends of a packet, so peel one more packet off each end.
    if (realigns && !wide_loads_ && packets_ > 0) {
      head_ += length;
      packets_ -= packets_ > 1 ? 2 : 1;
    }
  }

  [[nodiscard]] __host__ __device__ size_t packets() const { return packets_; }

  /// Gathers the head and the tail, one element for each of the block's first threads.
  template <class LookUp>
  __device__ __forceinline__ void map_ends(LookUp look_up) const {
    const size_t i = threadIdx.x + (threadIdx.x < head_ ? 0 : packets() * length);
    if (i < count_)
      store_as<word<EntryAlignment>>(out_ + i * EntryBytes,
                                     look_up(batch<Index, 1>{{indices_[i]}}));
  }

  /// Gathers up to `Depth` packets, `Stride` apart, among the `remaining` packets from `first` on.
  /// All loads are issued before the first lookup, so that their latencies overlap.
  template <unsigned Depth, unsigned Stride, class LookUp>
  __device__ __forceinline__ void map_packets(size_t first, unsigned remaining,
                                              LookUp look_up) const {
    const Index* const from = indices_ + head_ + first * length;
    unsigned char* const to = out_ + (head_ + first * length) * EntryBytes;
    index_word loaded[Depth] = {};
#pragma unroll
    for (unsigned d = 0; d < Depth; ++d) {
      const Index* const at = from + size_t{d} * Stride * length;
      if (d * Stride >= remaining) continue;
      loaded[d] = wide_loads_ ? load_as<index_word, index_word>(at) : load_unaligned(at);
    }
#pragma unroll
    for (unsigned d = 0; d < Depth; ++d) {
      if (d * Stride >= remaining) continue;
      const auto entries = look_up(same_bits<batch<Index, length>>(loaded[d]));
      unsigned char* const at = to + size_t{d} * Stride * length * EntryBytes;
      wide_stores_ ? store_as<entry_word>(at, entries)
                   : store_as<word<EntryAlignment>>(at, entries);
    }
  }

 private:
  /// Misaligned narrow indices are loaded as aligned words and shifted. Byte loads take 40% longer.
  static constexpr bool realigns = sizeof(Index) < sizeof(unsigned) && sizeof(index_word) >= 8;

  __device__ __forceinline__ static index_word load_unaligned(const Index* at) {
    if constexpr (realigns) {
      const auto misalignment =
          static_cast<unsigned>(reinterpret_cast<cuda::std::uintptr_t>(at) % sizeof(unsigned));
      const auto* words = reinterpret_cast<const unsigned*>(at - misalignment / sizeof(Index));
      return detail::assemble<index_word>([=](unsigned k) {
        return permute_bytes(words[k], words[k + 1], 0x3210 + 0x1111 * misalignment);
      });
    } else {
      return load_as<index_word, Index>(at);
    }
  }

  template <class Word>
  __host__ __device__ static bool is_aligned(const void* start, size_t offset) {
    return (reinterpret_cast<cuda::std::uintptr_t>(start) + offset) % sizeof(Word) == 0;
  }

  const Index* indices_;
  unsigned char* out_;
  size_t count_;
  size_t packets_;
  unsigned head_ = 0;
  bool wide_loads_;
  bool wide_stores_;
};

/// A staged table may limit occupancy to one block on an SM, and each thread then needs four loads
/// in flight to saturate memory. Without staging, one packet for each thread is fastest.
///
/// A `Read` that `needs_registers`, as a search does, gets all 64 and has only two loads in flight.
template <bool Staged, class Read>
struct gather_kernel {
  static constexpr int max_threads_per_block =
      Staged ? staged_gather_threads : direct_gather_threads;
  static constexpr int min_blocks_per_sm = Staged && Read::needs_registers ? 1 : 0;

  /// Must be inlined: under -G and -rdc a separate function would not inherit the launch bounds.
  template <class Arrays, class... Tables>
  __device__ __forceinline__ void operator()(Arrays arrays, unsigned packets_per_block, Read read,
                                             const Tables&... tables) const {
    const auto look_up = [&](auto indices) ONCHIP_INLINED { return read(indices, tables...); };
    const size_t first = size_t{blockIdx.x} * packets_per_block;
    const size_t left = arrays.packets() - first;
    const auto block_packets =
        static_cast<unsigned>(left < packets_per_block ? left : packets_per_block);
    if constexpr (Staged) {
      constexpr unsigned depth = Read::needs_registers ? 2 : 4;
#pragma unroll 1
      for (unsigned k = threadIdx.x; k < block_packets; k += depth * staged_gather_threads) {
        arrays.template map_packets<depth, staged_gather_threads>(first + k, block_packets - k,
                                                                  look_up);
      }
    } else if (threadIdx.x < block_packets) {
      arrays.template map_packets<1, 0>(first + threadIdx.x, 1, look_up);
    }
    if (blockIdx.x == gridDim.x - 1) arrays.map_ends(look_up);
  }
};

}  // namespace onchip::detail
