// Measures how much shared memory a block can have, and whether its contents persist to the next
// launch. Limits are found by launching, not by asking the driver.
#include <algorithm>
#include <onchip/budget.cuh>
#include <onchip/detail/runtime/hardware.cuh>

#include "measure/experiments.hpp"
#include "measure/harness.cuh"

namespace onchip::cli {
namespace {

constexpr unsigned surely_too_many_bytes = 1U << 22;
constexpr unsigned max_sm_ids = 4096;  // SM ids need not be contiguous

__device__ unsigned sm_id() {
  unsigned id = 0;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id % max_sm_ids;
}

__device__ volatile unsigned* shared_words() {
  return reinterpret_cast<volatile unsigned*>(detail::dynamic_shared());
}

struct last_byte_result {
  unsigned start;
  unsigned last_byte;
};

template <unsigned Bytes>
struct padding {
  unsigned char bytes[Bytes];
};

/// Each size of padding instantiates a separate kernel, which has its own shared memory opt-in.
template <unsigned Bytes>
__global__ void touch_last_byte(last_byte_result* out, unsigned size,
                                const __grid_constant__ padding<Bytes> parameters) {
  volatile unsigned char* const shared = detail::dynamic_shared();
  shared[size - 1] = parameters.bytes[Bytes - 1];
  *out = {static_cast<unsigned>(__cvta_generic_to_shared(detail::dynamic_shared())),
          shared[size - 1]};
}

struct extent {
  unsigned start;
  unsigned most;
};

template <unsigned ParameterBytes>
extent find_extent(bool opts_in) {
  const auto kernel = touch_last_byte<ParameterBytes>;
  const result_buffer<last_byte_result> seen;
  padding<ParameterBytes> parameters{};
  unsigned start = 0;
  const auto launches = [&](unsigned bytes) {
    if (opts_in) {
      (void)cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(bytes));
      (void)cudaGetLastError();  // only the launch's result counts
    }
    const unsigned mark = ++parameters.bytes[ParameterBytes - 1];
    kernel<<<1, 1, bytes, stream>>>(seen.data(), bytes, parameters);
    if (cudaGetLastError() != cudaSuccess) return false;
    const last_byte_result got = seen.value();
    check_result(got.last_byte == mark, "a wrong byte from shared memory");
    start = got.start;
    return true;
  };
  const unsigned most = largest_passing(launches, 1, surely_too_many_bytes);
  return {start, most};
}

/// Each block spins for far longer than it takes to fill the GPU. `counts[0]` is the most blocks
/// that were resident on any SM at once, and `counts[1 + sm]` the number on that SM now.
__global__ void count_resident_blocks(unsigned* counts) {
  constexpr long long cycles = 200'000;
  unsigned* const here = counts + 1 + sm_id();
  atomicMax(counts, atomicAdd(here, 1) + 1);
  for (const long long start = clock64(); clock64() - start < cycles;) continue;
  atomicSub(here, 1);
  __threadfence();  // the decrement must be visible before the next block starts
}

std::vector<occupancy> find_occupancies(unsigned most_bytes) {
  allow_shared(count_resident_blocks, most_bytes);
  detail::check(
      cudaFuncSetAttribute(count_resident_blocks, cudaFuncAttributePreferredSharedMemoryCarveout,
                           cudaSharedmemCarveoutMaxShared),
      "prefer shared memory to L1");
  const auto sm_count = static_cast<unsigned>(device::current().sm_count);
  const result_buffer<unsigned> counts(1 + max_sm_ids);
  const auto holds = [&](unsigned blocks, unsigned bytes) {
    if (bytes > most_bytes) return false;
    counts.clear();
    count_resident_blocks<<<sm_count * blocks, 1, bytes, stream>>>(counts.data());
    return counts.value() >= blocks;
  };
  std::vector<occupancy> found;
  for (const unsigned blocks : {1U, 2U, 3U, 4U, 6U, 8U, 12U, 16U, 24U, 32U}) {
    if (!holds(blocks, 0)) break;
    found.push_back({blocks, largest_passing([&](unsigned bytes) { return holds(blocks, bytes); },
                                             0, most_bytes + 1)});
  }
  return found;
}

__device__ unsigned marker_for(unsigned word, unsigned words, unsigned salt) {
  return (sm_id() * words + word) ^ salt;
}

__global__ void write_markers(unsigned words, unsigned salt) {
  for (unsigned i = threadIdx.x; i < words; i += blockDim.x) {
    shared_words()[i] = marker_for(i, words, salt);
  }
}

__global__ void count_markers(unsigned words, unsigned salt, unsigned* found) {
  unsigned count = 0;
  for (unsigned i = threadIdx.x; i < words; i += blockDim.x) {
    count += shared_words()[i] == marker_for(i, words, salt) ? 1 : 0;
  }
  atomicAdd(found, count);
}

/// Uses no shared memory, but streams data through L1, which shares its SRAM with shared memory.
__global__ void evict_l1(const uint4* data, unsigned size, unsigned* unused_output) {
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x) {
    const uint4 entry = data[i];
    if ((entry.x | entry.y | entry.z | entry.w) != 0) *unused_output = 0;
  }
}

}  // namespace

shared_budget find_budget() {
  constexpr unsigned most_parameters = detail::max_parameter_bytes - 12;  // less `out` and `size`
  const extent plain = find_extent<2>(true);
  const extent loaded = find_extent<most_parameters>(true);
  shared_budget found;
  found.without_opt_in = find_extent<1>(false).most;
  found.with_opt_in = plain.most;
  found.dynamic_start = plain.start;
  found.taken_by_parameters = std::max(plain.most - loaded.most, loaded.start - plain.start);
  found.blocks_per_sm = find_occupancies(plain.most);
  // Each of two blocks gets half of an SM's memory less the reserve, and each of four a quarter
  // less the same reserve, so the two figures give the reserve.
  check_result(found.blocks_per_sm.size() >= 4 &&
                   found.blocks_per_sm[1].bytes >= 2 * found.blocks_per_sm[3].bytes,
               "an impossible count of blocks");
  found.reserved = found.blocks_per_sm[1].bytes - 2 * found.blocks_per_sm[3].bytes;
  return found;
}

shared_persistence measure_persistence() {
  constexpr unsigned threads = 1024;
  const device limits = device::current();
  const auto blocks = static_cast<unsigned>(limits.sm_count);  // each block takes a whole SM
  const auto bytes = static_cast<unsigned>(limits.shared_bytes_per_block);
  const unsigned words = bytes / sizeof(unsigned);
  allow_shared(write_markers, bytes);
  allow_shared(count_markers, bytes);
  const unsigned others_size = blocks << 15;  // 512 KB for each SM
  const result_buffer<uint4> others(others_size);
  const result_buffer<unsigned> found;
  unsigned salt = 0;
  const auto share = [&](bool other_kernel) {
    return median_of(5, [&] {
      salt += 0x9e3779b9;
      found.clear();
      write_markers<<<blocks, threads, bytes, stream>>>(words, salt);
      if (other_kernel) {
        evict_l1<<<blocks, threads, 0, stream>>>(others.data(), others_size, found.data());
      }
      count_markers<<<blocks, threads, bytes, stream>>>(words, salt, found.data());
      return static_cast<double>(found.value()) / blocks / words;
    });
  };
  return {share(false), share(true)};
}

}  // namespace onchip::cli
