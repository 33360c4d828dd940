// A `staged` table is read with LDS from any function, and never passes through local memory. This
// file is also compiled by NVRTC, so it has device code only.
#include <onchip/immediate.cuh>
#include <onchip/layout.cuh>
#include <onchip/staged.cuh>

using replicated_words = onchip::staged<unsigned, 256, onchip::place::replicated<>>;

__shared__ replicated_words sbox;

// by_name-NOT: {{ LD[L. ]}}
// by_name: LDS
// by_name-NOT: {{ LD[L. ]}}
__device__ __noinline__ unsigned helper_by_name(unsigned x) { return sbox[x & 255]; }

__global__ void reads_by_name(const unsigned* values, unsigned* data) {
  sbox.load(values);
  data[threadIdx.x] = helper_by_name(data[threadIdx.x]);
}

// The compiler loses the address space of a pointer that was stored, and would emit a generic load.
// by_pointer: LDS
using rows = onchip::staged<unsigned long long[16], 4>;

__device__ __noinline__ unsigned long long helper_by_pointer(const rows* const* tables,
                                                             unsigned x) {
  return (*tables[x >> 6 & 1])[x >> 4 & 3][x & 15];
}

__global__ void reads_by_pointer(const unsigned long long* values, unsigned long long* out) {
  __shared__ rows first;
  __shared__ rows second;
  first.load(values);
  second.load(values + 64);
  const rows* const tables[] = {&first, &second};
  out[threadIdx.x] = helper_by_pointer(tables, threadIdx.x);
}

// A step of a CRC takes five instructions: two for the address, the load, a shift and an XOR.
// short_steps: BAR.SYNC
// short_steps: [[#BARRIER:]]: BAR.SYNC
// short_steps-NOT: {{^}}[[#BARRIER + mul(100, 5) + 30]]:
__global__ void short_steps(const unsigned* values, unsigned* data) {
  sbox.load(values);
  unsigned crc = data[threadIdx.x];
#pragma unroll
  for (int step = 0; step < 100; ++step) crc = sbox[crc & 255] ^ crc >> 8;
  data[threadIdx.x] = crc;
}

struct gray_codes {
  static constexpr unsigned size = 256;
  __device__ constexpr unsigned operator()(unsigned i) const { return i ^ i >> 1; }
};

// beside_a_layout-NOT: {{ (LD|ST)[L. ]}}
// beside_a_layout: BAR.SYNC
// beside_a_layout-COUNT-2: LDS
// beside_a_layout-NOT: {{ (LD|ST)[L. ]}}
__global__ void beside_a_layout(unsigned* out) {
  const auto [bytes, words] =
      onchip::layout{onchip::array<char>(blockDim.x), onchip::array<unsigned>(blockDim.x)}.carve();
  words[threadIdx.x] = bytes.size();
  sbox.load(onchip::immediate<gray_codes>::data());
  out[threadIdx.x] = sbox[words[threadIdx.x ^ 1] & 255];
}
