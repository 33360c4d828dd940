// The kernels that measure the throughput and the latency of table lookups.
#pragma once

#include <onchip/table.cuh>

#include "measure/rates.hpp"

namespace onchip::cli {

/// Uses every byte of an entry, so that the compiler cannot narrow the load.
__host__ __device__ inline unsigned checksum(unsigned entry) { return entry; }
__host__ __device__ inline unsigned checksum(uint2 entry) { return entry.x + entry.y; }
__host__ __device__ inline unsigned checksum(uint4 entry) {
  return entry.x + entry.y + entry.z + entry.w;
}

inline constexpr unsigned block_threads = 1024;

/// Streaming the indices from memory would time the memory, not the table. So each block loads a
/// chunk of them into registers and looks them all up `rounds` times. Each group of 32 consecutive
/// indices still goes to one warp.
struct workload {
  static constexpr unsigned run_length = 16;  // the indices that each thread holds

  const unsigned* indices;
  unsigned* sums;  // one checksum for each thread of each chunk
  unsigned warps;  // the number of indices over 32; chunks wrap around them
  unsigned chunks;
  unsigned rounds;
  unsigned zero;  // opaque to the compiler, so that it cannot hoist lookups out of the loop
  unsigned mask;  // the bits of an index that `xor_mask` may change

  /// The entries that one SM's indices name may fit in L1 though the table does not. An xor with
  /// this spreads the indices over a table whose size is a power of two, and keeps their pattern.
  [[nodiscard]] __host__ __device__ unsigned xor_mask(unsigned round) const {
    return round * 0x9e3779b9U >> 8 & mask;
  }

  /// Returns where in `indices` thread `id` finds its `k`-th index. Chunks start a golden ratio
  /// apart, so that every SM gets both fast and slow parts of the stream, and none finishes late.
  [[nodiscard]] __host__ __device__ unsigned position(unsigned id, unsigned k) const {
    const unsigned fraction = id / block_threads * 0x9e3779b9U;
    const auto first = static_cast<unsigned>(std::uint64_t{fraction} * warps >> 32);
    return (first + id % block_threads / 32 * run_length + k) % warps * 32 + id % 32;
  }
};

template <class Table>
__device__ auto read(Table table, unsigned index, unsigned zero) {
  return table[index + zero];
}

/// For shared memory, the compiler folds `zero` into the base address. Added to a 64-bit index it
/// would cost each read two instructions, so here it is xored into the pointer once in each round.
template <class T>
__device__ T read(const T* in_global_memory, unsigned index, unsigned zero) {
  const auto* entries =  // NOLINTNEXTLINE(performance-no-int-to-ptr)
      reinterpret_cast<const T*>(reinterpret_cast<std::uintptr_t>(in_global_memory) ^ zero);
  return table_ref<T, dynamic_extent, place::global>(~0U, {entries})[index];
}

/// Measures throughput. `Permutes` applies `xor_mask`, which costs an instruction for each read.
template <bool Permutes>
struct look_up {
  static constexpr int max_threads_per_block = block_threads;

  template <class Table>
  __device__ void operator()(Table table, workload work) const {
    for (unsigned id = blockIdx.x * blockDim.x + threadIdx.x; id < work.chunks * block_threads;
         id += gridDim.x * blockDim.x) {
      unsigned in_registers[workload::run_length];
#pragma unroll
      for (unsigned k = 0; k < workload::run_length; ++k) {
        in_registers[k] = work.indices[work.position(id, k)];
      }
      unsigned sum = 0;
#pragma unroll 1
      for (unsigned round = 0; round < work.rounds; ++round) {
#pragma unroll
        for (const unsigned index : in_registers) {
          sum += checksum(Permutes ? read(table, index ^ work.xor_mask(round), 0)
                                   : read(table, index, round * work.zero));
        }
      }
      work.sums[id] = sum;
    }
  }
};

/// Does no lookups, so that a launch takes only the time of staging the table.
struct stage_only {
  template <class Table>
  __device__ void operator()(Table table, unsigned* unused_output) const {
    if (unused_output != nullptr) *unused_output = checksum(read(table, *unused_output, 0));
  }
};

static __constant__ uint4 constant_memory[constant_capacity / sizeof(uint4)];

template <class T>
struct in_constant_memory {
  __device__ T operator[](unsigned i) const {
    return reinterpret_cast<const T*>(constant_memory)[i];
  }
};

/// Generates one warp's indices with a linear congruential generator. Its three instructions
/// overlap the read before, so the indices need no memory and can range over the whole table.
struct pointer_chase {
  static constexpr unsigned steps = 1024;

  unsigned mask;       // the table's size, a power of two, less one
  unsigned lane_bits;  // the bits of an index that come from the lane's number
  unsigned lane_seed;  // 0 gives every lane the same random numbers
  unsigned zero;       // opaque to the compiler; makes each index depend on the last entry

  [[nodiscard]] __host__ __device__ unsigned seed(unsigned lane) const { return lane * lane_seed; }

  __host__ __device__ unsigned next(unsigned& state, unsigned lane) const {
    state = state * 1664525 + 1013904223;
    return (state >> 10 & (mask & ~lane_bits)) | (lane & mask & lane_bits);
  }
};

struct chase_result {
  unsigned sums[32];
  unsigned cycles;
};

/// Measures latency by pointer chasing: each index depends on the entry before it. A step is one
/// read plus the two or three instructions that form an address, as in any chain of lookups.
struct chase_pointers {
  template <class Table>
  __device__ void operator()(Table table, pointer_chase path, chase_result* out) const {
    const unsigned lane = threadIdx.x;
    constexpr unsigned per_sector = 32 / sizeof(read(table, 0, 0));
    unsigned entry = 0;
    for (unsigned i = lane * per_sector; i <= path.mask; i += 32 * per_sector) {
      entry += checksum(read(table, i, 0));  // fills the caches
    }
    __syncwarp();
    unsigned state = path.seed(lane);
    unsigned sum = 0;
    const long long start = clock64();
#pragma unroll 8
    for (unsigned step = 0; step < pointer_chase::steps; ++step) {
      entry = checksum(read(table, path.next(state, lane) | (entry & path.zero), 0));
      sum += entry;
    }
    out->sums[lane] = sum;
    out->cycles = static_cast<unsigned>(clock64() - start);
  }
};

}  // namespace onchip::cli
