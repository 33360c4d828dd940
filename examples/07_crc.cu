// Existing code keeps the CRC-32 table in __constant__ memory, which serialises a warp's distinct
// addresses. A declaration and a call to load move it to shared memory; its reader is unchanged.
#include <cstdint>
#include <iostream>
#include <onchip/immediate.cuh>
#include <onchip/staged.cuh>
#include <random>

#include "device_array.cuh"
#include "timing.cuh"

constexpr unsigned vectors_per_message = 64;  // of 16 bytes

__host__ __device__ constexpr std::uint32_t shift_out_a_byte(std::uint32_t crc) {
  for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (crc & 1) * 0xedb88320;
  return crc;
}

/// One message for each thread. The messages are interleaved, so that a warp's loads coalesce.
template <class Step>
__device__ void checksum(const uint4* messages, std::uint32_t* crcs, unsigned count, Step step) {
  const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
  if (me >= count) return;
  std::uint32_t crc = ~0U;
  for (unsigned k = 0; k < vectors_per_message; ++k) {
    const uint4 loaded = messages[std::size_t{k} * count + me];
    const std::uint32_t words[] = {loaded.x, loaded.y, loaded.z, loaded.w};
    for (const std::uint32_t word : words) crc = step(step(step(step(crc ^ word))));
  }
  crcs[me] = ~crc;
}

namespace before {
__constant__ std::uint32_t table[256];

__global__ void crc32(const uint4* messages, std::uint32_t* crcs, unsigned count) {
  // onchip: ignore(divergent-constant), since this is the kernel to beat
  checksum(messages, crcs, count, [](std::uint32_t crc) { return table[crc & 255] ^ crc >> 8; });
}
}  // namespace before

struct crc_entries {
  static constexpr unsigned size = 256;
  constexpr std::uint32_t operator()(unsigned byte) const { return shift_out_a_byte(byte); }
};
using crc_values = onchip::immediate<crc_entries>;

namespace after {
__shared__ onchip::staged<std::uint32_t, 256, onchip::place::replicated<>> table;

__global__ void crc32(const uint4* messages, std::uint32_t* crcs, unsigned count) {
  table.load(crc_values::data());
  checksum(messages, crcs, count, [](std::uint32_t crc) { return table[crc & 255] ^ crc >> 8; });
}
}  // namespace after

namespace with_one_copy {
__global__ void crc32(const uint4* messages, std::uint32_t* crcs, unsigned count) {
  __shared__ onchip::staged<std::uint32_t, 256> table;
  table.load(crc_values::data());
  checksum(messages, crcs, count, [](std::uint32_t crc) { return table[crc & 255] ^ crc >> 8; });
}
}  // namespace with_one_copy

int main() try {
  const unsigned count = 1 << 18;
  cudaStream_t stream = cudaStreamPerThread;
  std::vector<std::uint32_t> words(std::size_t{count} * vectors_per_message * 4);
  std::mt19937 random(1);
  for (std::uint32_t& word : words) word = static_cast<std::uint32_t>(random());
  const device_array<std::uint32_t> messages(words);
  const device_array<std::uint32_t> crcs(count);
  cuda_check(cudaMemcpyToSymbol(before::table, crc_values::data(), sizeof before::table));

  const auto bit_by_bit = [&](unsigned message) {
    std::uint32_t crc = ~0U;
    for (unsigned k = 0; k < vectors_per_message * 4; ++k) {
      crc ^= words[(std::size_t{k} / 4 * count + message) * 4 + k % 4];
      for (int byte = 0; byte < 4; ++byte) crc = shift_out_a_byte(crc);
    }
    return ~crc;
  };
  bool right = true;
  const auto time = [&](const char* name, auto kernel) {
    crcs.poison();
    print_time(name, stream, [&] {
      kernel<<<(count + 511) / 512, 512, 0, stream>>>(
          reinterpret_cast<const uint4*>(messages.data()), crcs.data(), count);
    });
    const std::vector<std::uint32_t> found = crcs.read();
    for (unsigned i = 0; i < count; i += 101) right &= found[i] == bit_by_bit(i);
  };
  time("__constant__", before::crc32);
  time("staged, shared", with_one_copy::crc32);
  time("staged, replicated", after::crc32);
  std::cout << (right ? "The checksums are right.\n" : "The checksums are wrong.\n");
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
