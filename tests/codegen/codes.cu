// A word of codes is decoded in few instructions, and never passes through local memory. This file
// is also compiled by NVRTC, so it has device code only.
#include <onchip/codes.cuh>

using onchip::code_order;

// Three permutes for each plane of each four codes, and one for each word of the result.
// halves_by_permutes-COUNT-16: PRMT
// halves_by_permutes-NOT: PRMT
// halves_by_permutes: STG.E.128
__global__ void halves_by_permutes(onchip::codebook<short, 4, code_order::split> book,
                                   const unsigned* codes, onchip::decoded<short, 8>* out) {
  out[threadIdx.x] = book.decode(codes[threadIdx.x]);
}

// One instruction for the address of each pair.
// halves_by_lookups: BAR.SYNC
// halves_by_lookups: [[#BARRIER:]]: BAR.SYNC
// halves_by_lookups-COUNT-4: IDP.4A
// halves_by_lookups-NOT: {{^}}[[#BARRIER + 30]]:
__global__ void halves_by_lookups(const short* values, const unsigned* codes,
                                  onchip::decoded<short, 8>* out) {
  __shared__ onchip::staged_codebook<short, 4, code_order::high_first> book;
  book.load(values);
  out[threadIdx.x] = book.decode(codes[threadIdx.x]);
}

// in_registers-NOT: {{ (LD|ST)[L. ]}}
// in_registers: EXIT
// in_registers-NOT: {{ (LD|ST)[L. ]}}
template <class T, unsigned Bits, code_order Order>
__device__ T weighted_sum(const void* values, unsigned codes) {
  static __shared__ onchip::staged_codebook<T, Bits, Order> staged;
  staged.load(static_cast<const T*>(values));
  const auto first = onchip::codebook<T, Bits, Order>(static_cast<const T*>(values)).decode(codes);
  const auto second = staged.decode(~codes);
  T sum = 0;
  for (unsigned i = 0; i < first.size(); ++i) sum += first[i] * second[i];
  return sum;
}

__global__ void bytes_in_registers(const void* values, unsigned* data) {
  data[threadIdx.x] = weighted_sum<unsigned char, 2, code_order::split>(values, data[threadIdx.x]);
}

__global__ void words_in_registers(const void* values, unsigned* data) {
  data[threadIdx.x] = weighted_sum<unsigned, 2, code_order::high_first>(values, data[threadIdx.x]);
}

__global__ void local_values_in_registers(unsigned* data) {
  const int values[16] = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  __shared__ onchip::staged_codebook<int, 4> book;
  book.load(values);
  data[threadIdx.x] = book.decode(data[threadIdx.x]).words[5];
}
